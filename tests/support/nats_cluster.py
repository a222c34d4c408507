"""Three nats-server processes as one JetStream cluster, on loopback."""

from contextlib import ExitStack

import httpx

from tests.support.servers import NatsServer, free_port, wait_for


class NatsCluster(ExitStack):
    def __init__(self, folder):
        super().__init__()
        routes = [f"nats://127.0.0.1:{free_port()}" for _ in range(3)]
        self.nodes, self.monitor = {}, free_port()
        for name, route in zip("abc", routes, strict=True):
            options = ["-n", name, "--cluster_name", "test", "--cluster", route, "--routes", ",".join(routes)]
            options += ["-m", str(self.monitor)] * (name == "a")
            self.nodes[name] = self.enter_context(NatsServer(folder / name, options))
        self.url = ",".join(node.url for node in self.nodes.values())
        wait_for(lambda: self._state().get("meta_cluster", {}).get("leader"), what="an election")

    def leader(self):
        """The node that leads the stream."""
        return self.nodes[
            wait_for(lambda: self._state()["account_details"][0]["stream_detail"][0]["cluster"].get("leader"))
        ]

    def _state(self):
        return httpx.get(f"http://127.0.0.1:{self.monitor}/jsz?streams=true").json()
