"""Creating and editing a task, with a preview and a test."""

from collections.abc import Iterator
from contextlib import contextmanager

from starlette.responses import Response

from hourhand.domain.chat import ChatFilter
from hourhand.domain.task import NewTask, Task, TaskFilter, TaskSpec
from hourhand.domain.templates import templates
from hourhand.domain.values import parse
from hourhand.errors import HourhandError, Invalid
from hourhand.i18n import _
from hourhand.service.explanations import PreviewRequest
from hourhand.web import draft
from hourhand.web.forms import Values, filled, section
from hourhand.web.routing import Pages
from hourhand.web.times import Times
from hourhand.web.visit import Visit

pages = Pages()

MOST_UPSTREAM_OFFERED = 25


@pages.get("/templates")
def template_gallery(visit: Visit) -> Response:
    return visit.page("templates.html", templates=templates())


@pages.get("/tasks/new")
@pages.get("/tasks/{id:int}/edit")
def editor(visit: Visit, id: int | None = None) -> Response:
    me = visit.me
    task, offer = _saved(visit, id), visit.choices.offer(me)
    values = draft.of_task(task) if task else draft.starting(me.user, offer, _asked_for(visit))
    return visit.page(
        "editor.html",
        task=task,
        form=visit.form(visit.path, values),
        offer=offer,
        agents=visit.choices.agent_names(visit.me),
        pinned=_chat_choices(visit, task),
        upstream=_upstream_choices(visit, task),
        **_forecast(visit, task, visit.values if visit.refusal else values),
    )


def _saved(visit: Visit, id: int | None) -> Task | None:
    return None if id is None else visit.service.tasks.get(visit.me, id)


def _asked_for(visit: Visit) -> Values:
    chosen = next((one for one in templates() if one.key == visit.query("template")), None)
    given = dict(chosen.task) if chosen else {}
    if agent := visit.query("agent"):
        given |= {"agent": agent, "action": {"kind": "agent"}}
    return given


def _chat_choices(visit: Visit, task: Task | None) -> dict[str, str]:
    pinned = visit.service.chats.page(visit.me, ChatFilter(pinned=True, limit=200)).items
    choices = {str(chat.id): chat.title or _("New chat") for chat in pinned}
    if task and task.prompt and task.prompt.chat_id:
        choices.setdefault(str(task.prompt.chat_id), _("A chat that is no longer available"))
    return choices


def _upstream_choices(visit: Visit, task: Task | None) -> dict[str, str]:
    tasks = visit.service.tasks
    if task and not task.prompt:
        return {}
    found = (
        [tasks.get(visit.me, one) for one in task.prompt.upstream] if task and task.prompt else []
    )
    for kind in ("script", "agent"):
        found += tasks.page(visit.me, TaskFilter(kind=kind, limit=MOST_UPSTREAM_OFFERED)).items
    return {str(one.id): one.name for one in found if not (task and one.id == task.id)}


@pages.post("/tasks/new/preview")
@pages.post("/tasks/{id:int}/edit/preview")
def preview(visit: Visit, id: int | None = None) -> Response:
    return visit.bare("preview.html", **_forecast(visit, _saved(visit, id), visit.values))


def _forecast(visit: Visit, task: Task | None, values: Values) -> Values:
    try:
        asked = parse(PreviewRequest, draft.timing(task, values) | {"task_id": task and task.id})
        forecast = visit.service.explanations.preview(visit.me, asked)
    except Invalid as refusal:
        unfinished = _is_blank(values, _form_field(values, refusal.field))
        objection = _("Fill in the schedule to see its times.") if unfinished else refusal.message
        return {"forecast": None, "objection": objection}
    zone = asked.timezone or visit.me.user.timezone
    return {"forecast": forecast, "there": Times(zone, visit.times.now)}


@pages.post("/tasks/new", again=editor)
def create(visit: Visit) -> Response:
    with _naming_form_fields(visit):
        given = filled(draft.as_spec(visit.values))
        spec = parse(NewTask, given)
        _require_acknowledgement(visit, given["action"])
        if visit.text("intent") == "test":
            run = visit.service.runs.test_draft(
                visit.me, parse(TaskSpec, given), deliver=_delivering(visit)
            )
            return visit.go(f"/runs/{run.id}")
        task = visit.service.tasks.create(visit.me, spec).task
    return visit.go(f"/tasks/{task.id}", _("Created {name}.", name=task.name))


@pages.post("/tasks/{id:int}/edit", again=editor)
def save(visit: Visit, id: int) -> Response:
    task = visit.service.tasks.get(visit.me, id)
    with _naming_form_fields(visit):
        changes = draft.as_edit(task, visit.values)
        if task.prompt and not task.prompt.gate:
            _require_acknowledgement(visit, section(changes, "action"))
        if visit.text("intent") == "test":
            run = visit.service.runs.test(visit.me, id, changes, deliver=_delivering(visit))
            return visit.go(f"/runs/{run.id}")
        visit.service.tasks.update(visit.me, id, changes)
    return visit.go(f"/tasks/{id}", _("Saved."))


def _delivering(visit: Visit) -> bool:
    return visit.values.get("deliver") == "true"


def _require_acknowledgement(visit: Visit, action: Values) -> None:
    field = "understood" if action.get("source") else "gate_understood"
    if (action.get("source") or action.get("gate")) and visit.values.get(field) != "true":
        raise Invalid(_("Tick this to go on."), field=field)


@contextmanager
def _naming_form_fields(visit: Visit) -> Iterator[None]:
    try:
        yield
    except HourhandError as refusal:
        refusal.field = _form_field(visit.values, refusal.field)
        if _is_blank(visit.values, refusal.field):
            refusal.message = _("This is required.")
        raise


def _form_field(values: Values, path: str | None) -> str | None:
    monthly = section(values, "schedule").get("kind") == "monthly"
    return "schedule.dates" if monthly and path == "schedule.days" else path


def _is_blank(values: Values, field: str | None) -> bool:
    schedule = section(values, "schedule")
    return any(field == f"schedule.{name}" and not value for name, value in schedule.items())
