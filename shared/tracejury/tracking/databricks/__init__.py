"""MLflow in a Databricks workspace: what differs from a server of one's own."""

import re


def is_databricks(uri: str) -> bool:
    return bool(re.match(r"databricks($|:)", uri))
