"""The API server that .ci/kubernetes starts. It has controllers but no node, so its pods only wait."""

import base64
import json
import os
import re
import ssl
import subprocess
import textwrap
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path

import httpx
import yaml

from tests.support.servers import wait_for

ROOT = Path(__file__).parents[2]
# Owners first, or they would make their pods again.
_MADE = {
    "apis/batch/v1": ["cronjobs", "jobs"],
    "apis/apps/v1": ["deployments", "replicasets", "statefulsets"],
    "api/v1": ["pods", "secrets"],
}


def shell(script, **variables):
    # Never the developer's own KUBECONFIG.
    environment = {**os.environ, **variables, "KUBECONFIG": os.environ["TEST_KUBECONFIG"]}
    done = subprocess.run(["bash", "-euc", script], cwd=ROOT, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@cache
def _client():
    """Many times quicker than starting kubectl for each question."""
    config = yaml.safe_load(Path(os.environ["TEST_KUBECONFIG"]).read_text())
    cluster, token = config["clusters"][0]["cluster"], config["users"][0]["user"]["token"]
    trust = ssl.create_default_context(cafile=cluster["certificate-authority"])
    return httpx.Client(
        base_url=cluster["server"], headers={"Authorization": f"Bearer {token}"}, verify=trust, timeout=30
    )


def get(path, group="api/v1"):
    return _client().get(f"/{group}/namespaces/tracejury/{path}").raise_for_status().json()


def install(overlay, servers, **variables):
    """Makes the secrets for such `servers` with the manual's own commands, and applies the overlay."""
    manual = (ROOT / "docs/kubernetes.md").read_text()
    blocks = [
        textwrap.dedent(re.search(rf"{lead}.*?```sh\n(.*?) *```", manual, re.DOTALL)[1])
        for lead in ("Make the namespace", f"For `{servers}`")
    ]
    for group, kinds in _MADE.items():
        for kind in kinds:
            path = f"/{group}/namespaces/tracejury/{kind}?propagationPolicy=Background"
            _client().delete(path).raise_for_status()
    wait_for(lambda: not get("pods")["items"], 30, "the last overlay's pods to go")
    shell("".join(blocks) + f"kubectl apply --server-side --kustomize k8s/overlays/{overlay}", **variables)


def data(kind, name):
    """Of a secret or a config map."""
    found = get(f"{kind}s/{name}")["data"]
    return {k: base64.b64decode(v).decode() for k, v in found.items()} if kind == "secret" else found


def pods(app, count=1):
    def found():
        return len(items := get(f"pods?labelSelector=app={app}")["items"]) >= count and items

    return wait_for(found, 30, f"the pods of {app}")


def started_by_hand(cronjob):
    shell(f"kubectl -n tracejury create job --from cronjob/{cronjob} {cronjob}-$(date +%s)")
    return _pod_of(cronjob, by_hand=True)


def started_by_schedule(cronjob):
    """The controller finds that a start is overdue. A new schedule alone would wait for its next minute."""
    last = f"{datetime.now(UTC) - timedelta(minutes=5):%Y-%m-%dT%H:%M:%SZ}"
    patch = f"kubectl -n tracejury patch cronjob {cronjob} --type merge"
    shell(f"{patch} --patch '{json.dumps({'spec': {'schedule': '* * * * *'}})}'")
    shell(f"{patch} --subresource status --patch '{json.dumps({'status': {'lastScheduleTime': last}})}'")
    return _pod_of(cronjob, by_hand=False)


def _pod_of(cronjob, by_hand):
    def found():
        for job in (each["metadata"] for each in get("jobs", "apis/batch/v1")["items"]):
            marked = job.get("annotations", {}).get("cronjob.kubernetes.io/instantiate") == "manual"
            if job["name"].startswith(cronjob) and marked == by_hand:
                return get(f"pods?labelSelector=batch.kubernetes.io/job-name={job['name']}")["items"]
        return None

    return wait_for(found, 30, f"a job of {cronjob}")[0]
