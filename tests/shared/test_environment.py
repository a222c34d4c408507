import json
import os
import subprocess
import sys

from tests.support.servers import OFFLINE


def test_the_library_leaves_the_host_programs_variables_and_logging_alone():
    program = """
import logging, os
before = dict(os.environ), list(logging.root.handlers), logging.root.level
import tracejury
from tracejury.settings import load_settings
from tracejury.tracking.store import open_store
open_store(load_settings(warehouse="w1"))
assert before == (dict(os.environ), logging.root.handlers, logging.root.level)
"""
    host = {**OFFLINE, "MLFLOW_TRACKING_URI": "databricks://p", "DATABRICKS_CONFIG_FILE": "none"}
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("MLFLOW_", "LITELLM_"))}
    subprocess.run([sys.executable, "-c", program], env=kept | host, check=True)


def test_the_command_sets_its_own_variables_and_one_that_the_user_set_wins():
    program = """
import json, os, sys
from tracejury_cli import main
main.app = lambda: print(json.dumps([dict(os.environ), sorted({"mlflow", "litellm"} & set(sys.modules))]))
main.main()
"""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("MLFLOW_", "LITELLM_"))}
    printed = subprocess.check_output(
        [sys.executable, "-c", program], env=kept | {"MLFLOW_HTTP_REQUEST_TIMEOUT": "7"}
    )
    variables, imported_too_early = json.loads(printed)
    assert imported_too_early == []
    assert (variables["MLFLOW_HTTP_REQUEST_TIMEOUT"], variables["MLFLOW_HTTP_REQUEST_MAX_RETRIES"]) == (
        "7",
        "1",
    )
    assert (variables["MLFLOW_DISABLE_TELEMETRY"], variables["LITELLM_OFFLINE_MODE"]) == ("true", "true")
