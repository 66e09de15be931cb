import json
from datetime import UTC, datetime

from pydantic import TypeAdapter

from hourhand.schedule.resolve import resolve
from hourhand.schedule.spec import Bounds, Schedule
from hourhand.schedule.timetable import Timetable
from hourhand.schedule.zones import load_zone
from tests.support.needs import shared

SCHEDULE = TypeAdapter(Schedule)
NOW = datetime(2027, 3, 10, 5, 20, tzinfo=UTC)  # A Wednesday, 14:20 in Tokyo.


def cases(name):
    return [json.loads(line) for line in shared(name).read_text("utf-8").splitlines()]


def schedule(kind, **fields):
    return SCHEDULE.validate_python({"kind": kind, **fields})


def at(text, zone="UTC"):
    moment = datetime.fromisoformat(text)
    return (moment if moment.tzinfo else moment.replace(tzinfo=load_zone(zone))).astimezone(UTC)


def timetable(of, zone="UTC", now=NOW, seed=0, **bounds):
    return Timetable(*resolve(of, Bounds(**bounds), load_zone(zone), now), load_zone(zone), seed)
