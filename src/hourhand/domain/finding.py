"""What a check of the install found."""

from typing import Literal

from hourhand.domain.values import Record


class Finding(Record):
    check: str
    status: Literal["ok", "warning", "problem"]
    """A problem keeps work from being done or heard of. A warning may come to."""
    detail: str
    remedy: str | None = None


def ok(check: str, detail: str) -> Finding:
    return Finding(check=check, status="ok", detail=detail)


def warning(check: str, detail: str, remedy: str) -> Finding:
    return Finding(check=check, status="warning", detail=detail, remedy=remedy)


def problem(check: str, detail: str, remedy: str) -> Finding:
    return Finding(check=check, status="problem", detail=detail, remedy=remedy)


class Checkup(Record):
    findings: list[Finding]
