"""Every fault Indwell reports. A message says what failed and what to do about it."""


class IndwellError(Exception):
    """`code` names the fault for programs."""

    code = "indwell_error"

    def __init__(self, message: str, *, code: str | None = None) -> None:
        super().__init__(message)
        self.code = code or self.code


class BadInput(IndwellError):
    """A file, setting or request that its author has to correct."""

    code = "invalid_request"


class Unavailable(IndwellError):
    """Something Indwell needs is missing, busy or not ready."""

    code = "unavailable"


class ModelFailed(Unavailable):
    """A model could not be loaded, broke off or missed its deadline."""

    code = "model_failed"
