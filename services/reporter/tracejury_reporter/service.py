"""Wires the reporter."""

from tracejury.service import Runtime, Service


def reporter_service(runtime: Runtime) -> Service:
    return Service("reporter")
