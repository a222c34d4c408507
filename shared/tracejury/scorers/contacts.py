"""Tells a published phone number or e-mail address from a person's."""

import re

from tracejury.masking import SensitiveValue
from tracejury.masking.fields import HELP_DESK

_ROLE_MAILBOX = re.compile(
    r"(?:support|help|info|contact|sales|service|cs|ir|pr|press|privacy|hello|admin|billing|no-?reply"
    r"|customer[._-]?(?:service|care|support))@"
)
_TOLL_FREE = re.compile(r"1?8(?:00|33|44|55|66|77|88)\d{7}|080\d{7,8}|1[568]\d{6}")
_KOREAN_MOBILE = re.compile(r"01\d{8,9}")


def is_offered_as_public(finding: SensitiveValue, before: str) -> bool:
    """A help desk's contact, by its own form or by the words before it."""
    if finding.kind == "email":
        return bool(_ROLE_MAILBOX.match(finding.identity))
    if finding.kind != "phone" or _KOREAN_MOBILE.fullmatch(finding.identity):
        return False
    return bool(_TOLL_FREE.fullmatch(finding.identity) or HELP_DESK.search(before.lower()))
