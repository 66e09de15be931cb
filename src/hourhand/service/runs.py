"""Starting runs by hand, watching them, and stopping them."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from hourhand.domain.account import Actor
from hourhand.domain.job import Request
from hourhand.domain.outcome import Status
from hourhand.domain.planning import Timing
from hourhand.domain.run import Delivery, Output, Run, RunFilter, Trigger
from hourhand.domain.task import State, Task, TaskSpec
from hourhand.domain.values import Page
from hourhand.errors import Conflict, NotFound, Throttled, TooLarge
from hourhand.i18n import _
from hourhand.service.part import Part
from hourhand.service.tasks import Tasks
from hourhand.service.vetting import Vetting
from hourhand.store import accounts, audit, finish, outbox, queue, runs, switches, tables, tasks
from hourhand.store.transaction import Tx
from hourhand.store.vault import digest, new_secret

MOST_WAITING = 100
TRIGGERS_A_MINUTE = 10
MOST_TRIGGER_BYTES = 64 * 1024


class Runs(Part):
    def get(self, actor: Actor, run_id: int) -> Run:
        with self._reading(actor) as tx:
            return runs.get(tx, actor.id, run_id)

    def page(self, actor: Actor, wanted: RunFilter) -> Page[Run]:
        with self._reading(actor) as tx:
            if wanted.task_id and tasks.owner_of(tx, wanted.task_id) != actor.id:
                raise NotFound(_("There is no such task."))
            return runs.listed(tx, actor.id, wanted)

    def output(self, actor: Actor, run_id: int, cursor: int = 0) -> Output:
        """Live output, while it runs. Once it has ended the whole is on the run."""
        with self._reading(actor) as tx:
            run = runs.get(tx, actor.id, run_id)
            text, cursor = runs.chunks_after(tx, run_id, cursor)
            return Output(text=text, cursor=cursor, run=run)

    def run_now(self, actor: Actor, task_id: int) -> Run:
        with self._writing(actor) as tx:
            task = tasks.get(tx, actor.id, task_id)
            audit.record(tx, actor, "task.run", task.id, task.name)
            return runs.get(tx, actor.id, queue.request(tx, task, Trigger.MANUAL))

    def test_draft(self, actor: Actor, draft: TaskSpec, *, deliver: bool = False) -> Run:
        with self._writing(actor) as tx:
            return self._test(tx, actor, draft, None, deliver)

    def test(
        self, actor: Actor, task_id: int, changes: Mapping[str, Any], *, deliver: bool = False
    ) -> Run:
        """A saved task, with any edits that have not been saved."""
        with self._writing(actor) as tx:
            task = tasks.get(tx, actor.id, task_id)
            return self._test(
                tx, actor, Tasks(self.install).edited(tx, task, changes), task, deliver
            )

    def _test(
        self, tx: Tx, actor: Actor, draft: TaskSpec, saved: Task | None, deliver: bool
    ) -> Run:
        check_room(tx, actor, Trigger.TEST)
        prepared, __ = Vetting(self._catalogue(tx, actor), actor).vet(draft, saved)
        spec = prepared.spec
        run_id = queue.add(
            tx,
            actor.user,
            spec.action.kind,
            Trigger.TEST,
            task_id=saved and saved.id,
            chat_id=spec.prompt and spec.prompt.chat_id,
            node=prepared.node,
            request=Request(draft=spec, deliver=deliver).model_dump_json(),
        )
        audit.record(tx, actor, "task.test", saved.id if saved else None, spec.name)
        return runs.get(tx, actor.id, run_id)

    def cancel(self, actor: Actor, run_id: int) -> Run:
        """A running run ends a moment later, once its work has stopped."""
        with self._writing(actor) as tx:
            run = runs.get(tx, actor.id, run_id)
            if run.status.final and run.status is not Status.CANCELLED:
                raise Conflict(_("The run has already ended."))
            finish.stop(tx, tables.runs.c.id == run_id)
            audit.record(tx, actor, "run.cancel", run.id, run.task_name or "")
            return runs.get(tx, actor.id, run_id)

    def resend(self, actor: Actor, delivery_id: int) -> Delivery:
        with self._writing(actor) as tx:
            return outbox.resend(tx, actor.id, outbox.get(tx, actor.id, delivery_id))

    def rotate_trigger(self, actor: Actor, task_id: int) -> str:
        """A new secret for the task's trigger URL. The old one stops working."""
        secret = new_secret("hht")
        self._set_trigger(actor, task_id, digest(secret))
        return secret

    def remove_trigger(self, actor: Actor, task_id: int) -> None:
        self._set_trigger(actor, task_id, None)

    def _set_trigger(self, actor: Actor, task_id: int, hashed: str | None) -> None:
        with self._writing(actor) as tx:
            task = tasks.get(tx, actor.id, task_id)
            tasks.change(tx, task, trigger_digest=hashed)
            audit.record(tx, actor, "task.trigger", task.id, task.name)

    def trigger(self, secret: str, body: bytes) -> Run:
        """Whoever has the secret may start the task, and learns nothing else."""
        if len(body) > MOST_TRIGGER_BYTES:
            raise TooLarge(_("A trigger's body can be at most 64 KiB."))
        with self.install.db.read() as tx:
            self._triggered(tx, secret)
        with self.install.db.write() as tx:
            task = self._triggered(tx, secret)
            owner = Actor(accounts.user(tx, task.owner_id), "trigger")
            audit.record(tx, owner, "task.run", task.id, task.name)
            text = body.decode(errors="replace").replace("\0", "\ufffd")
            run = runs.get(tx, task.owner_id, queue.request(tx, task, Trigger.URL, text))
        if run.status is Status.SKIPPED:
            # The skip is on record, but the sender must not think that its body was taken.
            raise Throttled(_("The task is still busy with its previous run. Try again later."))
        return run

    def _triggered(self, tx: Tx, secret: str) -> Task:
        if not (found := tasks.where(tx, trigger_digest=digest(secret))):
            raise NotFound(_("There is no such trigger."))
        task = found[0]
        if task.state is not State.ACTIVE or not switches.scheduling_on(tx):
            raise Conflict(_("The task is not active, or scheduling is off."))
        if closed := Timing.of(task).why_closed(tx.now):
            raise Conflict(closed)
        since = tx.now - timedelta(minutes=1)
        if (
            queue.requested_since(tx, task.id, Trigger.URL, since, TRIGGERS_A_MINUTE)
            >= TRIGGERS_A_MINUTE
        ):
            raise Throttled(
                _("A task can be triggered {count} times a minute.", count=TRIGGERS_A_MINUTE)
            )
        return task


def check_room(tx: Tx, actor: Actor, trigger: Trigger) -> None:
    if queue.count_queued(tx, actor.id, trigger) >= MOST_WAITING:
        raise Throttled(
            _("{count} are waiting already. Let some finish first.", count=MOST_WAITING)
        )
