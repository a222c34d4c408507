"""A pod's container as a local process: its arguments, environment and volumes, moved to loopback."""

import re
import sys
import tempfile
from pathlib import Path

from tests.k8s import cluster
from tests.support.servers import OFFLINE, Server, answers, free_port, wait_for
from tracejury_cli.local.private_nats import find_nats_server


class LocalPod(Server):
    def __init__(self, pod, folder, site):
        """`site` maps texts in the pod's environment, such as addresses, to their local counterparts."""
        super().__init__(tempfile.mkdtemp(prefix=pod["metadata"]["name"], dir=folder))
        (self.container,) = pod["spec"]["containers"]
        self._pod = pod
        self.ports = {each["name"]: free_port() for each in self.container.get("ports", [])}
        self.mounts = {
            each["mountPath"]: self.folder / each["name"] for each in self.container["volumeMounts"]
        }
        self._moved = {"0.0.0.0": "127.0.0.1", **self.mounts, **site}
        for each in self.container.get("ports", []):
            self._moved[str(each["containerPort"])] = self.ports[each["name"]]
        self._fill_volumes()
        self.environment = {name: self._local(value) for name, value in self._variables().items()}

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def start(self):
        program, *arguments = self.container.get("command", ["tracejury"]) + self.container.get("args", [])
        found = find_nats_server() if program == "nats-server" else Path(sys.executable).with_name(program)
        self.spawn([found, *map(self._local, arguments)], self.environment | OFFLINE)
        return self

    def run(self, *arguments):
        """Until it exits, which must be with 0. With arguments, it is `kubectl exec`."""
        if arguments:
            self.container = {**self.container, "args": list(map(str, arguments))}
        self.start().expect_success()
        return self.log

    def expect_success(self):
        code, self.process = self.process.wait(120), None
        assert code == 0, self.log
        assert "Traceback" not in self.log, self.log

    def url(self, port, path):
        return f"http://127.0.0.1:{self.ports[port]}{path}"

    def wait_for_probes(self):
        def answered(probe):
            assert self.process.poll() is None, self.log
            request = self.container[probe]["httpGet"]
            return answers(self.url(request["port"], request["path"]))

        for probe in ("startupProbe", "readinessProbe", "livenessProbe"):
            wait_for(lambda probe=probe: answered(probe), 120, probe)

    def _local(self, text):
        """Whole words only, and in one pass: a random key may hold a port's digits, and a local path /tmp."""
        texts = "|".join(map(re.escape, sorted(self._moved, key=len, reverse=True)))
        return re.sub(rf"(?<![\w/])(?:{texts})(?!\w)", lambda found: str(self._moved[found[0]]), text)

    def _fill_volumes(self):
        for volume in self._pod["spec"]["volumes"]:
            (folder := self.folder / volume["name"]).mkdir(exist_ok=True)
            files = {}
            if "secret" in volume:
                files = cluster.data("secret", volume["secret"]["secretName"])
            elif "configMap" in volume:
                files = cluster.data("configmap", volume["configMap"]["name"])
            for name, text in files.items():
                (folder / name).write_text(text if "secret" in volume else self._local(text))

    def _variables(self):
        existing = {each["metadata"]["name"] for each in cluster.get("secrets")["items"]}
        found = {}
        for source in self.container.get("envFrom", []):
            if "configMapRef" in source:
                found |= cluster.data("configmap", source["configMapRef"]["name"])
            elif source["secretRef"]["name"] in existing or not source["secretRef"].get("optional"):
                found |= cluster.data("secret", source["secretRef"]["name"])
        for each in self.container["env"]:
            source = each.get("valueFrom", {})
            if key := source.get("secretKeyRef"):
                value = cluster.data("secret", key["name"])[key["key"]]
            elif field := source.get("fieldRef"):
                value = self._pod["metadata"]["labels"][field["fieldPath"].split("'")[1]]
            else:
                value = re.sub(r"\$\((\w+)\)", lambda name: found[name[1]], each["value"])
            found[each["name"]] = value
        return found
