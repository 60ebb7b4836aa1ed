"""Estimators and searches that are built on any of the networks."""
