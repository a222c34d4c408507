"""Runs two variants on the golden set, compares them and writes the ledger entry."""

import argparse
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import yaml
from spec import read_spec

from tracejury.errors import BadInput, TracejuryError
from tracejury_cli.local.private_mlflow import private_mlflow

HERE = Path(__file__).resolve().parent
VARIANTS = sorted(path.stem for path in (HERE / "variants").glob("*.yaml"))
USUAL = ["baseline", "solo"]
HYPOTHESIS = "Demoting inactive documents keeps the researcher away from stale facts"


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("a", nargs="?", default=USUAL[0], choices=VARIANTS, help="default: %(default)s")
    parser.add_argument("b", nargs="?", default=USUAL[1], choices=VARIANTS, help="default: %(default)s")
    parser.add_argument("--model", help="instead of the specs' model")
    parser.add_argument("--repeats", type=int, default=3, help="attempts at each case (default: 3)")
    parser.add_argument("--hypothesis", help="what you expect of b")
    parser.add_argument("--home", type=Path, default=HERE / ".state", help="where the results are kept")
    options = parser.parse_args()
    if options.a == options.b:
        parser.error("name two different variants")
    if not os.environ.get("OPENAI_API_KEY"):
        parser.error(
            "set OPENAI_API_KEY (to any word, if the server needs no key), and perhaps OPENAI_BASE_URL"
        )
    if [options.a, options.b] == USUAL:
        options.hypothesis = options.hypothesis or HYPOTHESIS
    return options


def with_model(name: str, model: str | None, folder: Path) -> tuple[str, Path]:
    """The model is part of a variant, so it goes into the spec that is hashed, and into the label."""
    path = folder / "variants" / f"{name}.yaml"
    spec = read_spec(path)
    model = model or spec.model
    changed = {"model": model, "label": f"{spec.label}@{model}"}
    path.write_text(yaml.safe_dump(yaml.safe_load(path.read_bytes()) | changed), encoding="utf-8")
    return changed["label"], path


def tracejury(*arguments: object, **variables: str) -> None:
    words = [str(each) for each in arguments]
    print(f"\n$ tracejury {shlex.join(words)}", flush=True)
    command = [Path(sys.executable).with_name("tracejury"), *words]
    if code := subprocess.run(command, cwd=HERE, env=os.environ | variables).returncode:
        sys.exit(code)


def main() -> None:
    options = parse_options()
    home = options.home.resolve()
    # The example's set and runs stay out of a database that holds real ones.
    for name in ("TRACEJURY_DATABASE_URL", "TRACEJURY_NATS_URL", "TRACEJURY_EXPERIMENT"):
        os.environ.pop(name, None)
    os.environ["TRACEJURY_HOME"] = str(home)

    with ExitStack() as stack:
        copy = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        shutil.copytree(HERE, copy, ignore=shutil.ignore_patterns(".*"), dirs_exist_ok=True)
        (a, a_spec), (b, b_spec) = (with_model(name, options.model, copy) for name in (options.a, options.b))
        if a == b:
            raise BadInput(f"{a_spec.name} and {b_spec.name} have the same label: give each its own.")
        if not os.environ.get("MLFLOW_TRACKING_URI"):
            os.environ["MLFLOW_TRACKING_URI"] = stack.enter_context(private_mlflow(home / "mlflow"))

        tracejury("golden", "import", "cases.csv", "--set", "research-teams")
        run = ["golden", "run", "--agent-callable", "agent.py:answer", "--repeats", options.repeats]
        declared = ["--hypothesis", options.hypothesis] if options.hypothesis else []
        tracejury(*run, "--spec", a_spec, RESEARCH_SPEC=str(a_spec))
        tracejury(*run, "--spec", b_spec, "--target", "success", *declared, RESEARCH_SPEC=str(b_spec))
        tracejury("compare", a, b)


if __name__ == "__main__":
    try:
        main()
    except TracejuryError as problem:
        print(f"Error: {problem}", file=sys.stderr)
        sys.exit(problem.exit_code)
    except KeyboardInterrupt:
        sys.exit(130)
