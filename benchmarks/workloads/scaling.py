"""Each route, page, tool and command on a large install, beside itself on a hundredth of that."""

from collections.abc import Iterator
from dataclasses import replace

from benchmarks.calls import commands, pages, rest, tools, writes
from benchmarks.figure import Figure
from benchmarks.history import with_history
from benchmarks.timing import in_turn_ms

ONCE = True
USUAL_TASKS = 1000
RUNS_PER_TASK = 10
# Each with how often to time it. Those that change things come last.
FACES = (
    ("GET", rest, 5),
    ("page", pages, 5),
    ("command", commands, 1),
    ("MCP tool", tools, 5),
    ("write", writes, 5),
)


def measure(quick: bool) -> Iterator[Figure]:
    tasks = 10_000 if quick else 100_000
    with (
        with_history(USUAL_TASKS, USUAL_TASKS * RUNS_PER_TASK) as usual,
        with_history(tasks, tasks * RUNS_PER_TASK) as large,
    ):
        usual.server.open()
        large.server.open()
        for kind, face, times in FACES:
            on_usual = face.calls(usual)
            figures = [
                _figure(label, *in_turn_ms(times, call, on_usual[label]))
                for label, call in face.calls(large).items()
            ]
            yield from figures
            worst = max(figures, key=lambda figure: figure.ratio or 0)
            label = f"Worst {kind} of {len(figures)} at {tasks:,} tasks: `{worst.label}`"
            yield replace(worst, label=label, detail=False)


def _figure(label: str, large: float, usual: float) -> Figure:
    return Figure(label, large, "ms", f"{USUAL_TASKS:,} tasks", usual, at_most=2, detail=True)
