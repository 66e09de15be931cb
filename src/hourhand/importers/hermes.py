"""Hermes Agent's jobs."""

from datetime import timedelta
from typing import Any

from hourhand.domain.backend import Grant
from hourhand.errors import Invalid
from hourhand.i18n import _
from hourhand.importers.credentials import Quoting
from hourhand.importers.draft import (
    Draft,
    Reading,
    belongs_to,
    digest,
    drafts_of,
    fields_of,
    route_kind,
)
from hourhand.importers.fields import Fields
from hourhand.importers.files import jobs_in, json_of
from hourhand.schedule.zones import load_zone

SCRIPT_TIMEOUT = timedelta(hours=1)
_TOOLS: dict[str, Grant] = {
    "web": "web",
    "search": "web",
    "file": "files",
    "terminal": "shell",
    "code_execution": "shell",
    "memory": "memory",
}
_UNLESS_ASLEEP = r"""last=$(printf '%s\n' "$output" | grep '[^[:space:]]' | tail -n 1)
asleep='^[[:space:]]*[{].*"wakeAgent"[[:space:]]*:[[:space:]]*false'
[[ -z $last || $last =~ $asleep ]] || printf '%s\n' "$output"
""".splitlines()


def read(reading: Reading) -> list[Draft]:
    jobs = jobs_in(json_of(reading.request.text))
    return drafts_of(jobs, lambda draft, job: _fill(draft, fields_of(job), reading))


def _fill(draft: Draft, job: Fields, reading: Reading) -> None:
    skills = job.texts("skills") or job.texts("skill") or []
    id = job.label("id", "job_id")
    draft.identify("hermes", id or digest(*map(job.raw, ("name", "prompt", "script", "schedule"))))
    draft.call(job.text("name"), job.text("prompt") or "".join(skills[:1]) or job.text("script"))
    if job.raw("payload"):
        raise belongs_to("openclaw")
    _schedule(draft, job, reading)
    if job.flag("enabled") is False or job.word("state") == "paused":
        draft.switched_off(job.label("paused_reason"))
    if job.flag("no_agent"):
        if job.raw("monitor_script", "monitor_url"):
            raise _two_checks()
        draft.action = {"kind": "script", **_script(draft, job, "script", reading)}
        draft.task["timeout"] = SCRIPT_TIMEOUT
    else:
        _agent(draft, job, skills)
        _gate(draft, job, reading)
    for target in ",".join(job.texts("deliver") or ()).split(","):
        if (kind := route_kind(target.strip() or "local")) == "origin":
            kind = route_kind(job.part("origin").word("platform") or kind)
        if kind != "local":
            draft.routes.append(kind)


def _schedule(draft: Draft, job: Fields, reading: Reading) -> None:
    schedule, zone = job.part("schedule"), load_zone(reading.zone)
    draft.task["timezone"] = reading.zone_for_job()
    next_at = job.time("next_run_at", zone=zone)
    match kind := schedule.word("kind"):
        case "once":
            draft.once(schedule.time("run_at", zone=zone), reading.now)
        case "interval":
            draft.every(schedule.duration("minutes", timedelta(minutes=1)), next_at)
        case "cron":
            fields = schedule.text("expr").split()
            draft.cron([fields[5], *fields[:5]] if len(fields) == 6 else fields)
            draft.recorded_next = next_at
        case _:
            raise Invalid(_("Its {field} cannot be read.", field="schedule.kind"))
    repeat = job.part("repeat")
    times = repeat.number("times")
    left = int(times) - int(repeat.number("completed") or 0) if times and times > 0 else None
    if job.word("state") == "completed" or (left is not None and left <= 0):
        raise Invalid(_("It has had all of its runs."))
    if kind != "once":
        draft.task["bounds"] = {"max_runs": left}


def _agent(draft: Draft, job: Fields, skills: list[str]) -> None:
    prompt = draft.prose(job.text("prompt"))
    if skills and not prompt.strip():
        raise Invalid(_("It has skills but no prompt. Create it anew, and say what it should do."))
    sources = [id.strip() for id in job.texts("context_from") or ()]
    own = {"self", job.label("id", "job_id")}
    draft.upstream = [f"hermes:{id}" for id in sources if id not in own]
    draft.folder = job.label("workdir")
    draft.action = {
        "kind": "agent",
        "prompt": prompt,
        "skills": skills,
        "previous_result": not own.isdisjoint(sources),
        "quiet_allowed": True,
    }
    provider, model = job.word("provider"), job.label("model")
    if job.raw("base_url"):
        # The same name at the provider's usual address would be another service.
        draft.notes.append(
            _(
                "It used {model} at an address of its own, and now uses the default model. "
                "Save the endpoint with `hourhand model add`, then choose it.",
                model=model or provider,
            )
        )
    elif provider or model:
        draft.action["model"] = f"{provider}:{model}" if provider else model.replace("/", ":", 1)
    draft.think(job.word("reasoning_effort"))
    draft.equip(job.texts("enabled_toolsets"), _TOOLS)
    if job.flag("attach_to_session"):
        draft.notes.append(_("Its results joined a conversation. Here each run opens a new chat."))


def _gate(draft: Draft, job: Fields, reading: Reading) -> None:
    match [name for name in ("script", "monitor_script", "monitor_url") if job.raw(name)]:
        case []:
            pass
        case ["script"]:
            draft.action["gate"] = _script(draft, job, "script", reading)
        case ["monitor_script"]:
            gate = _script(draft, job, "monitor_script", reading)
            draft.action["gate"] = gate | {"when": "changed"}
        case ["monitor_url"]:
            quoting = Quoting(reading.keyring)
            fetch = f"curl -fsSL --proto =http,https --url {quoting.word(job.label('monitor_url'))}"
            draft.action["gate"] = draft.run_in_bash([fetch], quoting) | {"when": "changed"}
            draft.notes.append(_("Its monitor became a gate that fetches the page with curl."))
        case _:
            raise _two_checks()


def _two_checks() -> Invalid:
    return Invalid(
        _("It has both a script and a monitor. Create it anew, with one that does both.")
    )


def _script(draft: Draft, job: Fields, field: str, reading: Reading) -> dict[str, Any]:
    """A copy of the script, in a wrapper that gives it Hermes's way of staying silent."""
    path, quoting = job.label(field), Quoting(reading.keyring)
    source = reading.request.scripts.get(path, "").removeprefix("\ufeff").replace("\r\n", "\n")
    if not source.strip():
        raise Invalid(
            _(
                "Its script {path} is missing or unreadable, and the job must not run without it. "
                "Run `hourhand import hermes --scripts FOLDER` with Hermes's scripts folder.",
                path=path,
            )
        )
    interpreter = "bash" if path.lower().endswith((".sh", ".bash")) else "python3"
    lines = ["script=$(mktemp) || exit", """trap 'rm -f "$script"' EXIT"""]
    word, end = quoting.word(source), f"END_{digest(source)[:8]}"
    if quoting.secrets:
        lines.append(f'printf %s {word} > "$script"')
    else:
        lines += [f"""cat > "$script" <<'{end}'""", source.removesuffix("\n"), end]
    if folder := job.label("workdir"):
        lines.append(f"cd -- {quoting.word(folder)} || exit")
    lines += [f'output=$({interpreter} "$script") || exit', *_UNLESS_ASLEEP]
    draft.notes.append(
        _(
            "The task holds a copy of {path}. It no longer has the files beside it, "
            "or Hermes's variables and Python packages.",
            path=path,
        )
    )
    return draft.run_in_bash(lines, quoting)
