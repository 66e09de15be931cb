"""Chats, and answering what agents ask in them."""

from itertools import groupby

from starlette.responses import Response

from hourhand.domain.chat import AskFilter, ChatFilter, ChatSpec, NewMessage
from hourhand.domain.outcome import Status
from hourhand.domain.values import Paging, parse
from hourhand.i18n import _
from hourhand.web.forms import filled
from hourhand.web.routing import Pages
from hourhand.web.visit import Visit

pages = Pages()


@pages.get("/chats")
def chat_list(visit: Visit) -> Response:
    wanted = visit.wanted(ChatFilter)
    return visit.page("chats.html", page=visit.service.chats.page(visit.me, wanted), wanted=wanted)


@pages.get("/chats/new")
def new_chat(visit: Visit) -> Response:
    return visit.page(
        "new_chat.html",
        form=visit.form("/chats/new", {"agent": visit.query("agent") or "main"}),
        agents=visit.choices.agent_names(visit.me),
        offer=visit.choices.offer(visit.me),
    )


@pages.post("/chats/new", again=new_chat)
def start_chat(visit: Visit) -> Response:
    given = filled(visit.values)
    message = parse(NewMessage, {"text": given.pop("text", "")})
    chat = visit.service.chats.create(visit.me, parse(ChatSpec, given))
    visit.service.chats.send(visit.me, chat.id, message.text)
    return visit.go(f"/chats/{chat.id}")


@pages.get("/chats/{id:int}")
def chat_page(visit: Visit, id: int) -> Response:
    service, me = visit.service, visit.me
    chat = service.chats.get(me, id)
    if chat.unread and "write" in me.scopes:
        chat = service.chats.update(me, id, {"unread": False})
    turns = service.chats.turns(me, id)
    page = service.chats.messages(me, id, visit.wanted(Paging))
    said = [message for message in reversed(page.items) if not message.queued]
    running = next((turn for turn in turns if turn.status is Status.RUNNING), None)
    return visit.page(
        "chat.html",
        chat=chat,
        page=page,
        stretches=[(quiet, list(some)) for quiet, some in groupby(said, lambda one: one.quiet)],
        queued=[message for message in reversed(page.items) if message.queued],
        live=running and service.runs.output(me, running.id),
        asks=service.asks.page(me, AskFilter(chat_id=id, state="waiting")).items[::-1],
        offer=visit.choices.offer(me),
    )


@pages.post("/chats/{id:int}/messages")
def send(visit: Visit, id: int) -> Response:
    visit.service.chats.send(visit.me, id, parse(NewMessage, {"text": visit.text("text")}).text)
    return visit.stay()


@pages.post("/chats/{id:int}/settings", again=chat_page)
def configure(visit: Visit, id: int) -> Response:
    visit.service.chats.update(visit.me, id, visit.values)
    return visit.go(f"/chats/{id}", _("Saved."))


@pages.post("/chats/{id:int}")
def change(visit: Visit, id: int) -> Response:
    visit.service.chats.update(visit.me, id, visit.values)
    return visit.stay()


@pages.post("/chats/{id:int}/delete")
def delete(visit: Visit, id: int) -> Response:
    visit.service.chats.delete(visit.me, id)
    if f"{visit.came_from.partition('?')[0]}/".startswith(f"/chats/{id}/"):
        return visit.go("/chats", _("Deleted."))
    return visit.stay(_("Deleted."))


@pages.post("/asks/{id:int}/answer")
def answer(visit: Visit, id: int) -> Response:
    visit.service.asks.answer(visit.me, id, parse(NewMessage, {"text": visit.text("text")}).text)
    return visit.stay()


@pages.post("/asks/{id:int}/close")
def close(visit: Visit, id: int) -> Response:
    visit.service.asks.close(visit.me, id)
    return visit.stay()
