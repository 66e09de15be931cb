"""Random edits, pauses, downtime, clock jumps and crashes, against a simple model of the rules.

`SIMULATED_DAYS=365 make test ARGS="-k simulation"` runs a year.
"""

import os
import random
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from tests.support.api import reminder, script

DAYS = int(os.environ.get("SIMULATED_DAYS", "14"))
ZONES = ["UTC", "America/New_York", "Asia/Kolkata", "Europe/Berlin"]
ACTIONS = {"succeeded": [reminder(), script("echo fine")], "failed": [script("false")]}
LONG_AGO = datetime(2000, 1, 1, tzinfo=UTC)
STEP = timedelta(minutes=15)


@dataclass
class Expected:
    """What the rules say of one task. Every schedule here falls on a quarter of an hour."""

    id: str
    outcome: str
    catch_up: bool
    zone: ZoneInfo
    schedule: dict
    upto: datetime
    """Due times after this are still to be accounted for."""
    paused: bool = False
    rows: list = field(default_factory=list)
    last_due: datetime = LONG_AGO

    def is_due(self, moment):
        schedule, local = self.schedule, moment.astimezone(self.zone)
        if schedule["kind"] == "every":
            since = moment - datetime.fromisoformat(schedule["anchor"])
            return since >= timedelta(0) and not since % timedelta(
                hours=int(schedule["every"][:-1])
            )
        on_day = f"{local:%a}".lower() in schedule.get("days", [f"{local:%a}".lower()])
        return on_day and f"{local:%H:%M}" in schedule["times"]

    def due_times(self, until):
        moment = self.upto - (self.upto - LONG_AGO) % STEP + STEP
        while moment <= until:
            if self.is_due(moment):
                yield moment
            moment += STEP

    def pass_time(self, until, *, awake):
        due = [] if self.paused else list(self.due_times(until))
        ran = due
        if not awake:
            ran = (
                due[-1:]
                if due and (self.catch_up or until - due[-1] < timedelta(minutes=5))
                else []
            )
        if missed := due[: len(due) - len(ran)]:
            self.rows.append((missed[0], "skipped", len(missed)))
        self.rows += [(moment, self.outcome, 1) for moment in ran]
        self.last_due = max([self.last_due, *due])
        self.upto = max(self.upto, until)

    def replan(self, now):
        self.upto = max(now, self.last_due)


class Simulation:
    def __init__(self, world, seed):
        self.world, self.random, self.tasks = world, random.Random(seed), []
        self.checked = 0

    def schedule(self):
        choose = self.random
        times = [
            f"{choose.randrange(4, 24):02}:{choose.choice([0, 15, 30, 45]):02}" for __ in range(2)
        ]
        anchor = self.world.now.replace(minute=0, second=0).isoformat()
        return choose.choice(
            [
                {"kind": "daily", "times": times},
                {
                    "kind": "weekly",
                    "days": choose.sample(["mon", "wed", "sat", "sun"], 2),
                    "times": times,
                },
                {"kind": "every", "every": f"{choose.randrange(3, 30)}h", "anchor": anchor},
            ]
        )

    def create(self):
        if len(self.tasks) >= 8:
            self.check(doomed := self.tasks.pop(self.random.randrange(8)))
            self.world.delete(f"/tasks/{doomed.id}")
        outcome = self.random.choice(["succeeded", "succeeded", "failed"])
        zone, schedule = self.random.choice(ZONES), self.schedule()
        catch_up = self.random.random() < 0.5
        action = self.random.choice(ACTIONS[outcome])
        task = self.world.add(action, schedule, timezone=zone, catch_up=catch_up)
        self.tasks.append(
            Expected(task["id"], outcome, catch_up, ZoneInfo(zone), schedule, self.world.now)
        )

    def reschedule(self):
        task = self.random.choice(self.tasks)
        task.schedule = self.schedule()
        self.world.patch(f"/tasks/{task.id}", {"schedule": task.schedule})
        task.replan(self.world.now)

    def rename(self):
        task = self.random.choice(self.tasks)
        self.world.patch(f"/tasks/{task.id}", {"name": "Renamed", "schedule": task.schedule})

    def toggle(self):
        task = self.random.choice(self.tasks)
        self.world.post(f"/tasks/{task.id}/{'resume' if task.paused else 'pause'}")
        task.paused = not task.paused
        task.replan(self.world.now)

    def run_now(self):
        task = self.random.choice(self.tasks)
        assert self.world.run({"id": task.id})["status"] == task.outcome

    def crash(self):
        """The server goes down with a script still running."""
        slow = self.world.add(script("sleep 600"))
        run = self.world.until(self.world.start(slow)["id"], "running")
        self.downtime()
        assert self.world.get(f"/runs/{run['id']}")["status"] == "interrupted"
        self.world.delete(f"/tasks/{slow['id']}")

    def wait(self):
        self.world.advance(self.length())
        self.time_passed(awake=True)

    def sleep(self):
        self.world.jump(self.length())
        self.time_passed(awake=False)

    def downtime(self):
        self.world.restart(down_for=self.length())
        self.world.settle()
        self.time_passed(awake=False)

    def set_clock_back(self):
        self.world.jump(self.world.now - timedelta(minutes=self.random.randrange(1, 600)))

    def length(self):
        return f"{self.random.randrange(1, self.random.choice([120, 1800]))}m"

    def time_passed(self, *, awake):
        for task in self.tasks:
            task.pass_time(self.world.now, awake=awake)

    def check(self, task):
        rows = [
            (datetime.fromisoformat(run["scheduled_for"]), run["status"], run["occurrences"])
            for run in self.world.runs({"id": task.id})
            if run["trigger"] == "schedule"
        ]
        assert rows == task.rows
        self.checked += len(rows)

    def live(self, days):
        steps = {
            self.wait: 10,
            self.sleep: 3,
            self.downtime: 1,
            self.crash: 1,
            self.set_clock_back: 2,
        }
        steps |= {
            self.create: 2,
            self.reschedule: 3,
            self.rename: 2,
            self.toggle: 3,
            self.run_now: 1,
        }
        end = self.world.now + timedelta(days=days)
        for __ in range(6):
            self.create()
        while self.world.now < end:
            self.random.choices(list(steps), list(steps.values()))[0]()
        for task in self.tasks:
            self.check(task)


@pytest.mark.timeout(1800)
@pytest.mark.parametrize("seed", [1, 2])
def test_every_due_time_is_accounted_for_as_the_rules_say(world, seed):
    world.restart(history_days=1000)
    simulation = Simulation(world, seed)
    simulation.live(DAYS)
    assert simulation.checked > DAYS
