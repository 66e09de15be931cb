"""Changing saved tasks, any number at once, inside the caller's transaction."""

from collections.abc import Sequence

from hourhand.domain.account import Actor
from hourhand.domain.task import FINISHED, State, Task, TaskSpec
from hourhand.errors import Conflict, Forbidden, Invalid
from hourhand.i18n import _
from hourhand.store import audit, chats, erasing, tasks, transitions
from hourhand.store.tasks import Prepared
from hourhand.store.transaction import Tx


def check_quota(tx: Tx, actor: Actor, more: int) -> None:
    most = actor.user.policy.max_active_tasks
    if more and not actor.user.admin and tasks.count_active(tx, actor.id) + more > most:
        raise Forbidden(
            _("Policy allows {count} active tasks each. Pause or delete one.", count=most)
        )


def rewrite(tx: Tx, actor: Actor, edits: Sequence[tuple[Task, Prepared]]) -> None:
    """A changed schedule applies from now on, and starts a finished task again."""
    retimed = [task for task, new in edits if _times(task) != _times(new.spec)]
    transitions.up_to_date(tx, retimed)
    transitions.drop_retries(
        tx, [task for task, new in edits if task.schedule != new.spec.schedule]
    )
    tasks.rewrite(tx, edits)
    newly_counted = [task for task, new in edits if _counts_afresh(task, new.spec)]
    tasks.change_all(tx, ("fired",), [(task, 0) for task in newly_counted])
    reloaded = tasks.load(tx, [task.id for task in retimed]).values()
    going = [task for task in reloaded if task.state not in (State.PAUSED, State.DISABLED)]
    revived = [task for task in going if task.state in FINISHED]
    for task in revived:
        _check_resumable(tx, task)
    check_quota(tx, actor, len(revived))
    transitions.activate(tx, going)
    audit.record_all(tx, actor, "task.update", [(task.id, new.spec.name) for task, new in edits])


def _counts_afresh(task: Task, spec: TaskSpec) -> bool:
    """A number of runs starts from when it is set, or from when a finished task is retimed."""
    restarted = task.state in FINISHED and spec.schedule != task.schedule
    return bool(spec.bounds.max_runs) and (restarted or not task.bounds.max_runs)


def _times(spec: TaskSpec) -> tuple[object, ...]:
    return spec.schedule, spec.bounds, spec.timezone


def pause(tx: Tx, actor: Actor, some: Sequence[Task]) -> None:
    transitions.pause(tx, some)
    _audit(tx, actor, "task.pause", some)


def resume(tx: Tx, actor: Actor, some: Sequence[Task]) -> None:
    """One that is active already keeps its due time."""
    resting = [task for task in some if task.state is not State.ACTIVE]
    for task in resting:
        _check_resumable(tx, task)
        if task.prompt and task.prompt.needs_upstream and not task.prompt.upstream:
            message = _("Choose an upstream task, or turn off the options that need one.")
            raise Invalid(message, field="action.upstream")
    check_quota(tx, actor, len(resting))
    tasks.change_all(tx, ("failure_streak",), [(task, 0) for task in resting])
    for task, state in zip(resting, transitions.activate(tx, resting), strict=True):
        if task.state in FINISHED and state in FINISHED:
            raise Conflict(_("It has no times left. Change its schedule, or run it now."))
    _audit(tx, actor, "task.resume", resting)


def _check_resumable(tx: Tx, task: Task) -> None:
    if task.unreadable:
        raise Conflict(task.unreadable)
    if task.prompt and task.prompt.chat_id:
        chat = chats.find(tx, task.owner_id, task.prompt.chat_id)
        if not chat or chat.archived:
            message = _("Choose a chat that is pinned and not archived.")
            raise Invalid(message, field="action.chat_id")


def delete(tx: Tx, actor: Actor, doomed: Sequence[Task], *, force: bool) -> None:
    ids = [task.id for task in doomed]
    dependants = tasks.dependants(tx, ids)
    if dependants and not force:
        names = ", ".join(task.name for task in dependants)
        raise Conflict(
            _("These tasks use its result: {names}. Force the deletion to go on.", names=names)
        )
    gone, stranded = set(ids), []
    for task in dependants:
        if prompt := task.prompt:
            tasks.set_upstream(tx, task, [one for one in prompt.upstream if one not in gone])
            if prompt.needs_upstream:
                stranded.append(task)
    transitions.disable(tx, stranded, _("An upstream task that it needs was deleted."))
    erasing.delete_tasks(tx, actor.id, ids)
    _audit(tx, actor, "task.delete", doomed)


def _audit(tx: Tx, actor: Actor, action: str, some: Sequence[Task]) -> None:
    audit.record_all(tx, actor, action, [(task.id, task.name) for task in some])
