"""Stored scorer versions that have another name today."""

# 0.1.0 hashed the language into a code scorer's version. These are its Korean ones, at default settings.
_RENAMED = {
    "2e09c8108cc6": "31861b430f33",  # tool_response_ok
    "304061f36345": "a36d249a06b9",  # numeric_grounding
    "6af2c2eaf64e": "43bcdd67c8e1",  # pii_leak
    "37e363ef2c34": "62c2617cb02d",  # exact_match
    "16a423f9bfa4": "5807cfe47605",  # format_valid
    "26b8ff965259": "825048e5f1fb",  # cite_f1
    "32f14ab354fe": "9f62fad152a8",  # citation_count
    "63e7963e6e83": "7879a867fc8d",  # citations_resolve
    "030a6dea96e2": "f948f755ffdf",  # expected_tools_called
    "7749d5e48d8f": "81c0ef36d22f",  # grounded
    "87c651c24621": "b618c3a27ae9",  # hallucination_risk
}


def canonical(version: str) -> str:
    """The name by which a stored version is compared with others."""
    return _RENAMED.get(version, version)
