import pytest

from tracejury.errors import BadInput
from tracejury.formats.usage import usage_in
from tracejury.scorers.prices import Snapshot, read_prices
from tracejury.turn import Step, Turn, Usage

PRICES = read_prices(None)
MILLION = Usage(input_tokens=1_000_000, cached_tokens=400_000, output_tokens=100_000)
GLM = 0.6 * 1.40 + 0.4 * 0.26 + 0.1 * 4.40


def turn(*calls, **fields):
    steps = [Step(kind="generation", name=model, usage=usage) for model, usage in calls]
    return Turn(question="q", answer="a", steps=steps, **fields)


@pytest.mark.parametrize("model", ["glm-5.1", "GLM-5.1", "zai/glm-5.1", "glm-5.1-2026-04-01"])
def test_cached_tokens_are_priced_at_the_cached_rate(model):
    assert PRICES.cost(turn((model, MILLION), (model, MILLION))) == pytest.approx(2 * GLM)


@pytest.mark.parametrize("input_tokens", [1_000_000, 100_000])  # with the cache's tokens, or apart from them
def test_writing_to_a_cache_is_priced_at_its_own_rate(input_tokens):
    cache = {"cache_read_input_tokens": 500_000, "cache_creation_input_tokens": 400_000}
    usage = usage_in({"input_tokens": input_tokens, "output_tokens": 0, **cache})
    assert PRICES.cost(turn(("claude-haiku-4-5", usage))) == pytest.approx(0.1 * 1 + 0.5 * 0.1 + 0.4 * 1.25)


@pytest.mark.parametrize(
    "call", [("our-own", MILLION), ("ollama/glm-5.1", MILLION), ("glm-5.1-turbo", MILLION), ("glm-5.1", None)]
)
def test_one_unknown_call_leaves_the_whole_cost_unknown(call):
    unknown = turn(("glm-5.1", MILLION), call, usage=MILLION)
    assert (PRICES.cost(unknown), PRICES.with_cost(unknown).usage.cost_usd) == (None, None)


def test_tokens_that_are_known_only_in_total_are_priced_if_one_model_used_them():
    assert PRICES.cost(turn(("glm-5.1", None), ("glm-5.1", None), usage=MILLION)) == pytest.approx(GLM)
    assert PRICES.cost(turn(("glm-5.1", None), ("gpt-4o", None), usage=MILLION)) is None
    assert PRICES.cost(turn(usage=MILLION)) is None


def test_a_stated_cost_stands_and_a_missing_one_is_filled_in():
    assert PRICES.with_cost(turn(("glm-5.1", MILLION), usage=Usage(cost_usd=7))).usage.cost_usd == 7
    assert PRICES.with_cost(turn(("glm-5.1", MILLION))).usage.cost_usd == pytest.approx(GLM)


def test_the_table_that_is_read_is_the_one_that_litellm_prices_by():
    """If this fails, litellm has moved or reshaped its table: follow it in scorers/price_table.py."""
    import litellm

    for model in ("gpt-4o", "claude-sonnet-4-5", "gemini/gemini-2.5-pro", "azure/gpt-4o"):
        for read in (1000, 300_000):
            ours = PRICES.cost(turn((model, Usage(input_tokens=read, output_tokens=500))))
            assert ours == pytest.approx(sum(litellm.cost_per_token(model, read, 500))), (model, read)


def test_a_price_that_the_table_lists_as_zero_is_unknown():
    assert PRICES.cost(turn(("ollama/llama3", MILLION))) is None


def test_a_long_context_is_priced_by_its_tier_when_the_size_of_the_call_is_known():
    rates = {"input": 1, "output": 0, "above": {100: {"input": 2, "output": 0}}}
    prices = Snapshot(id="s", date="2026-01-05", models={"m": rates})
    at, over = (Usage(input_tokens=tokens, output_tokens=0) for tokens in (100, 101))
    assert prices.cost(turn(("m", at), ("m", over))) == pytest.approx((100 + 202) / 1e6)
    assert prices.cost(turn(("m", None), ("m", None), usage=over)) == pytest.approx(101 / 1e6)


def test_a_snapshot_is_known_by_its_content(tmp_path):
    def read(text):
        (tmp_path / "prices.toml").write_text(text, encoding="utf-8")
        return read_prices(tmp_path / "prices.toml")

    free = read("date = 2026-01-05\n[models]\nours = { input = 0, output = 0 }")
    assert free.cost(turn(("ours", MILLION))) == 0
    assert free.id == read('\ufeffdate = "2026-01-05"\r\n[models.Ours]\r\noutput = 0.0\r\ninput = 0').id
    assert free.id != read("date = 2026-01-05\n[models]\nours = { input = 0, output = 1 }").id


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[models]", "date: field required"),
        ("date = 2026-01-05\n[models]\nours = { input = -1, output = 1 }", "models.ours.input"),
        ("date = 2026-01-05\n[models]\nours = { input = 1, output = 1, cache = 0 }", "models.ours.cache"),
        ("date = 2026-01-05\n[models]\nglm-5.1 = { input = 1, output = 1 }", "in quotes"),
        ("model,input,output", "must be TOML"),
    ],
)
def test_a_wrong_price_file_is_refused_with_the_cause(tmp_path, text, cause):
    (tmp_path / "prices.toml").write_text(text)
    with pytest.raises(BadInput, match=cause):
        read_prices(tmp_path / "prices.toml")
