from tracejury.db.queries import turns
from tracejury.masking import Masker
from tracejury.turn import Turn


def test_the_user_and_tags_of_a_turn_are_stored_masked_and_short():
    tags = {"tel": "010-2345-6789", "plan": "gold", "note": "x" * 9000, "mlflow.artifactLocation": "s3://b"}
    turn = Turn(question="q", answer="a", user="kim@example.com", tags=tags)
    stored = turns.to_row(turn, Masker("key"))["context"]
    assert stored["user"] == Masker("key").text("kim@example.com") != turn.user
    assert (list(stored["tags"]), stored["tags"]["plan"]) == (["tel", "plan", "note"], "gold")
    assert "2345" not in stored["tags"]["tel"]
    assert len(stored["tags"]["note"]) < turns.MAX_STEP_TEXT + 10
