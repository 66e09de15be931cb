"""The list of tasks, the week, and one task."""

from starlette.responses import Response

from hourhand.domain.backend import BUILT_IN
from hourhand.domain.run import RunFilter
from hourhand.domain.task import Task, TaskFilter
from hourhand.domain.templates import templates
from hourhand.errors import Conflict, HourhandError
from hourhand.i18n import _
from hourhand.service.week import Weeks
from hourhand.web.charts import Axis
from hourhand.web.pages.runs import folded
from hourhand.web.routing import Pages
from hourhand.web.visit import Visit

pages = Pages()

WEEK_LANES = 20


@pages.get("/")
def task_list(visit: Visit) -> Response:
    tasks, wanted = visit.service.tasks, visit.wanted(TaskFilter, state="current")
    page = tasks.page(visit.me, wanted)
    if not page.items and not tasks.page(visit.me, TaskFilter(limit=1)).items:
        return visit.page("welcome.html", templates=templates())
    return visit.page(
        "tasks.html", page=page, wanted=wanted, agents=visit.choices.agent_names(visit.me)
    )


@pages.get("/tasks")
def to_task_list(visit: Visit) -> Response:
    return visit.go(visit.link("/"))


@pages.get("/week")
def week_view(visit: Visit) -> Response:
    wanted = visit.wanted(TaskFilter, limit=WEEK_LANES)
    week = Weeks(visit.service.install).around_today(visit.me, wanted)
    axis = Axis(week.midnights[0], week.midnights[-1])
    return visit.page(
        "week.html", week=week, axis=axis, wanted=wanted, agents=visit.choices.agent_names(visit.me)
    )


@pages.get("/tasks/{id:int}")
def task_page(visit: Visit, id: int, trigger_url: str | None = None) -> Response:
    service = visit.service
    task = service.tasks.get(visit.me, id)
    runs = service.runs.page(visit.me, RunFilter(task_id=id, limit=30))
    upstream = task.prompt.upstream if task.prompt else ()
    return visit.page(
        "task.html",
        task=task,
        runs=runs,
        stretches=folded(runs.items),
        upstream=[service.tasks.get(visit.me, one) for one in upstream],
        needs_default_model=_needs_default_model(visit, task),
        why=_why(visit, id),
        trigger_url=trigger_url,
    )


def _needs_default_model(visit: Visit, task: Task) -> bool:
    if not task.prompt or task.prompt.model or task.prompt.chat_id:
        return False
    agent = visit.service.agents.get(visit.me, task.agent)
    return agent.backend == BUILT_IN and not agent.model


def _why(visit: Visit, id: int) -> str | None:
    if not (typed := visit.query("why").strip()):
        return None
    try:
        return visit.service.explanations.why(visit.me, id, typed).answer
    except HourhandError as refusal:
        return refusal.message


@pages.post("/tasks/{id:int}/pause")
def pause(visit: Visit, id: int) -> Response:
    visit.service.tasks.pause(visit.me, id)
    return visit.stay()


@pages.post("/tasks/{id:int}/resume")
def resume(visit: Visit, id: int) -> Response:
    visit.service.tasks.resume(visit.me, id)
    return visit.stay()


@pages.post("/tasks/{id:int}/run")
def run_now(visit: Visit, id: int) -> Response:
    run = visit.service.runs.run_now(visit.me, id)
    if visit.came_from.startswith(("/tasks/", "/runs/")):
        return visit.go(f"/runs/{run.id}")
    return visit.stay(run.explanation or _("Started {name}.", name=run.task_name))


@pages.post("/tasks/{id:int}/delete")
def delete(visit: Visit, id: int) -> Response:
    try:
        visit.service.tasks.delete(visit.me, id, force=bool(visit.text("force")))
    except Conflict as dependants:
        return visit.page("confirm.html", warning=dependants.message)
    if visit.came_from.startswith("/tasks/"):
        return visit.go("/", _("Deleted."))
    return visit.stay(_("Deleted."))


@pages.post("/tasks/{id:int}/trigger")
def rotate_trigger(visit: Visit, id: int) -> Response:
    secret = visit.service.runs.rotate_trigger(visit.me, id)
    return task_page(visit, id, f"{visit.base_url}/api/v1/triggers/{secret}")


@pages.post("/tasks/{id:int}/trigger/remove")
def remove_trigger(visit: Visit, id: int) -> Response:
    visit.service.runs.remove_trigger(visit.me, id)
    return visit.go(f"/tasks/{id}", _("The trigger URL no longer works."))
