"""A microphone, a loudspeaker and perhaps a camera, somewhere else in the house."""

from indwell.bodies.body import Body, Command
from indwell.bodies.presence import Presence
from indwell.outcomes import Outcome


class Satellite(Body):
    actions = {}  # noqa: RUF012  (it never changes)
    takes_callers = True

    def attend(self, presence: Presence | None) -> None:
        self.presence, self.connected = presence, presence is not None
        self.changed()

    async def perform(self, command: Command) -> Outcome:
        return Outcome("rejected", "not_offered")

    def stop(self) -> None:
        """Nothing moves, and its speech is the conversation's to hush."""
