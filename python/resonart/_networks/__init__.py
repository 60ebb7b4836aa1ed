"""The estimators' common interface, and one file for each ART network."""
