"""Refusals that a person can act on. Each face shows them in its own way."""


class HourhandError(Exception):
    """Says what is wrong and, where one is at fault, which field."""

    status = 500

    def __init__(self, message: str, *, field: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.field = field

    def __str__(self) -> str:
        return f"{self.field}: {self.message}" if self.field else self.message


class Unauthorized(HourhandError):
    status = 401


class Forbidden(HourhandError):
    status = 403


class NotFound(HourhandError):
    status = 404


class Conflict(HourhandError):
    status = 409


class TooLarge(HourhandError):
    status = 413


class Invalid(HourhandError, ValueError):
    """Also a ValueError, so that pydantic adds the path when a validator raises it."""

    status = 422


class Throttled(HourhandError):
    status = 429


class Unavailable(HourhandError):
    status = 503
