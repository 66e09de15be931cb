"""Alembic's entry point. `store.schema` hands it an open transaction."""

from alembic import context

from hourhand.store.tables import metadata

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=metadata,
    render_as_batch=True,
)
context.run_migrations()
