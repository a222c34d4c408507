"""Which compliance rules the flags of `run` and `fetch` name."""

from pathlib import Path

from tracejury.errors import BadInput
from tracejury.scorers.rules import read_rules
from tracejury.settings import Settings
from tracejury_runner.sets.versions import version_of


def chosen_rules(
    settings: Settings, rules_file: Path | None, set_name: str | None, number: int | None
) -> list[str] | None:
    """What --rules, or --set and --golden-version, ask for. None: the default rules."""
    if set_name is None and number is None:
        return read_rules(rules_file) if rules_file else None
    if rules_file:
        raise BadInput("--rules and a golden version both name the compliance rules: give only one.")
    return version_of(settings, set_name, number).rules
