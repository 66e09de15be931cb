"""Fixing a schedule in time when it is saved, and refusing one that could never fire."""

from datetime import datetime, tzinfo

from hourhand.errors import Invalid
from hourhand.i18n import _
from hourhand.schedule.duration import format_duration
from hourhand.schedule.instants import in_range, to_datetime, to_instant
from hourhand.schedule.relative import shifted
from hourhand.schedule.spec import At, Bounds, Every, Schedule
from hourhand.schedule.timetable import Timetable
from hourhand.schedule.typed import Edge, read_time, refuse_past
from hourhand.schedule.workdays import load_country


def resolve(
    schedule: Schedule,
    bounds: Bounds,
    zone: tzinfo,
    now: datetime,
    previous: tuple[Schedule, Bounds] | None = None,
) -> tuple[Schedule, Bounds]:
    """The same schedule and bounds with every time an instant, as a Timetable needs them."""
    if not in_range(to_instant(now)):
        raise Invalid(_("That time is too far away."), field="schedule")
    if isinstance(bounds.start, str):
        start = _instant(bounds.start, now, zone, "bounds.start", "start")
        bounds = bounds.model_copy(update={"start": start})
    if isinstance(bounds.end, str):
        end = _instant(bounds.end, now, zone, "bounds.end", "end")
        bounds = bounds.model_copy(update={"end": end})
    if schedule.kind == "at" and isinstance(schedule.at, str):
        schedule = At(at=_instant(schedule.at, now, zone, "schedule.at"))
    elif schedule.kind == "every" and not isinstance(schedule.anchor, datetime):
        anchor = _anchor(schedule, bounds, now, zone, previous[0] if previous else None)
        schedule = Every(every=schedule.every, anchor=anchor)
    if (schedule, bounds) != previous:
        _check_times(schedule, bounds, zone, now)
        _check_fires(schedule, bounds, zone, now)
    return schedule, bounds


def _instant(
    text: str, now: datetime, zone: tzinfo, field: str, edge: Edge | None = None
) -> datetime:
    try:
        return read_time(text, now, zone, edge=edge)
    except Invalid as error:
        raise Invalid(error.message, field=field) from None


def _anchor(
    schedule: Every, bounds: Bounds, now: datetime, zone: tzinfo, previous: Schedule | None
) -> datetime:
    if isinstance(schedule.anchor, str):
        return _instant(schedule.anchor, now, zone, "schedule.anchor")
    if (
        isinstance(previous, Every)
        and isinstance(previous.anchor, datetime)
        and previous.interval == schedule.interval
        and previous.keeps_time_of_day == schedule.keeps_time_of_day
    ):
        return previous.anchor
    if isinstance(bounds.start, datetime) and bounds.start > now:
        return bounds.start
    return to_datetime(shifted(to_instant(now), schedule.every, zone))


def _check_times(schedule: Schedule, bounds: Bounds, zone: tzinfo, now: datetime) -> None:
    if schedule.kind == "at" and isinstance(schedule.at, datetime):
        refuse_past(schedule.at, now, zone, "schedule.at")
    if isinstance(bounds.end, datetime):
        refuse_past(bounds.end, now, zone, "bounds.end")
        if isinstance(bounds.start, datetime) and bounds.end < bounds.start:
            raise Invalid(_("The end must not be before the start."), field="bounds.end")
    if bounds.working_days:
        load_country(bounds.working_days)


def _check_fires(schedule: Schedule, bounds: Bounds, zone: tzinfo, now: datetime) -> None:
    if schedule.kind == "manual":
        return
    steady = bounds.model_copy(update={"jitter": None}) if bounds.jitter else bounds
    timetable = Timetable(schedule, steady, zone)
    if timetable.next_after(now) is None:
        raise _never_fires(schedule, steady, zone, now)
    if bounds.jitter and (gap := timetable.shortest_gap(now)) and bounds.jitter >= gap:
        raise Invalid(
            _(
                "Jitter must be shorter than the time between runs, which can be {gap}.",
                gap=format_duration(gap),
            ),
            field="bounds.jitter",
        )


def _never_fires(schedule: Schedule, bounds: Bounds, zone: tzinfo, now: datetime) -> Invalid:
    """Blames the first bound that leaves no occurrence when added to those before it."""
    causes = {
        "start": _("This never fires: it has no time after its start."),
        "active_hours": _("This never fires: none of its times is within the active hours."),
        "active_days": _("This never fires: none of its times is on an active day."),
        "working_days": _("This never fires: none of its times is on a working day."),
        "end": _("This never fires: it ends before its first time."),
    }
    partial = Bounds()
    if Timetable(schedule, partial, zone).next_after(now):
        for name, cause in causes.items():
            partial = partial.model_copy(update={name: getattr(bounds, name)})
            if Timetable(schedule, partial, zone).next_after(now) is None:
                return Invalid(cause, field=f"bounds.{name}")
    return Invalid(_("This never fires: the clock never shows any of its times."), field="schedule")
