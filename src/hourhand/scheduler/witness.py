"""Recording an agent's turn as it happens: its transcript, its spending and its approvals."""

import asyncio
from dataclasses import replace
from functools import partial

from hourhand.domain.action import Equipment
from hourhand.domain.budget import Amount, unpriced
from hourhand.domain.chat import YES, Ask, ChatSpec
from hourhand.domain.outcome import Estimate, Usage
from hourhand.domain.turn import OverBudget, Step
from hourhand.errors import Invalid
from hourhand.i18n import _
from hourhand.scheduler.chore import Signal
from hourhand.scheduler.journal import Journal
from hourhand.scheduler.live import Live
from hourhand.scheduler.preparation import Preparation
from hourhand.store import asks, chats, runs, spending
from hourhand.store.database import Database
from hourhand.store.transaction import Tx

WAIT_FOR_BUDGET = 0.25
RECHECK_APPROVAL = 5.0


class Recorder:
    """The chat is opened with the first request, so a skipped run leaves none behind."""

    def __init__(
        self, db: Database, journal: Journal, live: Live, prepared: Preparation, said: str
    ) -> None:
        self._db, self._journal, self._live, self._prepared = db, journal, live, prepared
        self._job, self._said = live.job, said
        self._chat_id: int | None = None
        self._total: Usage | None = None

    @property
    def began(self) -> bool:
        """Whether any request has been made."""
        return self._chat_id is not None

    def write(self, text: str) -> None:
        self._live.write(text)

    def step(self, step: Step) -> None:
        mask, job, chat_id = self._live.mask, self._job, self._chat_id
        text, arguments = mask(step.text), step.arguments and mask(step.arguments)
        details = {
            "tool": step.tool and mask(step.tool),
            "arguments": arguments,
            "failed": step.failed,
        }
        # What was streaming is now in the transcript, so live output starts afresh.
        self._live.discard_output()

        def record(tx: Tx) -> None:
            runs.drop_chunks(tx, [job.run_id])
            if chat_id:
                chats.say(tx, job.owner.id, chat_id, job.run_id, step.role, text, **details)

        self._journal.submit(record)

    async def reserve(self, model: str, estimate: Usage) -> None:
        if estimate.cost is None and any(p.budget.money_only for p in self._prepared.payer.purses):
            raise Invalid(unpriced(model))
        amount = Amount(estimate.tokens, estimate.cost or 0)
        while True:
            answer, self._chat_id = await self._journal.submit(partial(self._reserve, amount))
            if isinstance(answer, str):
                raise OverBudget(answer)
            if answer:
                return
            await asyncio.sleep(WAIT_FOR_BUDGET)

    def _reserve(self, amount: Amount, tx: Tx) -> tuple[bool | str, int | None]:
        job = self._job
        if not runs.is_running(tx, job.run_id):
            return False, self._chat_id
        answer = spending.reserve(tx, job.owner, self._prepared.payer, job.run_id, amount)
        return answer, self._chat_id or (self._begin(tx) if answer is True else None)

    def _begin(self, tx: Tx) -> int:
        job, occasion = self._job, self._prepared.occasion
        if occasion.chat:
            chat_id = occasion.chat.id
        else:
            using = occasion.equipment.model_dump(include=set(Equipment.model_fields))
            spec = ChatSpec(title=job.spec and job.spec.name, agent=occasion.agent.name, **using)
            task_id = job.task and job.task.id
            chat_id = chats.add(tx, job.owner, spec, occasion.agent.backend, task_id=task_id)
            runs.set_chat(tx, job.run_id, chat_id)
        if job.unattended:
            chats.say(tx, job.owner.id, chat_id, job.run_id, "user", self._live.mask(self._said))
        return chat_id

    async def spend(self, model: str, usage: Usage) -> None:
        job, payer = self._job, self._prepared.payer
        total = self._total = _sum(self._total, usage)
        if isinstance(usage, Estimate):
            self._live.warn(_("Not all tokens were reported, so their count is an estimate."))
        # Not awaited: the journal keeps order, so it lands before the next request is reserved.
        self._journal.submit(
            lambda tx: spending.spend(tx, job.owner, payer, job.run_id, model, usage, total)
        )

    async def approve(self, tool: str, detail: str) -> bool:
        job, signal = self._job, Signal("chats")
        if job.unattended:
            return False
        text = self._live.mask(f"{tool}\n{detail}")
        where = {"agent": self._prepared.occasion.agent.name, "chat_id": self._chat_id}
        with self._db.bus.listening(signal.hear):
            ask: Ask = await self._journal.submit(
                lambda tx: asks.add(tx, job.owner, "approval", text, run_id=job.run_id, **where)
            )
            while ask.state == "waiting":
                await signal.wait(RECHECK_APPROVAL)
                ask = await self._journal.submit(
                    partial(asks.get, owner_id=job.owner.id, ask_id=ask.id)
                )
        return ask.answer == YES


def _sum(total: Usage | None, more: Usage) -> Usage:
    """A request of unknown cost makes the total unknown, unless it used nothing."""
    if total is None or not total.tokens:
        return more if more.tokens else replace(more, cost=None)
    if not more.tokens:
        return total
    return Usage(
        total.input_tokens + more.input_tokens,
        total.output_tokens + more.output_tokens,
        total.cache_read_tokens + more.cache_read_tokens,
        None if total.cost is None or more.cost is None else total.cost + more.cost,
    )
