"""Routes for chats and asks."""

from typing import Annotated

from fastapi import APIRouter, Query

from hourhand.api.context import Changes, Core, Me, Paged, PathId
from hourhand.domain.chat import Ask, AskFilter, Chat, ChatFilter, ChatMessage, ChatSpec, NewMessage
from hourhand.domain.values import Page

router = APIRouter(tags=["chats"])


@router.get("/chats")
def list_chats(core: Core, me: Me, wanted: Annotated[ChatFilter, Query()]) -> Page[Chat]:
    return core.chats.page(me, wanted)


@router.post("/chats", status_code=201)
def create_chat(core: Core, me: Me, spec: ChatSpec) -> Chat:
    return core.chats.create(me, spec)


@router.get("/chats/{id}")
def get_chat(core: Core, me: Me, id: PathId) -> Chat:
    return core.chats.get(me, id)


@router.patch("/chats/{id}")
def update_chat(core: Core, me: Me, id: PathId, changes: Changes) -> Chat:
    """Archiving disables the chat's tasks and hides its runs."""
    return core.chats.update(me, id, changes)


@router.delete("/chats/{id}", status_code=204)
def delete_chat(core: Core, me: Me, id: PathId) -> None:
    core.chats.delete(me, id)


@router.get("/chats/{id}/messages")
def list_messages(core: Core, me: Me, id: PathId, wanted: Paged) -> Page[ChatMessage]:
    return core.chats.messages(me, id, wanted)


@router.post("/chats/{id}/messages", status_code=201)
def send_message(core: Core, me: Me, id: PathId, message: NewMessage) -> ChatMessage:
    """The reply comes from the run named by `run_id`."""
    return core.chats.send(me, id, message.text)


@router.get("/asks")
def list_asks(core: Core, me: Me, wanted: Annotated[AskFilter, Query()]) -> Page[Ask]:
    return core.asks.page(me, wanted)


@router.post("/asks/{id}/answer")
def answer_ask(core: Core, me: Me, id: PathId, answer: NewMessage) -> Ask:
    """A question takes any text. An approval or a proposal takes `yes` or `no`."""
    return core.asks.answer(me, id, answer.text)


@router.post("/asks/{id}/close")
def close_ask(core: Core, me: Me, id: PathId) -> Ask:
    return core.asks.close(me, id)
