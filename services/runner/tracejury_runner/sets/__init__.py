"""Golden sets to and from files and MLflow."""
