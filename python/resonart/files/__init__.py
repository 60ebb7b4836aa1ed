"""Files as Arrow batches, and back. Nothing here knows what a column is for."""
