from concurrent.futures import ThreadPoolExecutor

import pytest

from tracejury.db.queries import golden
from tracejury.errors import BadInput
from tracejury.golden.cases import Case, graders_of, group, is_open_ended
from tracejury.turn import Expectations


def case(name, answer=None, **fields):
    wanted = Expectations(expected_answer=answer)
    return Case(**{"id": name, "question": f"{name}?", "expectations": wanted, **fields})


def write(db, change, *arguments, **options):
    with db.write() as connection:
        return change(connection, *arguments, **options)


def imported(db, *cases, name="core", **options):
    return write(db, golden.import_cases, name, cases, "cases.csv", **options)


def ids(version):
    return [each.id for each in version.cases]


@pytest.mark.parametrize(
    ("wanted", "grader", "graders"),
    [
        ({"expected_answer": "0", "guidelines": ["g"]}, None, ["exact_match", "expectations_guidelines"]),
        ({"expected_answer": "a", "expected_tools": ["t"]}, "my_own", ["my_own", "expected_tools_called"]),
        ({"expected_answer": "a"}, "compliance", ["exact_match", "compliance"]),
        ({"expected_answer": "a"}, "correctness", ["correctness"]),
        ({"expected_tools": ["t"], "expected_sources": ["s"]}, None, ["expected_tools_called", "cite_f1"]),
        ({"guidelines": ["g"], "last_turn": False}, "context_retention", ["expectations_guidelines"]),
        ({}, None, ["format_valid"]),
    ],
)
def test_success_takes_the_grader_and_every_expectation(wanted, grader, graders):
    row = case("a", expectations=Expectations(**wanted), grader=grader)
    assert graders_of(row) == graders
    assert is_open_ended(row) == (not wanted)


def test_rows_of_a_conversation_are_one_scenario_in_the_order_of_their_turns():
    talk, single = group(
        [case("b", conversation="c", turn=10), case("x"), case("a", conversation="c", turn=2)]
    )
    places = [(row.id, row.expectations.turns, row.expectations.last_turn) for row in talk.turns]
    assert places == [("a", 2, False), ("b", 2, True)]
    assert (talk.id, single.id, single.is_multi_turn) == ("c", "x", False)


def test_a_version_never_changes_and_passes_its_rules_and_approvals_on(db):
    first = imported(
        db, case("a", approved_by="first"), case("b", "1"), case("c"), rules=["Be kind."]
    ).version
    later = (case("a", approved_by="second"), case("b", "2", approved_by="second"), case("d"))
    second = imported(db, *later)
    assert (second.version.number, second.version.rules) == (2, ["Be kind."])
    assert [each.approved_by for each in second.version.cases] == ["first", "second", None]
    changes = second.changes
    assert (changes.added[0].id, changes.removed[0].id) == ("d", "c")
    assert [each.columns for each in changes.changed] == [{"expected_answer": ("1", "2")}]
    assert not imported(db, *reversed(later)).changes
    assert imported(db, *later, rules=["Be brief."]).changes.rules == (["Be kind."], ["Be brief."])
    assert write(db, golden.load_version, None, 1) == first
    assert imported(db, *first.cases).version.number == 4


def test_a_draft_survives_an_import_and_the_same_file_again_does_not_undo_it(db):
    imported(db, case("a"))
    write(db, golden.add_to_draft, "core", case("mine", origin="tr-1"), case("slip"))
    assert [write(db, golden.remove_from_draft, "core", "slip") for _ in range(2)] == [True, False]
    imported(db, case("b"))
    assert write(db, golden.known_questions) == {"b?", "mine?"}
    assert ids(write(db, golden.draft_of, "core")) == ["b", "mine"]
    published = write(db, golden.publish, "core").version
    assert (published.number, ids(published), published.cases[1].origin) == (3, ["b", "mine"], "tr-1")
    assert write(db, golden.publish, "core").version == published
    assert imported(db, case("b")).version == published
    assert ids(imported(db, case("b"), rules=["New."]).version) == ["b", "mine"]
    assert imported(db, case("b")).version.number == 4


def test_reviewers_who_add_and_publish_at_once_lose_nothing(db):
    def review(number):
        write(db, golden.add_to_draft, "core", case(f"c{number}"))
        write(db, golden.publish, "core")

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(review, range(12)))
    assert sorted(ids(write(db, golden.load_version))) == sorted(f"c{number}" for number in range(12))
    assert write(db, golden.draft_cases, "core") == []


def test_a_case_that_could_never_succeed_stays_out_of_the_draft(sqlite):
    with pytest.raises(BadInput, match="needs an expected_answer"):
        write(sqlite, golden.add_to_draft, "core", case("a", grader="exact_match"))
    assert write(sqlite, golden.set_names) == []


def test_a_code_that_lost_its_zeros_in_a_spreadsheet_is_refused(sqlite):
    imported(sqlite, case("a", "005930"))
    with pytest.raises(BadInput, match="005930 has become 5930"):
        imported(sqlite, case("a", "5930"))


def test_a_missing_set_or_version_is_named_with_a_way_on(sqlite):
    def refused(*arguments):
        with pytest.raises(BadInput) as error:
            write(sqlite, golden.load_version, *arguments)
        return str(error.value)

    assert "golden import" in refused()
    imported(sqlite, case("a"))
    assert "its latest is 1" in refused(None, 2)
    assert "Did you mean 'core'" in refused("cor")
    write(sqlite, golden.add_to_draft, "새 세트", case("a"))
    assert "core, 새 세트" in refused()
    assert "only a draft" in refused("새 세트")
    with pytest.raises(BadInput, match="cannot name"):
        imported(sqlite, case("a"), name="a' OR 1")
