"""The scorer service: scores queued traces, and writes their verdicts back to MLflow."""

from functools import partial

from tracejury.db.states import Reason
from tracejury.erasure import retention
from tracejury.messaging.events import ConversationPaused, TraceQueued, VerdictsStored
from tracejury.messaging.work import Job
from tracejury.service.app import Service
from tracejury.service.runtime import Runtime
from tracejury.threads import in_thread
from tracejury_scorer import retrying
from tracejury_scorer.assignment import SERVED_SECONDS, Assignment
from tracejury_scorer.calibration import subscribe_to_examples
from tracejury_scorer.conversations import AllRead, ConversationScoring
from tracejury_scorer.outcome import set_aside
from tracejury_scorer.scoring import Scoring
from tracejury_scorer.writeback import writer
from tracejury_scorer.writeback.precedence import Precedence
from tracejury_scorer.writeback.run_figures import RunFigures


def scorer_service(runtime: Runtime, always_on: bool = True) -> Service:
    """An always-on replica comes back to pending traces by itself. A command leaves them to the next one."""
    service, settings = Service("scorer", runtime, always_on=always_on), runtime.settings
    assignment, scoring, figures = Assignment(runtime, always_on), Scoring(runtime), RunFigures(runtime)
    writing = writer.Writer(runtime, figures, lambda experiment: scoring.tools(experiment).selection(()))
    conversations = ConversationScoring(runtime, scoring)
    slots = settings.fetch_parallel + settings.judged_at_once
    precedence = Precedence(slots)

    @service.subscriber(
        "scorer",
        TraceQueued,
        slots=slots,
        takes=assignment.to_score,
        set_aside=partial(set_aside, Reason.UNREADABLE, runtime.masker),
    )
    async def score(job: Job[TraceQueued]) -> None:
        """Publishes VerdictsStored, or DayUpdated for a trace that gets no verdict."""
        with precedence.scoring(job.priority):
            await scoring.handle(job)

    @service.subscriber(
        "conversation-scorer",
        ConversationPaused,
        slots=settings.judge_parallel,
        takes=lambda: AllRead(assignment.to_score()),
        set_aside=conversations.set_aside,
    )
    async def judge_conversation(job: Job[ConversationPaused]) -> None:
        """Publishes VerdictsStored for its last turn, and for any turn that loses a verdict."""
        await conversations.handle(job)

    @service.subscriber(
        "mlflow-writer",
        VerdictsStored,
        slots=writer.SLOTS,
        takes=assignment.to_write,
        set_aside=partial(set_aside, Reason.NOT_WRITTEN, runtime.masker),
        max_attempts=6,
    )
    async def write_back(job: Job[VerdictsStored]) -> None:
        if always_on:  # a command waits for the writes too, so it keeps MLflow busy throughout
            await precedence.turn_to_write(job.priority)
        await writing.handle(job)

    @service.every(2 if always_on else 0.5)
    async def finish_runs() -> None:
        await figures.log_finished()

    if not always_on:
        return service
    scoring.warm_up()
    subscribe_to_examples(service, assignment.to_write)

    @service.every(SERVED_SECONDS / 4)
    async def announce_this_replica() -> None:
        await in_thread(assignment.announce)

    @service.every(3)
    async def retry_pending_traces() -> None:
        for experiment, setup in await in_thread(assignment.setups):
            await runtime.db.writing(retrying.requeue_due, setup, scoring.judge_is_down(experiment.name))

    @service.every(15)
    async def measure_the_backlog() -> None:
        await runtime.db.reading(retrying.measure_backlog)

    @service.every(retention.EVERY_SECONDS)
    async def expire_old_text() -> None:
        await retention.expire_text(runtime)

    return service
