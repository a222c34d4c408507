"""Events about digests."""

from pydantic import Field

from tracejury.messaging.events import Event


class DigestIssued(Event):
    """A day's digest is stored and waits to go out.

    Its topic is not `digests`, where listeners get the digests themselves and none of our retries.
    """

    topic = "deliveries"

    experiment_id: str = Field(min_length=1, max_length=200)

    @property
    def key(self) -> str:
        # One key for both editions, so that a partial digest can never arrive after the final one.
        return f"{self.experiment_id}/{self.day}"
