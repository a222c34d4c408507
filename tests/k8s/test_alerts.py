import importlib
import re
import subprocess
from pathlib import Path

import pytest
import yaml
from prometheus_client import REGISTRY

HERE = Path(__file__).parent
RULES = yaml.safe_load((HERE.parents[1] / "k8s/alerts.yaml").read_text())["groups"][0]["rules"]


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule["alert"])
def test_an_alert_names_only_metrics_and_labels_that_the_services_export(rule):
    for service in ("fetcher", "scorer", "feedback", "reporter"):
        importlib.import_module(f"tracejury_{service}.app")
    # A metric with labels has no sample until it is first used, so /metrics would not show them all.
    exported = REGISTRY._names_to_collectors
    types = {family.name: family.type for family in REGISTRY.collect()}
    named = re.findall(r"(tracejury_\w+)(?:\{(.*?)\})?", rule["expr"])
    assert named
    for name, selector in named:
        assert name in exported
        assert types.get(name) != "counter", "a counter's samples end in _total"
        assert set(re.findall(r"(\w+)!?=", selector)) <= set(exported[name]._labelnames)


@pytest.mark.kubernetes
def test_alerts_fire_on_faults_and_not_on_a_busy_night():
    cases = HERE / "alert-cases.yaml"
    done = subprocess.run(["promtool", "test", "rules", cases], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert all(rule["alert"] in cases.read_text() for rule in RULES)
