import re
from pathlib import Path
from string import Formatter

import pytest

from tracejury.catalog import LANGUAGES, Catalog
from tracejury_reporter.digest.figures import RateRow
from tracejury_reporter.experiments.decision import INCONCLUSIVE
from tracejury_reporter.trends.period import Thumbs

ROOT = Path(__file__).parents[2]
PACKAGES = sorted(
    path.parents[1] for top in ("shared", "services", "cli") for path in (ROOT / top).rglob("locales/en.toml")
)
# A subpackage's texts are part of the catalog above it.
OUTERMOST = [each for each in PACKAGES if not set(each.parents) & set(PACKAGES)]
every_catalog = pytest.mark.parametrize("package", OUTERMOST, ids=lambda each: each.name)

LOOKUP = re.compile(r"""\b_?(?:t|say|ActionRefused)\(\s*["']([\w.]+)["'](?=\s*[,)]| if )""")
QUOTED = re.compile(r"""["']([\w.]+)["']""")
STEM = re.compile(r"""["'](?:\w+\.)?(\w+_)(?:\{|["'] ~)""")  # f"kind_{kind}", or "kind_" ~ kind
# Keys that are values or fields of something defined elsewhere.
COMPUTED = {"digest": RateRow._fields, "web": (*Thumbs._fields, INCONCLUSIVE)}


def texts(package, language="en"):
    return Catalog(str(package / "__init__.py"), language).texts


def sources(package):
    return {path: path.read_text("utf-8") for kind in ("py", "html") for path in package.rglob(f"*.{kind}")}


@every_catalog
def test_both_languages_have_the_same_keys_and_placeholders(package):
    def placeholders(language):
        found = {}
        for key, text in texts(package, language).items():
            names = {part[1] for part in Formatter().parse(text)} - {None}
            found.setdefault(key.removesuffix("_one"), set()).update(names)
        return found

    english, korean = map(placeholders, LANGUAGES)
    assert korean == english


@every_catalog
def test_every_key_that_is_looked_up_exists(package):
    known = texts(package)
    for path, source in sources(package).items():
        prefix = "".join(f"{name}." for name in path.relative_to(package).parts[:-1])
        assert not {key for key in LOOKUP.findall(source) if not {key, prefix + key} & known.keys()}, path


@every_catalog
def test_every_key_is_used(package):
    source = "\n".join(sources(package).values())
    quoted, stems = {*QUOTED.findall(source), *COMPUTED.get(package.name, ())}, tuple(STEM.findall(source))

    def is_used(key):
        name = key.rpartition(".")[2]
        if key in quoted or name in quoted or name.startswith(stems):
            return True
        return name.endswith(("_one", "_text")) and is_used(key.rpartition("_")[0])

    assert [key for key in texts(package) if not is_used(key)] == [], "delete them, or add them to COMPUTED"


@pytest.fixture
def say(tmp_path):
    for folder, listed in {
        "locales": 'rows = "{count} rows in {name}"\nrows_one = "One row"\n[ids]\nshown = "No. {number:d}"',
        "inner/locales": 'title = "Inner"',
    }.items():
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "en.toml").write_text(listed)
    return Catalog(str(tmp_path / "module.py"), "en")


def test_counts_are_grouped_and_one_has_its_own_text(say):
    assert [say("rows", count=count, name="a") for count in (1, 1200)] == ["One row", "1,200 rows in a"]
    assert say("ids.shown", number=1200) == "No. 1200"


def test_braces_in_a_value_stay_text(say):
    assert say("rows", count=2, name="{count}") == "2 rows in {count}"


def test_a_subpackage_s_keys_carry_its_name(say):
    assert (say("inner.title"), say.get("title", "none")) == ("Inner", "none")
