"""MLflow, where the traces are. `trace` holds plain data; `store` says what is asked of the server."""
