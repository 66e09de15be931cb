"""Fitting an imported job to what this install has, and saying what that changes."""

from collections.abc import Callable
from datetime import timedelta
from functools import cache
from typing import Any

from hourhand.domain.account import Actor
from hourhand.domain.resource import INBOX
from hourhand.domain.task import MAIN_AGENT, NewTask
from hourhand.domain.values import Paging, parse
from hourhand.errors import Forbidden, Invalid
from hourhand.i18n import _
from hourhand.importers.draft import NO_LIMIT, Draft, one_line
from hourhand.schedule.duration import format_duration
from hourhand.store import agents, resources
from hourhand.store.catalogue import Catalogue

_VAGUE_ROUTES = ("last", "origin", "all")


def _usable(find: Callable[..., object]) -> Callable[..., bool]:
    @cache
    def usable(*names: str) -> bool:
        try:
            find(*names)
        except (Invalid, Forbidden):
            return False
        return True

    return usable


class Fitting:
    def __init__(self, catalogue: Catalogue, actor: Actor) -> None:
        self._tx, self._user, self._grantable = catalogue.tx, actor.user, catalogue.grantable()
        self._has_model, self._has_skill = _usable(catalogue.model), _usable(catalogue.skill)
        self._has_channel = _usable(catalogue.channel)
        projects = resources.listed(self._tx, self._user, "project", Paging(limit=1000)).items
        self._projects = {one.model_dump()["path"].rstrip("/"): one.name for one in projects}

    def task(self, draft: Draft) -> NewTask:
        fields = {"key": draft.key, "name": draft.name, "paused": True, **draft.task}
        fields["agent"] = self._agent(draft)
        fields["timeout"] = self._timeout(draft)
        fields.setdefault("channels", self._channels(draft, draft.routes))
        fields["failure_channels"] = self._channels(draft, draft.failure_routes) or None
        action = draft.action
        if action["kind"] == "agent":
            action = action | self._models(draft) | self._equipment(draft, fields["agent"])
        return parse(NewTask, fields | {"action": action})

    def _agent(self, draft: Draft) -> str:
        name = one_line(draft.task.get("agent", MAIN_AGENT), 100)
        if agents.find(self._tx, self._user.id, name):
            return name
        draft.notes.append(_("There is no agent named {name}, so it belongs to main.", name=name))
        return MAIN_AGENT

    def _timeout(self, draft: Draft) -> timedelta | None:
        wanted: timedelta | None = draft.task.get("timeout")
        longest = self._user.policy.max_timeout
        if wanted is None or wanted <= longest:
            return wanted
        if wanted != NO_LIMIT or not draft.key.startswith("crontab:"):
            time = format_duration(longest)
            draft.notes.append(_("Its timeout is cut to {time}, as policy requires.", time=time))
        return longest

    def _channels(self, draft: Draft, routes: list[str]) -> list[str]:
        """A job's address is never carried, so the most that can be matched is a channel's name."""
        channels = []
        for kind in dict.fromkeys(routes):
            if kind in _VAGUE_ROUTES:
                note = _("Its route “{kind}” names no one place, so the inbox is used.", kind=kind)
                kind = INBOX
            elif self._has_channel(kind):
                note = _("Your channel {kind} is used in place of its own address.", kind=kind)
            else:
                note = _("You have no channel named {kind}, so the inbox is used.", kind=kind)
                kind = INBOX
            channels.append(kind)
            draft.notes.append(note)
        return channels

    def _models(self, draft: Draft) -> dict[str, Any]:
        model = one_line(draft.action.get("model") or "", 200)
        if model and not self._has_model(model):
            note = _("The model {name} is not set up here, so the default is used.", name=model)
            draft.notes.append(note)
            model = ""
        fallbacks = self._kept(
            draft,
            "fallbacks",
            self._has_model,
            lambda names: _("These fallback models are not set up here: {names}.", names=names),
        )
        return {"model": model or None, "fallbacks": fallbacks}

    def _equipment(self, draft: Draft, agent: str) -> dict[str, Any]:
        tools = self._kept(
            draft,
            "tools",
            self._grantable.__contains__,
            lambda names: _("Policy does not allow these tools: {names}.", names=names),
        )
        skills = self._kept(
            draft,
            "skills",
            lambda name: "/" not in name and len(name) <= 60 and self._has_skill(agent, name),
            lambda names: _("These skills are not installed here: {names}.", names=names),
        )
        project = self._projects.get(draft.folder.rstrip("/")) if draft.folder else None
        if draft.folder and not project:
            draft.notes.append(
                _(
                    "It worked in {folder}, and now has a folder of its own. "
                    "Add that one with `hourhand project add`, then choose it.",
                    folder=draft.folder,
                )
            )
        return {"tools": tools, "skills": skills, "project": project}

    def _kept(
        self, draft: Draft, field: str, usable: Callable[[str], bool], note: Callable[[str], str]
    ) -> list[str]:
        if len(given := draft.action.get(field, ())) > 50:
            raise Invalid(_("At most {limit} items are allowed.", limit=50), field=field)
        names = [one_line(name, 200) for name in given]
        if lost := [name for name in names if not usable(name)]:
            draft.notes.append(note(", ".join(lost)))
        return [name for name in names if name not in lost]
