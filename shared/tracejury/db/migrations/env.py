"""Alembic's entry point. `upgrade` supplies the connection and the transaction."""

from alembic import context

from tracejury.db.tables import metadata

context.configure(connection=context.config.attributes["connection"], target_metadata=metadata)
context.run_migrations()
