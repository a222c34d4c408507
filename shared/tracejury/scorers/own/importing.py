"""Finds the object that `checks.py:polite` or `package.module:polite` names."""

import importlib
import importlib.util
import sys
from contextlib import redirect_stdout
from pathlib import Path
from types import ModuleType
from typing import Any

from tracejury.errors import BadInput, first_line
from tracejury.settings.spelling import nearest


def import_scorer(where: str) -> tuple[Any, ModuleType]:
    """A class is instantiated, with no arguments."""
    place, _, name = where.rpartition(":" if ":" in where else ".")
    if not place or not name.isidentifier() or where.endswith(".py"):
        raise BadInput(
            f"own_scorers: write {where!r} as file.py:function, module:function or a rubric's .md file."
        )
    if place.endswith(".py") and not Path(place).expanduser().is_file():
        raise BadInput(f"The scorer {where} cannot be loaded: there is no file {Path(place).absolute()}.")
    try:
        with redirect_stdout(sys.stderr):  # standard output may be JSON
            module = _import(place)
            found = getattr(module, name, None)
            scorer = found() if isinstance(found, type) else found
    except (Exception, SystemExit) as error:
        cause = f"{type(error).__name__}: {first_line(error)}"
        raise BadInput(f"The scorer {where} cannot be loaded: {cause}.") from None
    if scorer is None:
        raise BadInput(
            f"The scorer {where} cannot be loaded: {place} has no {name!r}.{nearest(name, dir(module))}"
        )
    return scorer, module


def _import(place: str) -> ModuleType:
    path = Path(place).expanduser().absolute()
    folder = str(path.parent if place.endswith(".py") else Path.cwd())
    if folder not in sys.path:
        sys.path.append(folder)  # last, so that a user's file never hides an installed package
    if not place.endswith(".py"):
        return importlib.import_module(place)
    spec = importlib.util.spec_from_file_location(f"tracejury_own_{path.stem}", path)
    assert spec
    assert spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
