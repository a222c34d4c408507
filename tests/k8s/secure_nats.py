"""A real nats-server that asks for TLS and a user's JWT, with keys made on the spot."""

import base64
import json
import os
import time

import nkeys

from tests.support.servers import NatsServer, certificate, listens, wait_for
from tracejury_cli.local.private_nats import find_nats_server

UNLIMITED = dict.fromkeys(("subs", "data", "payload"), -1)


def _key(kind):
    return nkeys.from_seed(nkeys.encode_seed(os.urandom(32), kind))


def _jwt(issuer, subject, kind, **claims):
    def encoded(data):
        return base64.urlsafe_b64encode(data).rstrip(b"=")

    body = {"iat": int(time.time()), "iss": issuer.public_key.decode(), "sub": subject.public_key.decode()}
    parts = {"typ": "JWT", "alg": "ed25519-nkey"}, {**body, "nats": {"type": kind, "version": 2, **claims}}
    signed = b".".join(encoded(json.dumps(part).encode()) for part in parts)
    return (signed + b"." + encoded(issuer.sign(signed))).decode()


class SecureNats(NatsServer):
    def __init__(self, folder):
        super().__init__(folder)
        self.authority = certificate(self.folder / "ca.crt")
        self.credentials = self.folder / "user.creds"
        self.change_keys()

    @property
    def url(self):
        return f"tls://127.0.0.1:{self.port}"

    def change_keys(self):
        """From the next start, only the new credentials file is good."""
        operator, user = _key(nkeys.PREFIX_BYTE_OPERATOR), _key(nkeys.PREFIX_BYTE_USER)
        system, account = _key(nkeys.PREFIX_BYTE_ACCOUNT), _key(nkeys.PREFIX_BYTE_ACCOUNT)
        limits = UNLIMITED | dict.fromkeys(("conn", "disk_storage", "streams", "consumer"), -1)
        config = {
            "listen": f"127.0.0.1:{self.port}",
            "jetstream": {"store_dir": "store"},
            "tls": {"cert_file": "ca.crt", "key_file": "ca.key"},
            "operator": _jwt(operator, operator, "operator"),
            "system_account": system.public_key.decode(),
            "resolver": "MEMORY",
            "resolver_preload": {
                system.public_key.decode(): _jwt(operator, system, "account"),
                account.public_key.decode(): _jwt(operator, account, "account", limits=limits),
            },
        }
        (self.folder / "server.conf").write_text(json.dumps(config))
        self.credentials.write_text(
            f"-----BEGIN NATS USER JWT-----\n{_jwt(account, user, 'user', **UNLIMITED)}\n"
            "------END NATS USER JWT------\n\n"
            f"-----BEGIN USER NKEY SEED-----\n{user.seed.decode()}\n------END USER NKEY SEED------\n"
        )

    def start(self):
        self.spawn([find_nats_server(), "-c", "server.conf"])
        wait_for(lambda: listens(self.port), what="nats-server")
        return self
