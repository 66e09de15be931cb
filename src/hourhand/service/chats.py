"""Chats, and talking in them."""

import shutil
from collections.abc import Mapping
from typing import Any

from hourhand.domain.account import Actor
from hourhand.domain.action import Equipment
from hourhand.domain.chat import Chat, ChatFilter, ChatMessage, ChatSpec
from hourhand.domain.job import Request
from hourhand.domain.run import Run, Trigger
from hourhand.domain.values import Page, Paging, merged, parse
from hourhand.errors import Conflict, Invalid
from hourhand.i18n import _
from hourhand.service.part import Part
from hourhand.service.rights import check_equipment, chosen_agent
from hourhand.service.runs import check_room
from hourhand.store import chats, finish, queue, runs, tables, tasks, transitions
from hourhand.store.transaction import Tx

TITLE_CHARACTERS = 60


class Chats(Part):
    def get(self, actor: Actor, chat_id: int) -> Chat:
        with self._reading(actor) as tx:
            return chats.get(tx, actor.id, chat_id)

    def page(self, actor: Actor, wanted: ChatFilter) -> Page[Chat]:
        with self._reading(actor) as tx:
            return chats.listed(tx, actor.id, wanted)

    def create(self, actor: Actor, spec: ChatSpec) -> Chat:
        with self._writing(actor) as tx:
            agent = chosen_agent(tx, actor, spec.agent)
            check_equipment(self._catalogue(tx, actor), actor, agent.name, agent.backend, spec)
            return chats.get(tx, actor.id, chats.add(tx, actor.user, spec, agent.backend))

    def update(self, actor: Actor, chat_id: int, changes: Mapping[str, Any]) -> Chat:
        with self._writing(actor) as tx:
            chat = chats.get(tx, actor.id, chat_id)
            saved = chat.model_dump(mode="json", include=set(ChatSpec.model_fields))
            spec = parse(ChatSpec, merged(saved, changes))
            if spec.agent != chat.agent:
                raise Invalid(_("A chat stays with its agent. Start a new chat."), field="agent")
            if changes.keys() & Equipment.model_fields.keys():
                check_equipment(self._catalogue(tx, actor), actor, chat.agent, chat.backend, spec)
            chats.change(tx, actor.id, chat.id, **chats.columns(spec))
            if spec.archived and not chat.archived:
                _close(tx, chat, _("Its chat was archived."))
            if spec.archived != chat.archived:
                chats.hide_runs(tx, chat, spec.archived)
            return chats.get(tx, actor.id, chat_id)

    def delete(self, actor: Actor, chat_id: int) -> None:
        with self._writing(actor) as tx:
            chat = chats.get(tx, actor.id, chat_id)
            _close(tx, chat, _("Its chat was deleted."))
            chats.hide_runs(tx, chat, hidden=False)
            chats.delete(tx, [chat.id])
            tx.announce("chats", actor.id, chat.id)
        shutil.rmtree(self.install.folder.chat(chat_id), ignore_errors=True)

    def messages(self, actor: Actor, chat_id: int, wanted: Paging) -> Page[ChatMessage]:
        with self._reading(actor) as tx:
            return chats.transcript(tx, chats.get(tx, actor.id, chat_id).id, wanted)

    def turns(self, actor: Actor, chat_id: int) -> list[Run]:
        """The one in progress, and those queued behind it."""
        with self._reading(actor) as tx:
            return runs.unfinished_in(tx, chats.get(tx, actor.id, chat_id).id)

    def send(self, actor: Actor, chat_id: int, text: str) -> ChatMessage:
        """The message's `run_id` is the turn that will answer it."""
        with self._writing(actor) as tx:
            return self.send_in(tx, actor, chats.get(tx, actor.id, chat_id), text)

    def send_in(self, tx: Tx, actor: Actor, chat: Chat, text: str) -> ChatMessage:
        if chat.archived:
            raise Conflict(_("The chat is archived. Restore it to talk in it."))
        check_room(tx, actor, Trigger.MESSAGE)
        run_id = queue.add(
            tx,
            actor.user,
            "message",
            Trigger.MESSAGE,
            chat_id=chat.id,
            node=self._catalogue(tx, actor).node(chat.backend, chat.project),
            request=Request(text=text).model_dump_json(),
        )
        words = "".join(c if c.isprintable() else " " for c in text[: 4 * TITLE_CHARACTERS]).split()
        title = chat.title or " ".join(words)[:TITLE_CHARACTERS].strip() or None
        chats.change(
            tx, actor.id, chat.id, title=title, talked_in=True, unread=False, updated_at=tx.now
        )
        return chats.message(tx, chats.say(tx, actor.id, chat.id, run_id, "user", text))


def _close(tx: Tx, chat: Chat, reason: str) -> None:
    transitions.disable(tx, tasks.where(tx, chat_id=chat.id), reason)
    finish.stop(tx, tables.runs.c.chat_id == chat.id)
