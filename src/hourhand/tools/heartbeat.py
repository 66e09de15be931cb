"""The tools with which an agent minds its own affairs."""

import asyncio
from collections.abc import Callable
from typing import Any

from hourhand.domain.backend import Grant
from hourhand.domain.check import MOST_LISTED, check
from hourhand.domain.heartbeat import Settling
from hourhand.domain.job import Occasion
from hourhand.domain.task import Role, Task
from hourhand.domain.tool import Arguments, Tool
from hourhand.domain.values import Input, Line, Several, Text
from hourhand.domain.watch import BeatOccasion
from hourhand.schedule.wallclock import format_local
from hourhand.schedule.zones import load_zone
from hourhand.service.initiative import MOST_DEPTH, Initiative, acting
from hourhand.service.service import Service

_SCHEDULING = {"follow_up", "delegate"}


class Nothing(Input):
    pass


class FollowUp(Input):
    at: Line
    """Such as 15:10, 45m or tomorrow 9am."""
    prompt: Text
    """What to do then. Include all that you will need to know."""
    name: Line | None = None


class Delegation(Input):
    prompt: Text
    """The whole job: the child sees nothing of this chat."""
    name: Line | None = None
    tools: Several[Grant] | None = None
    """By default the same as yours."""


class Question(Input):
    text: Text


def heartbeat_tools(service: Service, occasion: Occasion) -> list[Tool[Any]]:
    mind = _Mind(service, occasion)
    tools = (
        _tool("heartbeat_check", "List all that is open for you.", Nothing, mind.check, "{}"),
        _tool(
            "heartbeat_settle",
            "Declare that nothing needs you for now. Beats are skipped until something changes, "
            "`next` arrives or 6 hours pass.",
            Settling,
            mind.settle,
            '{"next": "15:00", "note": "Waiting for the quote."}',
        ),
        _tool(
            "follow_up",
            "Have yourself prompted once, in this chat, at a later time: for your own promises.",
            FollowUp,
            mind.follow_up,
            '{"at": "15:10", "prompt": "Tell the owner whether the deploy finished."}',
        ),
        _tool(
            "delegate",
            "Start a child task now. Its result comes to your standing chat; do not wait for it.",
            Delegation,
            mind.delegate,
            '{"name": "Compare quotes", "prompt": "Compare these three quotes: …"}',
        ),
        _tool(
            "ask_owner",
            "Put a question to your owner. The answer arrives later as a message; do not wait.",
            Question,
            mind.ask,
            '{"text": "May I send the draft to the client?"}',
        ),
    )
    offered = _offered(occasion) - (set() if occasion.agent.scheduling else _SCHEDULING)
    return [tool for tool in tools if tool.name in offered]


def _offered(occasion: Occasion) -> set[str]:
    job, chat = occasion.job, occasion.chat
    if job.task and job.role is Role.CHILD:
        return {"delegate"} if job.task.depth < MOST_DEPTH else set()
    if not (chat and chat.standing):
        return set()
    # A follow-up that could make another would be a recurring task.
    minding = {"heartbeat_check", "ask_owner"}
    if job.role is Role.HEARTBEAT or not job.unattended:
        return minding | _SCHEDULING | {"heartbeat_settle"}
    return minding if job.role is Role.FOLLOW_UP else set()


def _tool(
    name: str,
    description: str,
    arguments: type[Arguments],
    work: Callable[[Arguments], str],
    example: str,
) -> Tool[Arguments]:
    async def handler(given: Arguments) -> str:
        return await asyncio.to_thread(work, given)

    return Tool(name, description, arguments, handler, example, read_only=arguments is Nothing)


class _Mind:
    def __init__(self, service: Service, occasion: Occasion) -> None:
        self._agents, self._initiative = service.agents, Initiative(service.install)
        self._occasion, self._actor = occasion, acting(occasion)
        self._watch = occasion.watch if isinstance(occasion, BeatOccasion) else None

    def check(self, given: Nothing) -> str:
        agent, look, zone = self._agents.look(self._actor, self._occasion.agent.name)
        text = check(agent.name, look, zone).text
        if not self._watch:
            return text
        unseen = self._watch.unseen(look)
        self._watch.showed(look, text)
        return f"{text}\n\n{_changed(unseen)}" if unseen else text

    def settle(self, given: Settling) -> str:
        if not (watch := self._watch):
            return "Not settled: that counts only in a beat, and the next one will go out."
        agent, look, zone = self._agents.look(self._actor, self._occasion.agent.name)
        text = check(agent.name, look, zone).text
        unseen, news = watch.unseen(look), watch.new_lines(text)
        if unseen:
            watch.showed(look, text)
            return f"Not settled. {_changed(unseen)} Deal with that, then settle again.\n\n{text}"
        self._agents.declare(self._actor, agent, look, zone, given)
        # Someone may have edited a file just before the agent did.
        also = "\n".join([" New in the check; deal with any that is not your own doing:", *news])
        return f"Settled.{also if news else ''}"

    def follow_up(self, given: FollowUp) -> str:
        name = given.name or _title(given.prompt)
        task = self._made(self._initiative.follow_up(self._occasion, name, given.at, given.prompt))
        assert task.next_run_at
        time = format_local(task.next_run_at, load_zone(task.timezone))
        return f"Follow-up {task.id} is set for {time} ({task.timezone})."

    def delegate(self, given: Delegation) -> str:
        name = given.name or _title(given.prompt)
        task = self._made(
            self._initiative.delegate(self._occasion, name, given.prompt, given.tools)
        )
        assert task.prompt
        tools = ", ".join(task.prompt.tools) or "none"
        return f"Child task {task.id} has started. Its tools: {tools}."

    def ask(self, given: Question) -> str:
        ask_id, new = self._initiative.ask(self._occasion, given.text)
        if self._watch:
            self._watch.made_ask(ask_id)
        return f"Ask {ask_id} is with the owner." if new else f"Ask {ask_id} is waiting already."

    def _made(self, task: Task) -> Task:
        if self._watch:
            self._watch.made_task(task)
        return task


def _changed(names: list[str]) -> str:
    more = f" and {len(names) - MOST_LISTED:,} more" if len(names) > MOST_LISTED else ""
    return f"Changed since your last check: {', '.join(names[:MOST_LISTED])}{more}."


def _title(prompt: str) -> str:
    words = "".join(c if c.isprintable() else " " for c in prompt[:200]).split()
    return " ".join(words)[:60] or "Task"
