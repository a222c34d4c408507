"""Experiments: results from anywhere, paired comparisons, and the decisions that follow."""
