"""What an owner is told about a task's troubles."""

from collections.abc import Iterable
from contextlib import AbstractContextManager

from hourhand.domain.action import Script
from hourhand.domain.inbox import ItemKind
from hourhand.domain.outcome import Outcome, Reason, Status
from hourhand.domain.planning import Missed
from hourhand.domain.run import explain
from hourhand.domain.task import State, Task
from hourhand.i18n import _, ngettext, speaking
from hourhand.schedule.wallclock import format_local
from hourhand.schedule.zones import load_zone
from hourhand.store import accounts, tasks
from hourhand.store.mail import Mail, Notice
from hourhand.store.transaction import Tx

ERROR_CHARACTERS = 2000


def to_owner(tx: Tx, owner_id: int) -> AbstractContextManager[None]:
    """Word what follows in the owner's language."""
    return speaking(accounts.user(tx, owner_id).language)


def disable(tx: Tx, mail: Mail, task: Task, reason: str) -> None:
    tasks.change(tx, task, state=State.DISABLED, state_reason=reason, next_run_at=None)
    mail.notice(mail.about(task, None, "notice", _("{name} was disabled", name=task.name), reason))


def lost(tx: Tx, mail: Mail, task: Task, run_id: int, times: Missed, reason: Reason) -> None:
    zone = load_zone(task.timezone)
    with to_owner(tx, task.owner_id):
        text = ngettext(
            "The run due at {first} was skipped. {why}",
            "{count} runs, due from {first} to {last}, were skipped. {why}",
            times.times,
            first=format_local(times.first, zone),
            last=format_local(times.last, zone),
            why=explain(reason),
        )
        mail.notice(
            mail.about(task, run_id, "notice", _("{name} did not run", name=task.name), text)
        )


def failure(mail: Mail, task: Task, run_id: int, outcome: Outcome, *, retrying: bool) -> None:
    """It is in the inbox at once, but goes outside only when no retry may yet put it right."""
    assert outcome.reason
    if outcome.status is Status.INTERRUPTED:
        title = _("{name} was interrupted", name=task.name)
    else:
        title = _("{name} failed", name=task.name)
    text = _shortened(outcome.error or explain(outcome.reason))
    notice = mail.about(task, run_id, "failure", title, text)
    mail.incident(_causes(task, [outcome.reason])[0], notice, send=not retrying)


def retry_lapsed(mail: Mail, task: Task) -> None:
    """The retry was skipped or cancelled, so the failure that waited for it goes out after all."""
    for held in mail.open_incidents(task.owner_id, _causes(task, Reason)):
        if not held.alerted_at:
            mail.alert(
                held.id,
                mail.about(task, held.run_id, "failure", held.title, held.text),
                held._mapping["count"],
            )


def recovery(mail: Mail, task: Task, run_id: int, reasons: Iterable[Reason]) -> bool:
    """Failures for these reasons have stopped. Gives whether any incident stays open.

    One that keeps coming back stays open until the hour is over, so that it is not announced
    again and again, and the last word is never a false all-clear.
    """
    if not task.troubled:
        return False
    incidents = mail.open_incidents(task.owner_id, [*_causes(task, Reason), _monitor_cause(task)])
    over = set(_causes(task, reasons))
    mended = [one for one in incidents if one.cause in over and not mail.relapsed(one)]
    if mail.clear(mended):
        title = _("{name} recovered", name=task.name)
        mail.notice(mail.about(task, run_id, "recovery", title, _("It is succeeding again.")))
    return len(mended) < len(incidents)


def monitor(mail: Mail, task: Task, run_id: int, outcome: Outcome) -> bool:
    """Follow what a monitor printed. True while its incident is open."""
    cause = _monitor_cause(task)
    if is_monitor(task) and not outcome.quiet:
        mail.incident(cause, _result(task, run_id, "incident", task.name, outcome.output))
        return True
    if task.troubled and mail.clear(mail.open_incidents(task.owner_id, [cause])):
        title = _("{name} has cleared", name=task.name)
        mail.notice(_result(task, run_id, "recovery", title, _("The check is quiet again.")))
    return False


def _causes(task: Task, reasons: Iterable[Reason]) -> list[str]:
    return [f"{task.id}:{reason}" for reason in reasons]


def _monitor_cause(task: Task) -> str:
    return f"{task.id}:monitor"


def is_monitor(task: Task) -> bool:
    return isinstance(task.action, Script) and task.action.monitor


def _result(task: Task, run_id: int, kind: ItemKind, title: str, text: str) -> Notice:
    return Notice(task.owner_id, kind, title, text, task.channels, task.id, run_id)


def _shortened(error: str) -> str:
    half = ERROR_CHARACTERS // 2
    return error if len(error) <= ERROR_CHARACTERS else f"{error[:half]}\n…\n{error[-half:]}"
