"""The schema's metadata, and column types that behave alike on SQLite and PostgreSQL."""

import time

import sqlalchemy as sa

metadata = sa.MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)


def storable(text: str) -> str:
    """PostgreSQL refuses NUL, and neither database can encode half of a surrogate pair."""
    return text.replace("\0", "\ufffd").encode(errors="replace").decode()


class Text(sa.TypeDecorator[str]):
    """Text from anywhere, safe to store and to search for."""

    impl = sa.Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: sa.Dialect) -> str | None:
        return None if value is None else storable(value)


# Seconds since the epoch, as from time.time(): the same on both databases, and free of zones.
Instant = sa.Double
# Read each time that a statement runs. Building one costs more than running it, so frequent ones are kept.
NOW = sa.bindparam("this_instant", callable_=time.time, type_=Instant)
Json = sa.JSON(none_as_null=True)
Serial = sa.BigInteger().with_variant(sa.Integer, "sqlite")
