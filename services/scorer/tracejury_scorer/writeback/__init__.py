"""Keeps MLflow a mirror of the record: assessments, links to the run, the run's figures, the review tag."""
