"""The built-in scorers, about one to a file. They see a Turn and know nothing of MLflow, NATS or SQL."""
