"""Clusterers that are built on any flat network: nested, or of any shape."""
