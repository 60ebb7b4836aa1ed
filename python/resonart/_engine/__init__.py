"""Input, threads and locks, and the network that every estimator holds. It knows no model."""
