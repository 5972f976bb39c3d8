"""The wake word."""

from fastapi import APIRouter

from indwell.app.companion import Companion


def routes(companion: Companion) -> APIRouter:
    return APIRouter()
