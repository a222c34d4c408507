"""A variant's spec file: tracejury hashes it, and the team is built from it."""

from pathlib import Path
from typing import Annotated, Literal

import yaml
from pydantic import AfterValidator, BaseModel, ConfigDict, PositiveInt, ValidationError

from tracejury.errors import BadInput

ROLES = {
    "solo": {"researcher"},
    "pipeline": {"planner", "searcher", "writer"},
    "orchestrator": {"lead", "searcher", "writer"},
    "critic": {"lead", "searcher", "writer", "critic", "reviser"},
}

BesideSpec = Annotated[Path, AfterValidator(lambda path, info: info.context / path)]


class Strict(BaseModel):
    # A misspelt setting would make a new variant that behaves like the old one.
    model_config = ConfigDict(extra="forbid")


class Search(Strict):
    corpus: BesideSpec
    results: PositiveInt
    demote_inactive: bool


class Spec(Strict):
    label: str
    model: str
    topology: Literal["solo", "pipeline", "orchestrator", "critic"]
    max_messages: PositiveInt
    prompts: dict[str, BesideSpec]
    search: Search


def read_spec(path: Path) -> Spec:
    try:
        spec = Spec.model_validate(yaml.safe_load(path.read_bytes()), context=path.parent)
    except ValidationError as error:
        faults = "; ".join(f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
        raise BadInput(f"{path.name} is not a team's spec ({faults}): correct it.") from None
    except (OSError, yaml.YAMLError) as error:
        raise BadInput(f"{path.name} cannot be read ({' '.join(str(error).split())}): correct it.") from None
    if spec.prompts.keys() != (roles := ROLES[spec.topology]):
        raise BadInput(f"{path.name}: for {spec.topology}, give prompts for {', '.join(sorted(roles))}.")
    return spec
