"""Paths and fits, with their criteria, tables, plots and files."""
