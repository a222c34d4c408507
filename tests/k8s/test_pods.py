"""The pods that the controllers make of the manifests, run as local processes."""

import json
import os
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from pathlib import Path

import httpx
import pytest
import yaml

from tests.k8s import cluster
from tests.k8s.local_pod import LocalPod
from tests.k8s.secure_nats import SecureNats
from tests.support.agent import Response
from tests.support.judge import KEY
from tests.support.runtime import rows
from tests.support.servers import free_port, wait_for
from tests.support.traces import log_turns, now_ms
from tracejury.db.database import Database
from tracejury.db.tables.scoring import runs
from tracejury.messaging.bus import Bus, BusUnavailable
from tracejury.settings import Settings, load_settings

pytestmark = pytest.mark.kubernetes

CASES = """id,question,expected_answer,grader,conversation,turn
one,What is six times seven?,42,correctness,,
first,What is forty and two?,42,,talk,1
second,And again?,42,,talk,2
"""


@pytest.fixture
def given(agent, slack):
    """What the manual has its reader fill in."""
    return {"AGENT_URL": agent.url, "SLACK_WEBHOOK_URL": slack.url, "OPENAI_API_KEY": KEY}


@pytest.fixture
def site(mlflow_url, experiment):
    """The reader's edits to settings.env."""
    return {"http://mlflow.mlflow.svc.cluster.local:5000": mlflow_url, "my-agent": experiment.name}


@pytest.fixture
def local(tmp_path, site, judge):
    with ExitStack() as stack:

        def make(pod):
            made = LocalPod(pod, tmp_path, site)
            made.environment |= {"TRACEJURY_JUDGE_API_BASE": judge.url, "TRACEJURY_AGENT_TRACE_WAIT": "0"}
            stack.callback(made.stop)
            return made

        yield make


@pytest.fixture
def nats_pod(given, local):
    cluster.install("keda", "self-contained", **given)
    server = local(cluster.pods("nats")[0]).start()
    server.wait_for_probes()
    return server


def test_a_fleet_that_starts_on_an_empty_database_does_a_nights_work(
    nats_pod, local, site, postgres_url, store, experiment, judge, slack
):
    nats_url = cluster.data("secret", "nats")["TRACEJURY_NATS_URL"]
    site[nats_url] = nats_url.replace("@nats:4222", f"@127.0.0.1:{nats_pod.ports['client']}")
    site[cluster.data("secret", "database")["TRACEJURY_DATABASE_URL"]] = postgres_url
    replicas = [local(cluster.pods(app)[0]) for app in ("scorer", "feedback", "reporter")]
    replicas.append(local(cluster.pods("reporter", 2)[1]))
    scorer, feedback, reporter, _ = [each.start() for each in replicas]
    for each in replicas:
        each.wait_for_probes()

    importing = local(cluster.pods("scorer")[0])
    (importing.mounts["/tmp"] / "set.csv").write_text(CASES)
    importing.run("golden", "import", "/tmp/set.csv", "--set", "core")
    jobs = [
        local(cluster.started_by_schedule("golden-single")),
        local(cluster.started_by_hand("golden-multi")),
    ]
    for each in [each.start() for each in jobs]:
        each.expect_success()

    yesterday = log_turns(store, experiment, [now_ms() - 86_400_000] * 3)
    thumb = {"trace_id": yesterday[0], "liked": False, "user": "u", "reason": "An old price"}
    token = {"Authorization": f"Bearer {feedback.environment['TRACEJURY_FEEDBACK_TOKEN']}"}
    assert httpx.post(feedback.url("http", "/v1/feedback"), json=thumb, headers=token).status_code == 202
    jobs += [local(cluster.started_by_schedule(name)) for name in ("fetch", "backup")]
    for each in [each.start() for each in jobs[2:]]:
        each.expect_success()
    wait_for(lambda: any("An old price" in text for text in slack.texts), what="the digest")

    db = Database(postgres_url)
    recorded = sorted((run.traffic, run.trigger, run.kind) for run in rows(db, runs))
    db.close()
    assert recorded == [
        ("golden", "manual", "manual"),
        ("golden", "periodic", "daily"),
        ("production", "periodic", "daily"),
    ]
    assert {request.headers["Authorization"] for request in judge.requests} == {f"Bearer {KEY}"}
    assert f"tracejury_judge_calls_total {judge.calls}.0" in httpx.get(scorer.url("http", "/metrics")).text
    assert len(list(jobs[3].mounts["/backups"].glob("*.tar.zst"))) == 1
    token = {"Authorization": f"Bearer {reporter.environment['TRACEJURY_REVIEW_TOKEN']}"}
    assert httpx.get(reporter.url("http", "/"), headers=token, follow_redirects=True).is_success

    wanted = cluster.get("scaledobjects/scorer", "apis/keda.sh/v1alpha1")["spec"]["triggers"][0]["metadata"]
    accounts = httpx.get(nats_pod.url("monitor", "/jsz?accounts=1&consumers=1")).json()["account_details"]
    assert (wanted["account"], wanted["stream"], wanted["consumer"]) in [
        (account["name"], stream["name"], consumer["name"])
        for account in accounts
        for stream in account.get("stream_detail", [])
        for consumer in stream["consumer_detail"]
    ]

    for each in replicas:
        each.process.terminate()
    for each in replicas:
        each.expect_success()
    for each in replicas + jobs:
        assert {path.name for path in each.folder.iterdir()} <= {"log", "tmp", "backups"}
        ours = {name for name in each.environment if name.startswith("TRACEJURY_")}
        assert {name.removeprefix("TRACEJURY_").lower() for name in ours} <= set(Settings.model_fields)


async def test_the_self_contained_nats_takes_its_password_and_no_other(nats_pod):
    password = "12e45f9a"  # it begins like a number
    nats_pod.stop()
    quoted = nats_pod.environment["QUOTED_PASSWORD"].replace(nats_pod.environment["PASSWORD"], password)
    nats_pod.environment["QUOTED_PASSWORD"] = quoted
    nats_pod.start().wait_for_probes()
    address = f"127.0.0.1:{nats_pod.ports['client']}"
    bus = Bus(f"nats://tracejury:{password}@{address}", load_settings())
    await bus.connect()
    await bus.close()
    for stranger in ("", "tracejury:wrong@"):
        with pytest.raises(BusUnavailable, match="Authorization Violation"):
            await Bus(f"nats://{stranger}{address}", load_settings()).connect(0.5)


def test_a_scorer_reaches_nats_by_its_files_and_bedrock_by_its_role(
    given, local, postgres_url, agent, store, experiment, tmp_path
):
    expires = f"{datetime.now(UTC) + timedelta(hours=1):%Y-%m-%dT%H:%M:%SZ}"
    agent.grant = lambda _: Response(
        "<Response><AssumeRoleWithWebIdentityResult><Credentials><AccessKeyId>LENT</AccessKeyId>"
        f"<SecretAccessKey>s</SecretAccessKey><SessionToken>t</SessionToken><Expiration>{expires}</Expiration>"
        "</Credentials></AssumeRoleWithWebIdentityResult></Response>"
    )
    message = {
        "role": "assistant",
        "content": [{"text": json.dumps({"rationale": "Fine.", "result": "yes"})}],
    }
    usage = {"inputTokens": 10, "outputTokens": 5, "totalTokens": 15}
    agent.script = lambda _: Response(
        {"output": {"message": message}, "stopReason": "end_turn", "usage": usage}
    )
    with SecureNats(tmp_path / "secure") as nats:
        files = {"NATS_CREDENTIALS_FILE": str(nats.credentials), "NATS_CA_FILE": str(nats.authority)}
        cluster.install(
            "bedrock", "bring-your-own", DATABASE_URL=postgres_url, NATS_URL=nats.url, **files, **given
        )
        cluster.shell("kubectl -n tracejury delete secret judge")
        scorer, fetch = local(cluster.pods("scorer")[0]), local(cluster.started_by_hand("fetch"))
        role = cluster.get("serviceaccounts/scorer")["metadata"]["annotations"]["eks.amazonaws.com/role-arn"]
        Path("token").write_text("the pod's identity")
        scorer.environment |= {
            "AWS_ROLE_ARN": role,  # these two are what EKS adds
            "AWS_WEB_IDENTITY_TOKEN_FILE": os.fspath(Path("token").absolute()),
            "AWS_ENDPOINT_URL": agent.token_url,
            "TRACEJURY_JUDGE_API_BASE": agent.origin,
            "HTTPS_PROXY": f"http://127.0.0.1:{free_port()}",  # so that nothing can go to the real AWS
        }
        fetch.environment["TRACEJURY_JUDGE_API_BASE"] = agent.origin  # only the judge that it names will do
        log_turns(store, experiment, [now_ms() - 86_400_000])
        scorer.start()
        fetch.run()
        scorer.wait_for_probes()
        passed = 'tracejury_verdicts_total{scorer="relevance_to_query",status="passed"} 1.0'
        wait_for(lambda: passed in httpx.get(scorer.url("http", "/metrics")).text, what="the verdict")
    assert {(each.body["RoleArn"], each.body["WebIdentityToken"]) for each in agent.grants} == {
        (role, "the pod's identity")
    }
    assert all("Credential=LENT/" in each.headers["authorization"] for each in agent.requests)
    db = Database(postgres_url)
    assert [(run.trigger, run.kind) for run in rows(db, runs)] == [("manual", "manual")]
    db.close()


def built(overlay):
    return list(yaml.safe_load_all(cluster.shell(f"kustomize build k8s/overlays/{overlay}")))


@pytest.mark.parametrize("overlay", ["self-contained", "bring-your-own", "keda", "bedrock", "live"])
def test_a_secret_with_one_user_reaches_no_other_pod(overlay):
    holders = {}
    for each in built(overlay):
        if each["kind"] in ("Deployment", "CronJob"):
            pod = each["spec"].get("jobTemplate", each)["spec"]["template"]["spec"]
            assert not pod["automountServiceAccountToken"]
            for source in pod["containers"][0]["envFrom"]:
                if secret := source.get("secretRef"):
                    holders.setdefault(secret["name"], set()).add(pod["serviceAccountName"])
    wanted = {"judge": {"scorer"}, "feedback": {"feedback"}, "reporter": {"reporter"}, "agent": {"golden"}}
    assert {name: holders[name] for name in wanted} == wanted
    assert "backup" not in holders["nats"] | holders["mlflow"]


@pytest.mark.parametrize(("overlay", "replicas"), [("self-contained", 0), ("live", 2)])
def test_the_live_component_starts_fetchers_that_may_reach_the_servers(overlay, replicas):
    made = {(each["kind"], each["metadata"]["name"]): each.get("spec") for each in built(overlay)}
    assert made["Deployment", "fetcher"]["replicas"] == replicas
    for server in ("nats", "postgres"):
        (allowed,) = made["NetworkPolicy", server]["ingress"][0]["from"]
        assert "fetcher" in allowed["podSelector"]["matchExpressions"][0]["values"]


def test_a_fetcher_on_top_of_an_overlay_gets_its_image_and_its_credentials(tmp_path):
    (tmp_path / "kustomization.yaml").write_text(
        "resources: [k8s/overlays/bring-your-own]\ncomponents: [k8s/components/live]\n"
    )
    made = yaml.safe_load_all(cluster.shell(f"cp -r k8s {tmp_path} && kustomize build {tmp_path}"))
    specs = {each["metadata"]["name"]: each["spec"] for each in made if each["kind"] == "Deployment"}
    fetcher, scorer = (specs[name]["template"]["spec"]["containers"][0] for name in ("fetcher", "scorer"))
    assert (specs["fetcher"]["replicas"], fetcher["image"]) == (2, scorer["image"])
    assert "TRACEJURY_NATS_CREDENTIALS" in [each["name"] for each in fetcher["env"]]


def test_the_schedules_follow_the_time_zone_in_the_settings(tmp_path):
    edited = cluster.shell(
        f"cp -r k8s {tmp_path} && cd {tmp_path}/k8s && "
        "sed -i s,Asia/Seoul,America/New_York, base/settings.env && kustomize build overlays/bedrock"
    )
    jobs = [each for each in yaml.safe_load_all(edited) if each["kind"] == "CronJob"]
    assert {(each["spec"]["timeZone"], each["spec"]["concurrencyPolicy"]) for each in jobs} == {
        ("America/New_York", "Forbid")
    }
    assert {each["metadata"]["name"]: each["spec"]["schedule"] for each in jobs} == {
        "golden-single": "0 2 * * *",
        "golden-multi": "0 3 * * *",
        "fetch": "0 4 * * *",
        "backup": "0 6 * * *",
    }
