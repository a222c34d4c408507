"""Figures for each value of a tag."""
