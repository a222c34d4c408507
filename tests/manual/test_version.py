import json
import re
import tomllib
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[2]


def test_the_image_the_event_document_and_the_changelog_have_the_package_s_version():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    images = yaml.safe_load((ROOT / "k8s/base/kustomization.yaml").read_text())["images"]
    assert [each["newTag"] for each in images] == [version]
    assert json.loads((ROOT / "docs/asyncapi.json").read_text())["info"]["version"] == version
    assert re.search(r"^## (\d\S+)", (ROOT / "CHANGELOG.md").read_text(), re.MULTILINE)[1] == version
