"""The stock conversation app as a body: its motion tools are the wire."""

from indwell.bodies.body import Body, Command
from indwell.bodies.reachy.repertoire import ACTIONS
from indwell.outcomes import Outcome


class ReachyApp(Body):
    actions = ACTIONS
    takes_callers = True

    async def perform(self, command: Command) -> Outcome:
        raise NotImplementedError

    def stop(self) -> None:
        raise NotImplementedError
