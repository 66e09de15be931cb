"""Upstreams among tasks that are saved together, and so have no ids when they are checked."""

from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Any, TypeVar

from hourhand.domain.task import TaskSpec

Spec = TypeVar("Spec", bound=TaskSpec)

PATIENCE = "60s"
"""For a write of thousands of tasks, which has work to do between its statements."""


def with_action(spec: Spec, **changes: Any) -> Spec:
    return spec.model_copy(update={"action": spec.action.model_copy(update=changes)})


def cycle_in(upstreams: Mapping[str, Sequence[str]]) -> list[str]:
    """The keys around a cycle, each an upstream of the next, if there is one."""
    try:
        TopologicalSorter(upstreams).prepare()
    except CycleError as error:
        return list(error.args[1])
    return []
