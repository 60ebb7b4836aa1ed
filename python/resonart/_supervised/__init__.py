"""ARTMAP, as a classifier and as a regressor."""
