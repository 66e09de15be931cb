"""Answering what agents have asked."""

from hourhand.domain.account import Actor
from hourhand.domain.chat import NO, YES, Ask, AskFilter
from hourhand.domain.values import Page
from hourhand.errors import Conflict, Invalid
from hourhand.i18n import _
from hourhand.service.chats import Chats
from hourhand.service.part import Part
from hourhand.service.proposals import Proposals
from hourhand.store import asks, chats
from hourhand.store.transaction import Tx

QUOTED_CHARACTERS = 300


class Asks(Part):
    def page(self, actor: Actor, wanted: AskFilter) -> Page[Ask]:
        with self._reading(actor) as tx:
            return asks.listed(tx, actor.id, wanted)

    def answer(self, actor: Actor, ask_id: int, text: str) -> Ask:
        """A question takes any text, which arrives as a message. The others take yes or no."""
        with self._writing(actor) as tx:
            ask = _waiting(tx, actor, ask_id)
            if ask.kind != "question":
                if (text := text.strip().lower()) not in (YES, NO):
                    raise Invalid(_("Answer yes or no."), field="text")
            elif ask.chat_id:
                message = f"You asked: {ask.text[:QUOTED_CHARACTERS]}\nAnswer: {text}"
                Chats(self.install).send_in(
                    tx, actor, chats.get(tx, actor.id, ask.chat_id), message
                )
            if ask.kind == "proposal":
                Proposals(self.install).decide(tx, actor, ask, text)
            answered = asks.settle(tx, actor.id, ask, "answered", text)
        if ask.kind == "proposal" and text == YES:
            Proposals(self.install).tidy_after(ask)
        return answered

    def close(self, actor: Actor, ask_id: int) -> Ask:
        with self._writing(actor) as tx:
            return asks.settle(tx, actor.id, _waiting(tx, actor, ask_id), "closed")


def _waiting(tx: Tx, actor: Actor, ask_id: int) -> Ask:
    if (ask := asks.get(tx, actor.id, ask_id)).state != "waiting":
        raise Conflict(_("This has already been answered or closed."))
    return ask
