"""What users stored with 0.1.0 opens, whole: all of it is still there and equal, and more may be added."""

import copy
import json
import lzma
import math
import tarfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg
import pytest

from tests.released.surfaces import Installation, figures_in, page_text
from tests.support import command

RELEASE = Path(__file__).with_name("0.1.0")
EXPECTED = json.loads((RELEASE / "expected.json").read_text(encoding="utf-8"))

NOT_BACKED_UP = ("day_changes", "day_figures")  # roll-ups, which are made again
RESET_BY_RESTORE = ("lease", "leased_until", "published_at")  # of `work`: the processes and messages are gone
VIEW_KEYS = ("experiment", "day", "night", "traffic", "scorer", "tool", "variant", "trace_id")

WAYS = [
    "sqlite in place",
    pytest.param("postgres from backup", marks=pytest.mark.postgres),
    "sqlite from backup",
    pytest.param("postgres in place", marks=pytest.mark.postgres),
]
# Commands are slow to start, and all four ways are shown to end in the same rows.
once_on_each_database = pytest.mark.parametrize("opened", WAYS[:2], indirect=True)


class Today(Installation):
    def _run(self, arguments, env):
        return command.run(arguments, env, self.folder)

    def _start(self, arguments, env, log):
        return command.start(arguments, log, log, env, self.folder)


def unpacked(folder, database=True):
    site = Today(command.EXECUTABLE, folder)
    site.home.mkdir(parents=True)
    with tarfile.open(RELEASE / "home.tar.xz") as archive:
        for member in archive:
            if database or member.name != "tracejury.db":
                (site.home / member.name).write_bytes(archive.extractfile(member).read())
    return site


@pytest.fixture(params=WAYS)
def opened(request, tmp_path, forks):
    """An installation that today's code has opened, and the rows that 0.1.0 had stored for it."""
    way = request.param
    site = unpacked(tmp_path / "site", database=way == "sqlite in place")
    if way.startswith("postgres"):
        site.postgres_url = request.getfixturevalue("postgres_url")
        site.use_secrets()
    if way == "postgres in place":
        with psycopg.connect(site.postgres_url.replace("+psycopg", "")) as connection:
            connection.execute(lzma.decompress((RELEASE / "postgres.sql.xz").read_bytes()))
    if way.endswith("in place"):
        stored = site.tables()
        del stored["day_figures"]  # a migration may leave the roll-ups to be made again
        site.run("golden", "list")  # any command migrates
    else:
        stored = as_backed_up(unpacked(tmp_path / "original").tables())
        site.run("restore", RELEASE / "backup.tar.zst")
    return site, stored


def as_backed_up(tables):
    for row in tables["work"].values():
        for column in RESET_BY_RESTORE:
            del row[column]
    return {name: rows for name, rows in tables.items() if name not in NOT_BACKED_UP}


def losses(old, new, place="", tolerance=0.0):
    """Where `new` lacks or changes something of `old`. It may have further keys."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            if key in new:
                yield from losses(value, new[key], f"{place}/{key}", tolerance)
            else:
                yield f"{place}/{key} is gone"
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from losses(*pair, f"{place}/{index}", tolerance)
    elif isinstance(old, int | float) and isinstance(new, int | float):
        if not math.isclose(old, new, rel_tol=tolerance):
            yield f"{place} was {old}, and is {new}"
    elif old != new:
        yield f"{place} was {old!r}, and is {new!r}"


def computed_losses(old, new, place):
    """The last digit of a sum depends on the order of its terms."""
    return losses(old, new, place, tolerance=1e-9)


def assert_none(lost):
    lost = list(lost)
    assert not lost, "\n".join(lost)


def test_the_fixtures_hold_some_of_everything(tmp_path):
    tables = unpacked(tmp_path).tables()

    def values(table, column):
        return {row[column] for row in tables[table].values()}

    assert len(tables) == 36
    assert [name for name, rows in tables.items() if not rows] == []
    assert [name for name, rows in EXPECTED["views"].items() if not rows] == []
    statuses = {"passed", "failed", "not_applicable", "not_assessable", "errored", None}
    assert values("verdicts", "status") == statuses
    assert values("traces", "state") == {"queued", "pending", "scored", "skipped", "failed"}
    assert values("reviews", "status") == {"open", "turned_down", "accepted"}
    assert values("feedback", "state") == {"matched", "waiting"}
    assert values("digests", "final") == {True, False}
    assert values("work", "topic") == {"traces", "verdicts", "feedback", "reviews", "deliveries", "examples"}
    assert values("golden_versions", "number") == {1, 2}


def test_every_row_is_kept_and_every_view_and_page_shows_it(opened):
    site, stored = opened
    assert_none(losses(stored, site.tables()))
    assert_none(view_losses(site))
    assert_none(page_losses(site))  # last, because a reporter takes up the work that is owed


def view_losses(site):
    def by_key(rows):
        return sorted(rows, key=lambda row: [str(row[key]) for key in keys])

    for name, rows in EXPECTED["views"].items():
        keys = [key for key in VIEW_KEYS if key in rows[0]]
        yield from computed_losses(by_key(rows), by_key(site.view(name)), name)


TICKS = {"75%", "80%", "90%", "95%"}  # of a chart's axis, which is no data: a rate has a decimal


def page_losses(site):
    with site.reporter() as client:
        for path, shown in EXPECTED["pages"].items():
            text = page_text(client, path)
            lacking = Counter(shown["figures"]) - figures_in(text)
            yield from (f"{path} lacks {each}" for each in lacking if each not in TICKS)
            yield from (f"{path} lacks {each!r}" for each in shown["texts"] if each not in text)


@once_on_each_database
def test_every_command_prints_what_it_printed(opened):
    site, _ = opened
    with ThreadPoolExecutor(2) as pool:
        printed = {line: pool.submit(site.run, *line.split()) for line in EXPECTED["commands"]}
    assert_none(
        loss
        for line, old in EXPECTED["commands"].items()
        for loss in computed_losses(without_todays_scorers(line, old), printed[line].result(), line)
    )


def without_todays_scorers(line, printed):
    """`explain` also compares the verdicts with the installed scorers, which a release may improve."""
    if line == "report --experiment advisor --date 2026-10-27":
        # The language changed that day. 0.1.0 took this for new code scorers, and compared no rates.
        printed = copy.deepcopy(printed)
        for name in ("numeric_grounding", "pii_leak", "tool_response_ok"):
            printed["json"]["scorers"][name] |= {"changed": False, "p_value": 1.0}
    if not line.startswith("explain"):
        return printed
    told = {key: value for key, value in printed["json"].items() if key != "missing"}
    told["verdicts"] = {
        scorer: {key: value for key, value in verdict.items() if key != "outdated"}
        for scorer, verdict in told["verdicts"].items()
    }
    return printed | {"json": told}


@once_on_each_database
def test_a_personal_value_gets_the_token_that_it_got(opened):
    site, _ = opened
    masking = EXPECTED["masking"]
    site.run("review", "agree", masking["trace_id"], "compliance", "--note", masking["text"])
    rows = site.tables()["human_verdicts"].values()
    assert [row["note"] for row in rows if row["trace_id"] == masking["trace_id"]] == [masking["masked"]]
