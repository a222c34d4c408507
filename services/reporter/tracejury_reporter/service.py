"""Wires the reporter."""

from functools import partial

from tracejury.events.digests import DigestIssued
from tracejury.messaging.consumer import Consumer
from tracejury.service import Chore, Runtime, Service
from tracejury.threads import in_thread
from tracejury_reporter.delivery.courier import Courier
from tracejury_reporter.delivery.schedule import issue_due
from tracejury_reporter.web.app import pages_app


def reporter_service(runtime: Runtime) -> Service:
    courier = Courier(runtime)
    # One at a time, since Slack takes only one message a second.
    delivering = Consumer(
        "reporter", DigestIssued, courier.handle, courier.set_aside, runtime.db, runtime.bus, slots=1
    )
    issuing = Chore("issue digests", 3, partial(in_thread, issue_due, runtime))
    return Service("reporter", [delivering], [issuing], pages_app(runtime))
