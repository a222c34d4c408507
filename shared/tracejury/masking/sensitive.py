"""A piece of personal data in a text, and the token that takes its place."""

import re
from typing import Literal, NamedTuple, get_args

DataKind = Literal["email", "phone", "card", "account", "resident", "secret"]

HASH_LENGTH = 10
TOKEN = re.compile(rf"\[(?:{'|'.join(get_args(DataKind))}):[a-z]{{{HASH_LENGTH}}}\]")

# Stands in for what is masked already while the rest is searched. Nothing is found that touches it, and
# no word acts across it, which is why masking twice changes nothing.
HIDDEN = "\ue000"


class SensitiveValue(NamedTuple):
    start: int
    end: int
    kind: DataKind
    identity: str  # the same for every way of writing one value
