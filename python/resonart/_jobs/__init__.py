"""`cluster` and `train`: the one place that chooses an encoder, a network and a level."""
