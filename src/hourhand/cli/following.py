"""Watching a run to its end."""

import sys
from contextlib import suppress

from hourhand.cli.common import connect
from hourhand.cli.conversation import Conversation
from hourhand.cli.output import end_line, hint, warn, write
from hourhand.cli.run_view import report
from hourhand.client.shapes import Run
from hourhand.errors import Conflict

NOTHING_TO_DO = ("gate", "settled", "idle")


def follow(run: Run, *, show: bool = True, own: bool = False) -> bool:
    """Show its output and how it ended; say if that was well. Ctrl-C cancels our `own` run."""
    try:
        ended = _stream(run) if show else connect().wait(run["id"])
    except KeyboardInterrupt:
        end_line()
        if own:
            with suppress(Conflict):  # It has just ended.
                connect().cancel_run(run["id"])
        else:
            hint(f"Run {run['id']} goes on. Stop it with `hourhand cancel {run['id']}`.")
        raise
    end_line()
    report(ended)
    return ended["status"] == "succeeded" or ended["reason"] in NOTHING_TO_DO


def _stream(run: Run) -> Run:
    if run["kind"] in ("script", "reminder"):
        return _stream_script(run)
    if sys.stdout.isatty() and not run["finished_at"]:
        return Conversation().follow(run["id"])
    # What an agent says between tool calls is not part of its result.
    ended = connect().wait(run["id"])
    write(ended["output"])
    return ended


def _stream_script(run: Run) -> Run:
    pieces = []
    for piece in connect().follow(run["id"]):
        run = piece["run"]
        if not run["finished_at"]:
            write(piece["text"])
            pieces.append(piece["text"])
    shown = "".join(pieces)
    if run["output"].startswith(shown):
        write(run["output"][len(shown) :])
    elif not shown.startswith(run["output"]):
        warn(f"The saved output differs from the live one. See `hourhand logs {run['id']}`.")
    return run
