"""Choosing among the models of a path by cross-validation."""
