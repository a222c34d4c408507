"""Several questions in one trace."""

import pytest

from tests.shared.formats.test_adapters import genai
from tests.shared.formats.test_reader import read, said, user
from tests.support.traces import span

FRANCE, SPAIN = "What is the capital of France?", "What is the capital of Spain?"
PARIS, MADRID = "The capital of France is Paris.", "It is Madrid."


def calls(root_name, *later):
    root, prompt = span(root_name, ms=1000), {"role": "system", "content": "Help."}
    first = genai("chat", root, "chat", [prompt, user(FRANCE)], [said(PARIS)])
    return read(root, first, genai("chat", root, "chat", [prompt, *later], [said(MADRID)]))


@pytest.mark.parametrize("root", ["session", "POST /chat"])
@pytest.mark.parametrize("history", [[], [user(FRANCE), said(PARIS)]])
def test_the_last_answer_goes_with_the_last_question(root, history):
    turn = calls(root, *history, user(SPAIN))
    assert (turn.question, turn.answer) == (SPAIN, MADRID)


@pytest.mark.parametrize(
    "later", [[user(FRANCE), said(PARIS), user("Check your answer.")], [user(f"Shorten: {PARIS}")]]
)
def test_a_request_that_works_on_its_first_reply_keeps_its_first_question(later):
    assert calls("POST /chat", *later).question == FRANCE


def test_a_chat_engine_that_writes_the_last_exchange_into_its_prompt_starts_a_turn():
    root = span("session", ms=1000)
    spans = []
    for place, (asked, prompt, reply) in enumerate(
        [(FRANCE, FRANCE, PARIS), ("And Spain?", f"{FRANCE}\n{PARIS}\nAnd Spain?", MADRID)]
    ):
        engine = span("Engine.chat", root, "CHAIN", {"message": asked}, reply, at_ms=100 * place, ms=50)
        spans += [engine, genai("chat", engine, "chat", [user(prompt)], [said(reply)])]
    assert read(root, *spans).question == "And Spain?"
