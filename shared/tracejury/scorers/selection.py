"""Which scorers an experiment's settings select, their versions, and which traces each one sees."""

import hashlib
import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from tracejury.errors import BadInput
from tracejury.judge.request import FRAME
from tracejury.scorers.base import Scorer, YesOrNo
from tracejury.scorers.catalog import default_scorers, optional_scorers
from tracejury.scorers.conversations.judges import ConversationJudge
from tracejury.scorers.examples import GUIDANCE, Example, shown
from tracejury.scorers.golden.base import GoldenScorer
from tracejury.scorers.own.isolation import OwnCode
from tracejury.scorers.own.loading import installed, own_scorers
from tracejury.scorers.rules import read_rules
from tracejury.settings import Settings
from tracejury.settings.scorers import MLFLOW_CHOICES
from tracejury.settings.spelling import nearest
from tracejury.verdict import Kind, Status

_NO_EXPECTATIONS = "The scorer {} needs a golden case's expectations, which real traffic does not have. "


@dataclass(frozen=True)
class Selection:
    settings: Settings
    scorers: Mapping[str, Scorer]  # all that are not switched off
    graders_only: frozenset[str]  # optional and not switched on: run only on a golden case that they grade
    examples: Mapping[str, Sequence[Example]] = field(default_factory=dict)

    @cached_property
    def names(self) -> list[str]:
        """The scorers of each turn of production traffic."""
        return [
            name
            for name, scorer in self.scorers.items()
            if not (_needs_expectations(scorer) or scorer.of_conversation or name in self.graders_only)
        ]

    @cached_property
    def conversation_names(self) -> list[str]:
        """The scorers of its conversations."""
        return [
            name
            for name, scorer in self.scorers.items()
            if scorer.of_conversation and not _needs_expectations(scorer)
            if name in self.settings.scorers_on or not isinstance(scorer, ConversationJudge)
        ]

    def require_fit_for_production(self) -> None:
        """Refuses settings that ask for a scorer which real traffic would never get."""
        for name, scorer in self.scorers.items():
            if _needs_expectations(scorer) and (
                isinstance(scorer, OwnCode) or name in self.settings.scorers_on
            ):
                raise BadInput(
                    _NO_EXPECTATIONS.format(name)
                    + (
                        "Name it in own_scorers only for golden runs, or here in scorers_off too."
                        if isinstance(scorer, OwnCode)
                        else "Take it out of scorers_on; golden runs use it anyway."
                    )
                )

    @cached_property
    def version(self) -> dict[str, str]:
        """By scorer, a hash of all that its verdicts depend on."""
        return {name: self._version(scorer) for name, scorer in self.scorers.items()}

    def with_examples(self, examples: Mapping[str, Sequence[Example]]) -> "Selection":
        """The same scorers, with these examples by name. A judge that has any is another version."""
        return self if examples == self.examples else replace(self, examples=examples)

    def versions(
        self, trace_id: str, golden: bool = False, grader: str | None = None
    ) -> dict[str, str | None]:
        """The scorers that apply to a trace. None: no judge is configured, so any stored verdict will do."""
        rates, grading = self.settings.sample_rates, self.scorers.get(grader or "")

        def applies(scorer: Scorer) -> bool:
            if scorer.name in self.graders_only:
                return grading is not None and grading.group == scorer.group
            rate = rates.get(scorer.name, rates.get(scorer.group))
            return golden or (scorer.name in self.names and (rate is None or is_sampled(trace_id, rate)))

        return {name: self._wanted(name) for name, scorer in self.scorers.items() if applies(scorer)}

    def conversation_versions(self, conversation_id: str) -> dict[str, str | None]:
        """The same for a production conversation, which is sampled as a whole."""
        rates = self.settings.sample_rates
        sampled = (
            name for name in self.conversation_names if is_sampled(conversation_id, rates.get(name, 1))
        )
        return {name: self._wanted(name) for name in sampled}

    def mirrors(self, name: str, status: str | None) -> bool:
        """Whether such a verdict is to be an assessment in MLflow. Its scorer may be switched off by now."""
        chosen, scorer = self.settings.mlflow_scorers, self.scorers.get(name)
        if "all" in chosen or ("pass_fail" in chosen and status in (Status.PASSED, Status.FAILED)):
            return True
        return scorer.is_among(chosen) if scorer else name in chosen

    def _wanted(self, name: str) -> str | None:
        lacks_judge = self.scorers[name].kind == Kind.JUDGE and not self.settings.judge_model
        return None if lacks_judge else self.version[name]

    def _version(self, scorer: Scorer) -> str:
        parts = [scorer.group, scorer.revision, scorer.identity()]
        if scorer.kind == Kind.JUDGE:
            settings = self.settings
            parts += [FRAME, YesOrNo.instructions, settings.language]
            parts += [settings.judge_model, settings.judge_reasoning_effort]
            if examples := self.examples.get(scorer.name):
                parts += [GUIDANCE, shown(examples)]
        elif scorer.asks_judge:
            parts += [FRAME, self.settings.judge_model, self.settings.judge_reasoning_effort]
        return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:12]


def select_scorers(settings: Settings, rules: Sequence[str] | None = None) -> Selection:
    """Loads the built-in scorers and the user's own. `rules` take the place of the rules file."""
    if not rules and settings.rules_file:
        rules = read_rules(settings.rules_file)
    default, plugins = default_scorers(settings, rules), installed()
    own = own_scorers(settings, plugins, taken=[each.name for each in default if not each.of_conversation])
    # A scorer that is optional in production gives way to a user's own of the same name.
    owned = {each.name for each in own}
    optional = [each for each in optional_scorers(settings) if each.name not in owned]
    every = (*(each for each in default if each.name not in owned), *optional, *own)
    known = [*names_of(every), *plugins]
    for setting in ("scorers_on", "scorers_off", "sample_rates"):
        require_known(getattr(settings, setting), known, setting)
    require_known(settings.mlflow_scorers, [*MLFLOW_CHOICES, *known], "mlflow_scorers")
    return Selection(
        settings,
        {each.name: each for each in every if not each.is_among(settings.scorers_off)},
        frozenset(each.name for each in optional if not each.is_among(settings.scorers_on)),
    )


def select_named(
    settings: Settings, only: Sequence[str], rules: Sequence[str] | None = None
) -> tuple[Selection, list[str]]:
    """Also gives the scorers to run: those that `only` names, even if they are off, or else the usual."""
    optional = names_of(optional_scorers(settings))
    off = [name for name in settings.scorers_off if not (name in only or (only and name in optional))]
    selection = select_scorers(settings.model_copy(update={"scorers_off": off}), rules)
    if not only:
        selection.require_fit_for_production()
        return selection, [*selection.names, *selection.conversation_names]
    usable = [each for each in selection.scorers.values() if not _needs_expectations(each)]
    if golden := [name for name in only if name in selection.scorers and name not in names_of(usable)]:
        raise BadInput(_NO_EXPECTATIONS.format(golden[0]) + "Use it in `tracejury golden run`.")
    require_known(only, names_of(usable), "The list of scorers")
    return selection, [each.name for each in usable if each.is_among(only)]


def _needs_expectations(scorer: Scorer) -> bool:
    return isinstance(scorer, GoldenScorer) or (isinstance(scorer, OwnCode) and scorer.needs_expectations)


def names_of(scorers: Iterable[Scorer]) -> list[str]:
    """What a setting may call them."""
    return list(dict.fromkeys(name for scorer in scorers for name in (scorer.name, scorer.group)))


def require_known(names: Iterable[str], known: Collection[str], where: str) -> None:
    for name in names:
        if name not in known:
            hint = nearest(name, known) or f" The scorers are {', '.join(known)}."
            raise BadInput(f"{where} names an unknown scorer, {name!r}.{hint}")


def is_sampled(trace_id: str, rate: float) -> bool:
    """By the id alone: a higher rate only adds traces, and sampled scorers see the same ones."""
    return int.from_bytes(hashlib.sha256(trace_id.encode()).digest()[:6]) < rate * 2**48
