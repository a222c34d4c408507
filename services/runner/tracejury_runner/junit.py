"""JUnit XML: a test for each case, one for each scorer that has a floor, and one for a gate that failed."""

import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from tracejury.golden.gate import Objections
from tracejury.golden.report import Report
from tracejury.golden.targets import SUCCESS

# XML 1.0 cannot hold these, even escaped, and ElementTree writes them all the same.
_FORBIDDEN = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def junit_xml(report: Report, objections: Objections) -> bytes:
    run = report.run
    suite = Element("testsuite", name=f"{run.set_name} v{run.version} ({run.variant})")
    for case, made in report.by_case.items():
        seconds = sum(each.latency_ms or 0 for each in made) / 1000
        group = ".".join(filter(None, (run.set_name, made[0].category)))
        test = SubElement(suite, "testcase", name=case, classname=group, time=f"{seconds:.3f}")
        failed = [each for each in made if each.success is False]
        if bad := failed or [each for each in made if each.success is None]:
            message = f"{len(bad)} of {len(made)} {'failed' if failed else 'undecided'}: {bad[0].why}"
            lines = (f"Trial {each.trial}: {each.why} {' '.join(each.trace_ids or [])}" for each in bad)
            SubElement(test, "failure" if failed else "error", message=message).text = "\n".join(lines)
    _add_gate(suite, {name: each for name, each in objections.items() if each or name != SUCCESS})
    if run.unchecked:
        SubElement(suite, "system-out").text = report.unchecked
    return _document(suite)


def gate_xml(title: str, objections: Objections) -> bytes:
    """For a gate that has no cases."""
    suite = Element("testsuite", name=title)
    _add_gate(suite, objections)
    return _document(suite)


def _add_gate(suite: Element, objections: Objections) -> None:
    for name, reasons in objections.items():
        test = SubElement(suite, "testcase", classname="tracejury")
        test.set("name", "gate" if name == SUCCESS else f"gate: {name}")
        if reasons:
            SubElement(test, "failure", message="; ".join(reasons))


def _document(suite: Element) -> bytes:
    root = Element("testsuites")
    root.append(suite)
    for name, path in (("tests", "testcase"), ("failures", "*/failure"), ("errors", "*/error")):
        for element in (root, suite):
            element.set(name, str(len(suite.findall(path))))
    indent(root)
    text = _FORBIDDEN.sub("\ufffd", tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'.encode()
