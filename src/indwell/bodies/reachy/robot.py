"""A Reachy Mini as a body, over its daemon's own API."""

from indwell.bodies.body import Body, Command
from indwell.bodies.reachy.repertoire import ACTIONS
from indwell.outcomes import Outcome


class Reachy(Body):
    class Options(Body.Options):
        url: str = "http://127.0.0.1:8000"

    actions = ACTIONS
    takes_callers = True

    async def perform(self, command: Command) -> Outcome:
        raise NotImplementedError

    def stop(self) -> None:
        raise NotImplementedError
