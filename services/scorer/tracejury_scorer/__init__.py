"""Scorers, the judge, and writing verdicts back to MLflow."""
