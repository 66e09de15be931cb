"""OpenClaw's jobs, in their current shape and their older spellings."""

from datetime import timedelta

from hourhand.domain.backend import Grant
from hourhand.errors import Invalid
from hourhand.i18n import _
from hourhand.importers.credentials import Quoting
from hourhand.importers.draft import (
    NO_LIMIT,
    VARIABLE,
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
from hourhand.schedule.cron import parse_cron
from hourhand.schedule.names import WEEKDAYS

MILLISECOND, SECOND = timedelta(milliseconds=1), timedelta(seconds=1)
_TOOLS: dict[str, Grant] = {
    **dict.fromkeys(("web_fetch", "web_search", "group:web"), "web"),
    **dict.fromkeys(("read", "write", "edit", "apply_patch", "group:fs"), "files"),
    **dict.fromkeys(("exec", "bash", "process", "group:runtime"), "shell"),
    **dict.fromkeys(("memory_search", "memory_get", "group:memory"), "memory"),
}


def read(reading: Reading) -> list[Draft]:
    document = json_of(reading.request.text, json5=True)
    jobs, states = jobs_in(document), _states(reading.request.state)
    listing = Fields(document if isinstance(document, dict) else {})
    if listing.flag("hasMore"):
        reading.notes.append(_("This is one page of a longer list. Import the other pages too."))
    if listing.raw("snapshotRevision"):
        reading.notes.append(_("A list made without --all lacks the jobs that are switched off."))
    previews = listing.part("deliveryPreviews")
    return drafts_of(jobs, lambda draft, job: _fill(draft, job, reading, states, previews))


def _states(text: str | None) -> Fields:
    try:
        document = json_of(text or "{}", json5=True)
        return Fields(document if isinstance(document, dict) else {}).part("jobs")
    except Invalid as error:
        raise Invalid(error.message, field="jobs-state.json") from None


def _fill(draft: Draft, given: object, reading: Reading, states: Fields, previews: Fields) -> None:
    job = fields_of(given)
    payload = job.part("payload").over(job)
    id = job.label("id", "jobId")
    content = (job.raw("name"), job.raw("schedule"), payload.raw("message", "text", "argv"))
    draft.identify("openclaw", id or digest(content))
    draft.call(job.text("displayName", "name"), payload.text("message", "text", "command"))
    if job.raw("prompt", "no_agent") and not job.raw("payload"):
        raise belongs_to("hermes")
    state = states.part(id).part("state") or job.part("state")
    kind = _payload_kind(job)
    _refuse_what_has_no_equivalent(job, kind)
    if job.flag("enabled") is False:
        draft.switched_off(state.part("autoDisabled").label("reason"))
    _schedule(draft, job, state, reading)
    draft.task["agent"] = job.word("agentId", "effectiveAgentId") or "main"
    if kind == "systemevent":
        _reminder(draft, payload)
    elif kind == "agentturn":
        _agent_turn(draft, job, payload)
    else:
        _command(draft, payload, Quoting(reading.keyring))
    if (
        kind != "systemevent"
        and (timeout := payload.duration("timeoutSeconds", SECOND)) is not None
    ):
        draft.task["timeout"] = timeout or NO_LIMIT
    _delivery(draft, job, payload, previews.part(id))
    _note_losses(draft, job)


def _payload_kind(job: Fields) -> str:
    payload = job.part("payload") or job
    return job.part("payload").word("kind") or (
        "agentturn" if payload.raw("message") else "systemevent"
    )


def _refuse_what_has_no_equivalent(job: Fields, kind: str) -> None:
    declaration = job.word("declarationKey")
    if kind == "heartbeat" or declaration.startswith("heartbeat:"):
        raise Invalid(
            _(
                "It is a heartbeat. Turn one on with `hourhand heartbeat set`, and copy the "
                "checklist (`openclaw cron scratch`) into the agent's HEARTBEAT.md."
            )
        )
    if declaration.startswith("skill-collection-review:"):
        raise Invalid(_("It is part of OpenClaw's own upkeep."))
    if job.raw("trigger"):
        raise Invalid(
            _(
                "Its trigger is JavaScript, and without it the job would run every time. "
                "Create it anew, with a gate in Bash or Python."
            )
        )
    if kind == "script":
        raise Invalid(_("Its script is JavaScript. Create it anew in Bash or Python."))
    if kind not in ("systemevent", "agentturn", "command"):
        raise Invalid(_("Its {field} cannot be read.", field="payload.kind"))


def _schedule(draft: Draft, job: Fields, state: Fields, reading: Reading) -> None:
    given = job.raw("schedule")
    schedule = Fields({"expr": given}) if isinstance(given, str) else job.part("schedule")
    implied = "at" if schedule.raw("at", "atMs") else "every" if schedule.raw("everyMs") else "cron"
    draft.task["timezone"] = reading.zone
    match schedule.word("kind") or implied:
        case "at":
            draft.once(schedule.time("at", "atMs"), reading.now)
        case "every":
            anchor = schedule.time("anchorMs") or job.time("createdAtMs")
            draft.every(
                schedule.duration("everyMs", MILLISECOND), anchor or state.time("nextRunAtMs")
            )
        case "cron":
            _cron(draft, schedule)
            draft.task["timezone"] = schedule.label("tz") or reading.zone_for_job()
            # After an error, the next time is a retry's.
            if not (schedule.label("tz") or state.number("consecutiveErrors")):
                draft.recorded_next = state.time("nextRunAtMs")
        case "on-exit" | "stream":
            raise Invalid(
                _(
                    "It is started by a command that OpenClaw watches. Create a manual task, "
                    "and have the command call the task's trigger URL."
                )
            )
        case _:
            raise Invalid(_("Its {field} cannot be read.", field="schedule.kind"))


def _cron(draft: Draft, schedule: Fields) -> None:
    fields = schedule.text("expr", "cron").split()
    bounds = draft.task["bounds"] = {}
    if len(fields) in (5, 6) and fields[-1].startswith("+"):
        fields[-1] = fields[-1].removeprefix("+")
        weekdays = parse_cron(f"0 0 * * {fields[-1]}").days.weekdays
        if fields[-3] not in ("*", "?"):
            if any(nth for __, nth in weekdays):
                raise Invalid(_("A date cannot be combined with a numbered weekday here."))
            bounds["active_days"] = [WEEKDAYS[day] for day, __ in weekdays] or None
            fields[-1] = "*"
    draft.cron(fields)
    if stagger := schedule.duration("staggerMs", MILLISECOND):
        bounds["jitter"] = stagger
        draft.notes.append(_("Its stagger became a jitter of that length, with another offset."))


def _reminder(draft: Draft, payload: Fields) -> None:
    text = draft.prose(payload.text("text", "message", "command"))
    draft.action = {"kind": "reminder", "text": text}
    draft.notes.append(
        _(
            "Its system event became a reminder, which is sent as written. "
            "If it is an instruction, create an agent task instead."
        )
    )


def _agent_turn(draft: Draft, job: Fields, payload: Fields) -> None:
    draft.action = {
        "kind": "agent",
        "prompt": draft.prose(payload.text("message", "text")),
        "model": payload.label("model").replace("/", ":", 1) or None,
        "fallbacks": [name.replace("/", ":", 1) for name in payload.texts("fallbacks") or ()],
        "quiet_allowed": True,
    }
    draft.think(payload.word("thinking"))
    draft.equip(payload.texts("toolsAllow"), _TOOLS)
    if job.word("sessionTarget") not in ("", "isolated"):
        draft.notes.append(
            _("It had a lasting session. Each run opens a new chat until you choose a pinned one.")
        )


def _command(draft: Draft, payload: Fields, quoting: Quoting) -> None:
    argv, variables = payload.texts("argv"), payload.variables("env")
    if not argv or not all(map(VARIABLE.fullmatch, variables)):
        raise Invalid(_("Its {field} cannot be read.", field="env" if argv else "argv"))
    lines = [quoting.export(name, value) for name, value in variables.items()]
    if folder := payload.label("cwd"):
        lines.insert(0, f"cd -- {quoting.word(folder)} || exit")
    else:
        draft.notes.append(_("It names no working folder, so it runs in the task's own."))
    command = "exec -- " + " ".join(map(quoting.word, argv))
    if given := payload.text("input"):
        command = f"printf %s {quoting.word(given)} | {command}"
    draft.action = {"kind": "script", **draft.run_in_bash([*lines, command], quoting)}
    if payload.raw("noOutputTimeoutSeconds", "outputMaxBytes"):
        draft.notes.append(_("Its limits on silence and on the size of output are not kept."))


def _delivery(draft: Draft, job: Fields, payload: Fields, preview: Fields) -> None:
    delivery = job.part("delivery")
    reminder = draft.action["kind"] == "reminder"
    if delivery.word("mode") != "none" and (
        delivery or not (reminder or payload.flag("deliver") is False)
    ):
        kind = _route(delivery or payload)
        resolved = preview.label("label").partition("-> ")[2]
        draft.routes.append(route_kind(resolved) if kind == "last" else kind)
    if delivery.part("completionDestination"):
        draft.routes.append("webhook")
    if reminder and not draft.routes:
        # A system event reached the main session, whatever its delivery said.
        draft.task["channels"] = ["inbox"]
    alert = job.part("failureAlert") if job.raw("failureAlert") else Fields({})
    for destination in (delivery.part("failureDestination"), alert):
        if destination.raw("channel", "to"):
            draft.failure_routes.append(_route(destination))


def _route(destination: Fields) -> str:
    if destination.word("mode") == "webhook":
        return "webhook"
    channel, to = destination.word("channel", "provider"), destination.label("to")
    return route_kind(to if channel in ("", "last") and ":" in to else channel)


def _note_losses(draft: Draft, job: Fields) -> None:
    if job.raw("pacing"):
        draft.notes.append(_("It could choose its own pace. Here it keeps to its schedule."))
    if job.raw("failureAlert") is not None:
        draft.notes.append(_("Its rules for failure alerts are not kept: failures always notify."))
    if job.flag("notify"):
        draft.notes.append(_("It no longer calls OpenClaw's global webhook."))
    if job.raw("description"):
        draft.notes.append(_("Its description is not kept."))
