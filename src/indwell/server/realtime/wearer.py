"""The body behind a session: one that the client speaks for, or the robot whose motion tools it declares."""

import json
import time
from collections import OrderedDict
from collections.abc import Callable
from typing import Any

from indwell.app.wardrobe import Wardrobe
from indwell.audio import Samples
from indwell.bodies.body import Body
from indwell.bodies.presence import Presence
from indwell.bodies.reachy import app_tools
from indwell.bodies.reachy.app import ReachyApp
from indwell.conversation.call import Call
from indwell.conversation.history import ToolUse
from indwell.conversation.toolbelt import CAMERA, Toolbelt
from indwell.errors import BadInput
from indwell.server.realtime import requests

MAX_AWAITED_CALLS = 64


class Wearer:
    def __init__(self, wardrobe: Wardrobe, profile: str, body: Body | None, address: str, call: Call) -> None:
        self.is_reachy = False
        self._motion_forbidden = False
        """By the response that is being made."""
        self._wardrobe = wardrobe
        self._profile = profile
        self._call = call
        self._body = body
        self._visitor: Body | None = None
        self._presence = Presence(address)
        self._awaited: OrderedDict[str, tuple[ToolUse, Callable[[str], None]]] = OrderedDict()
        self._still_is_next = False
        if body:
            call.door.body = call.door.name = body.id
            body.attend(self._presence)

    def close(self) -> None:
        self._unlink()
        if self._body and self._body.presence is self._presence:
            self._body.attend(None)

    def hear(self, samples: Samples) -> None:
        self._presence.hear(samples)

    def understood(self) -> None:
        self._presence.heard_at = time.time()

    async def declare(self, session: requests.Session) -> None:
        tools = [] if session.tool_choice == "none" else session.tools or []
        schemas = {tool.name: tool.parameters or {} for tool in tools}
        self.is_reachy = _has_motion(tools)
        if not self.is_reachy and (self._visitor or not self._robot):
            return self._unlink()
        if not self._robot:
            self._visitor = await self._wardrobe.visit("reachy-app", "Reachy", self._profile)
            self._visitor.attend(self._presence)
            self._call.door.body = self._visitor.id
        assert self._robot
        self._robot.link(self, schemas)
        return await self._wardrobe.learn_words()

    def toolbelt(self, tools: list[requests.Tool], choice: requests.ToolChoice | None) -> Toolbelt:
        """What a model may call. A tool that moves the robot is reached only by the words-to-motion rules."""
        if choice == "none":
            return Toolbelt()
        stock = _has_motion(tools)
        offered = [tool for tool in tools if tool.name != CAMERA and (not stock or app_tools.is_for_model(tool.name))]
        if isinstance(choice, requests.NamedTool):
            offered = [tool for tool in offered if tool.name == choice.name]
            if not offered:
                message = f"'{choice.name}' is not declared, or is a tool that only the user's words can call."
                raise BadInput(message, code="tool_choice_not_supported")
        required = bool(offered) and choice not in (None, "auto")
        return Toolbelt(tuple(tool.for_model for tool in offered), required, CAMERA in (tool.name for tool in tools))

    def restrict(self, tools: list[requests.Tool] | None, choice: requests.ToolChoice | None) -> None:
        """To one response's own tools and choice."""
        left_out = tools is not None and not _has_motion(tools)
        self._motion_forbidden = left_out or choice == "none"

    def awaited(self, call_id: str) -> ToolUse | None:
        """The body's own calls outlast the history, which can be started afresh while one is under way."""
        return self._awaited[call_id][0] if call_id in self._awaited else None

    def take_output(self, use: ToolUse, output: str) -> None:
        if use.name == CAMERA and self.is_reachy and self._call.listener.hears_words:
            # The app sends its picture as soon as the user cuts in, and would have it described over them.
            use.for_body = True
        self._still_is_next = use.for_body and use.name == CAMERA and '"error"' not in output
        if awaited := self._awaited.pop(use.id, None):
            awaited[1](output)

    def take_still(self, jpeg: bytes) -> bool:
        """Whether it is a photo that only the body wants, or nobody, and so no part of the conversation."""
        wanted, self._still_is_next = self._still_is_next, False
        if wanted and self._robot:
            self._robot.take_still(jpeg)
        return wanted

    def use(self, tool: str, arguments: dict[str, Any], on_output: Callable[[str], None]) -> str:
        use = ToolUse(tool, json.dumps(arguments), for_body=True)
        self._awaited[use.id] = use, on_output
        if len(self._awaited) > MAX_AWAITED_CALLS:
            self._awaited.popitem(last=False)
        self._call.use_tool(use)
        return use.id

    @property
    def withdrawn(self) -> bool:
        return self._call.withdrawn or (self._motion_forbidden and self._call.replying)

    @property
    def conversing(self) -> bool:
        return self._call.conversing and not self._motion_forbidden

    @property
    def _robot(self) -> ReachyApp | None:
        return next((body for body in (self._body, self._visitor) if isinstance(body, ReachyApp)), None)

    def _unlink(self) -> None:
        if self._robot:
            self._robot.unlink(self)
        if self._visitor:
            self._wardrobe.bodies.leave(self._visitor)
            self._visitor, self._call.door.body = None, self._body.id if self._body else None


def _has_motion(tools: list[requests.Tool]) -> bool:
    return app_tools.are_declared(tool.name for tool in tools)
