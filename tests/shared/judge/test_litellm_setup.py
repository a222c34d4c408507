"""The judge inside someone else's program, which has set none of litellm's variables."""

import json
import os
import select
import socket
import subprocess
import sys

import pytest

from tests.shared.judge.test_providers import ANTHROPIC, OPENAI
from tests.support.judge import fault, yes
from tracejury.judge.litellm_setup import load_litellm, model_facts, quiet_litellm

HOST_PROGRAM = """
import asyncio, json, logging, os, sys

outside = []

def stay_on_loopback(event, args):
    host = {"socket.getaddrinfo": lambda: args[0], "socket.connect": lambda: args[1][0]}.get(event)
    if host and host() not in ("127.0.0.1", b"127.0.0.1"):
        outside.append(str(host()))
        raise OSError("not on loopback")

def state():
    loggers = [logging.getLogger(name) for name in ("", "LiteLLM", "httpx")]
    return {**os.environ, "levels": [each.level for each in loggers], "handlers": list(logging.root.handlers)}

sys.addaudithook(stay_on_loopback)
before = state()

from tests.support.scoring import replica, score_many, statuses, turn, verdict_on

judge = replica(judge_max_in_flight=1)
results = [statuses(asyncio.run(score_many([judge], 2, first))) for first in (0, 2, 4)]
asyncio.run(score_many([replica(judge_model=sys.argv[1], judge_api_key="made-up")], 1))
asyncio.run(verdict_on(replica(judge_context_tokens=2048), turn(question="why " * 3000)))  # counts tokens

import litellm

after = state()
changed = [name for name in before | after if before.get(name) != after.get(name)]
changed += [name for name in ("suppress_debug_info", "disable_hf_tokenizer_download") if vars(litellm)[name]]
seen = []

async def callback(request, *_):
    seen.append(request["messages"][0]["content"])

async def beside_the_hosts_own_calls():
    litellm.success_callback, litellm.num_retries, litellm.cache = [callback], 3, litellm.Cache()
    for number in (3, 9, 9):
        await verdict_on(replica(), turn(number))
        await asyncio.sleep(0.1)  # litellm logs and caches in the background
    model, url = os.environ["TRACEJURY_JUDGE_MODEL"], os.environ["TRACEJURY_JUDGE_API_BASE"]
    await litellm.acompletion(model, [{"role": "user", "content": "the host's"}], api_base=url)
    while not seen:
        await asyncio.sleep(0.01)

asyncio.run(beside_the_hosts_own_calls())
print(json.dumps({"results": results, "outside": outside, "changed": changed, "callback": seen}))
"""


@pytest.fixture
def catalogs():
    """Stands where litellm downloads its lists from. Its native code would pass the audit hook unseen."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener


def test_the_judge_works_from_loop_after_loop_and_leaves_its_host_program_alone(
    judge, catalogs, tmp_path, pytestconfig
):
    (tmp_path / ".env").write_text("FROM_THE_DOT_ENV=1\n")
    judge.script = lambda request: fault(400) if "stock 3?" in request.text else yes()
    bare = {name: value for name, value in os.environ.items() if not name.startswith(("LITELLM", "TIKTOKEN"))}
    for name in ("LITELLM_MODEL_COST_MAP_URL", "LITELLM_ANTHROPIC_BETA_HEADERS_URL"):
        bare[name] = f"http://127.0.0.1:{catalogs.getsockname()[1]}/list.json"
    bare["PYTHONPATH"] = os.pathsep.join([str(pytestconfig.rootpath), *sys.path])
    command = [sys.executable, "-c", HOST_PROGRAM, ANTHROPIC]
    done = subprocess.run(command, env=bare, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == {
        "results": [["passed", "passed"], ["passed", "errored"], ["passed", "passed"]],
        "outside": [],
        "changed": ["TIKTOKEN_CACHE_DIR"],  # litellm points it at its bundled tokenizers
        "callback": ["the host's"],
    }
    asked = [sum(f"stock {number}?" in each.text for each in judge.requests) for number in (3, 9)]
    assert asked == [2, 2]  # litellm neither retried the one nor cached the other
    assert not select.select([catalogs], [], [], 0)[0]  # nobody has connected


def test_the_host_programs_settings_return_when_the_last_of_overlapping_calls_ends():
    litellm, first, second = load_litellm(), quiet_litellm(), quiet_litellm()
    first.__enter__(), second.__enter__()
    first.__exit__(None, None, None)
    assert litellm.suppress_debug_info
    second.__exit__(None, None, None)
    assert not litellm.suppress_debug_info


def test_litellms_table_is_still_read_where_we_look():
    assert model_facts(OPENAI)["max_input_tokens"] == 128_000
    assert model_facts(OPENAI)["input_cost_per_token"] == pytest.approx(0.15e-6)
    assert not model_facts("openai/private").get("input_cost_per_token")
