"""The judge's remembered replies, spend and limits."""


revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    pass
