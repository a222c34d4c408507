"""Events about reviewers' verdicts."""

from pydantic import Field

from tracejury.messaging.events import Event


class HumanVerdictGiven(Event):
    """What reviewers say of a trace's verdicts changed."""

    topic = "reviews"

    trace_id: str = Field(min_length=1, max_length=200)

    @property
    def key(self) -> str:
        return self.trace_id


class ExampleProposed(Event):
    """A judge's example waits to be replayed on the other reviewed turns."""

    topic = "examples"

    example_id: int

    @property
    def key(self) -> str:
        return str(self.example_id)
