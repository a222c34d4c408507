import re

from tests.support.servers import free_port, listens


def test_the_demo_needs_no_key_finds_real_flaws_and_keeps_off_the_users_servers(cli, monkeypatch):
    nowhere = f"127.0.0.1:{free_port()}"
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://{nowhere}")
    monkeypatch.setenv("TRACEJURY_DATABASE_URL", f"postgresql://{nowhere}/theirs")
    printed = cli("demo").stdout
    assert re.search(r"found (\d+) = scored \1 ", printed)
    assert "numeric_grounding: Unsupported" in printed
    assert "TRACEJURY_JUDGE_MODEL" in printed
    assert "cases 5, attempts 10 = succeeded 8 + failed 2" in printed
    digest = printed.partition("The morning digest")[2]
    assert "Likes 5 · dislikes 8" in digest
    assert "Traces: 40 found" in digest
    assert not listens(int(re.search(r"http://127.0.0.1:(\d+)", printed)[1]))
