"""Everything that an agent's turn needs, read in one go before it starts."""

from dataclasses import dataclass
from pathlib import Path

from hourhand.domain.action import Equipment, Prompt
from hourhand.domain.backend import CliAgent, Model
from hourhand.domain.briefing import fenced, local_time
from hourhand.domain.chat import Chat
from hourhand.domain.job import Job, Occasion
from hourhand.domain.outcome import Outcome, Reason, skipped
from hourhand.domain.task import MAIN_AGENT, Role
from hourhand.domain.turn import Workplace
from hourhand.errors import Invalid
from hourhand.i18n import _
from hourhand.schedule.duration import format_duration
from hourhand.schedule.zones import load_zone
from hourhand.scheduler.scripts import own_folder
from hourhand.store import agents, chats, runs, spending, tasks
from hourhand.store.catalogue import Catalogue
from hourhand.store.install import Install
from hourhand.store.spending import Payer
from hourhand.store.transaction import Tx


@dataclass(frozen=True)
class Preparation:
    occasion: Occasion
    backend: list[Model] | CliAgent
    workplace: Workplace
    payer: Payer
    context: str | None
    data: list[str]
    """Upstream and previous results, and the like, each fenced."""
    notices: list[int]
    """The chat's unseen notices, which are among the data."""

    def credentials(self) -> list[str | None]:
        servers = self.workplace.mcp_servers
        found: list[str | None] = [*self.workplace.secrets.values()]
        found += [value for one in servers for value in (*one.env.values(), *one.headers.values())]
        if isinstance(self.backend, CliAgent):
            return [*found, *(value for value in self.backend.env.values() if len(value) > 15)]
        return [*found, *(model.api_key for model in self.backend if len(model.api_key or "") > 8)]


def zone_name(job: Job) -> str:
    return (job.spec and job.spec.timezone) or job.owner.timezone


def prepare(install: Install, job: Job, tx: Tx) -> Preparation | Outcome:
    """An outcome is a skip. What is missing or not allowed is raised."""
    prompt = job.spec.prompt if job.spec else None
    chat = _chat(tx, job, prompt)
    agent = agents.get(
        tx, job.owner.id, chat.agent if chat else job.spec.agent if job.spec else MAIN_AGENT
    )
    if agent.stopped:
        return skipped(Reason.AGENT_STOPPED)
    data = _results(tx, job, prompt) if prompt else []
    if isinstance(data, Outcome):
        return data
    notices = chats.unseen(tx, chat.id) if chat else ()
    data += [fenced("notice", notice.text) for notice in notices]
    occasion = Occasion(job, agent, chat, _equipment(job, prompt, chat))
    catalogue = Catalogue(install, tx, job.owner)
    return Preparation(
        occasion,
        catalogue.backend(agent, occasion.backend, occasion.equipment),
        _workplace(catalogue, occasion),
        spending.payer(tx, job.owner, job.task),
        chats.context(tx, chat.id) if chat else None,
        data,
        [notice.id for notice in notices],
    )


def _chat(tx: Tx, job: Job, prompt: Prompt | None) -> Chat | None:
    if prompt and not (job.chat_id or prompt.chat_id):
        return None
    chat = chats.find(tx, job.owner.id, job.chat_id) if job.chat_id else None
    if not chat or (prompt and chat.archived):
        raise Invalid(_("The chat has been archived or deleted."))
    return chat


def _equipment(job: Job, prompt: Prompt | None, chat: Chat | None) -> Equipment:
    """In a pinned chat the task brings its tools, and the chat keeps its model and project."""
    if prompt and chat and job.role is Role.ORDINARY:
        kept = {"model": chat.model, "thinking": chat.thinking, "project": chat.project}
        return prompt.model_copy(update=kept)
    return prompt or chat or Equipment()


def _workplace(catalogue: Catalogue, occasion: Occasion) -> Workplace:
    job, chat, using = occasion.job, occasion.chat, occasion.equipment
    home = catalogue.install.folder.home(job.owner.id, occasion.agent.name)
    grants = catalogue.grants(using.tools)
    return Workplace(
        folder=_folder(catalogue, occasion, home),
        home=home,
        grants=grants,
        askable=frozenset() if job.unattended else catalogue.grantable() - grants,
        in_home=bool(chat and chat.standing),
        secrets=catalogue.secrets(using.secrets),
        skills=[catalogue.skill(occasion.agent.name, name) for name in using.skills],
        mcp_servers=[catalogue.mcp_server(name, occasion.backend) for name in using.mcp_servers],
        allow_private=job.owner.policy.web_private_addresses,
    )


def _folder(catalogue: Catalogue, occasion: Occasion, home: Path) -> Path:
    data_folder, chat = catalogue.install.folder, occasion.chat
    if name := occasion.equipment.project:
        if not (project := catalogue.project(name)).is_dir():
            raise Invalid(_("The project's folder, {path}, does not exist.", path=project))
        return project
    if not chat:
        return own_folder(data_folder, occasion.job)
    if chat.standing:
        return home
    return data_folder.task(chat.task_id) if chat.task_id else data_folder.chat(chat.id)


def _results(tx: Tx, job: Job, prompt: Prompt) -> list[str] | Outcome:
    zone, data = load_zone(zone_name(job)), []
    upstream = tasks.load(tx, prompt.upstream)
    for task in (upstream[task_id] for task_id in prompt.upstream if task_id in upstream):
        result, max_age = runs.latest_result(tx, task.id), prompt.upstream_max_age
        source = f"latest result of the task {task.name}"
        if not (result and result.finished_at):
            if prompt.upstream_required or max_age:
                return skipped(Reason.UPSTREAM, _("{name} has no result yet.", name=task.name))
            data.append(fenced(source, "(That task has no result yet.)"))
        elif max_age and tx.now - result.finished_at > max_age:
            age = format_duration(max_age)
            stale = _("The latest result of {name} is older than {age}.", name=task.name, age=age)
            return skipped(Reason.UPSTREAM, stale)
        else:
            text = "(It had nothing to report.)" if result.quiet else result.output
            data.append(fenced(source, text, local_time(result.finished_at, zone)))
    if prompt.previous_result and job.task:
        previous = runs.latest_result(tx, job.task.id, spoken=True)
        if previous and previous.finished_at:
            time = local_time(previous.finished_at, zone)
            data.append(fenced("your previous result", previous.output, time))
    if job.request.text:
        data.append(fenced("the request that triggered this run", job.request.text))
    return data
