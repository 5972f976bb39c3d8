"""A body, as the API shows it."""

import time
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from indwell.app.companion import Companion
from indwell.bodies.body import Body
from indwell.bodies.words import Phrasebook

Json = dict[str, Any]


def describer(companion: Companion) -> Callable[[Body], Json]:
    wardrobe, words = companion.wardrobe, Phrasebook(companion.language.code)

    def described(body: Body) -> Json:
        offered = list(body.actions.values()) if body.connected else []
        return body.entry.model_dump(exclude={"token_digest"}) | {
            "connected": body.connected,
            "moving": body.moving,
            "stopped": not wardrobe.bodies.permits.of(body.id),
            "has_token": bool(body.entry.token_digest),
            "takes_callers": body.takes_callers,
            "visiting": wardrobe.bodies.is_visitor(body),
            "presence": body.presence and asdict(body.presence) | {"stage": body.presence.stage(time.time())},
            "actions": [action.name for action in offered],
            "declarations": [
                {
                    "name": action.name,
                    "label": words.label(action),
                    "risk": action.risk,
                    "continuous": action.continuous,
                    "parameters": action.schema,
                }
                for action in offered
            ],
            "unknown": [record.item.id for record in wardrobe.mover.unreconciled(body)],
            "state": body.report(),
        }

    return described
