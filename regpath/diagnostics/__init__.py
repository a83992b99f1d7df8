"""Collinearity, and what shrinkage does to an estimate."""
