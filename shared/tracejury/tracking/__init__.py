"""MLflow, where the traces are. `trace` holds plain data; `client` talks to the server."""
