"""Figures for Prometheus. They come from the ledger, so firing a task does no work for them."""

import logging
import threading
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from itertools import accumulate, product
from typing import Any, get_args

from hourhand.domain.account import Actor
from hourhand.domain.outcome import Status
from hourhand.domain.run import RunKind
from hourhand.domain.task import State
from hourhand.errors import Forbidden
from hourhand.i18n import _
from hourhand.service.overview import VERSION
from hourhand.service.part import Part
from hourhand.store import counts, nodes, switches, tally
from hourhand.store.install import Install
from hourhand.store.transaction import Row, Tx

log = logging.getLogger(__name__)

MOST_FAILURES_LOGGED = 50
KINDS: tuple[str, ...] = get_args(RunKind)

Samples = Mapping[Any, float]


class Metrics(Part):
    """Counters start at zero with the server, and cover every node's runs."""

    def __init__(self, install: Install) -> None:
        super().__init__(install)
        self._lock = threading.Lock()
        with install.db.read() as tx:
            self._mark = tally.mark(tx)
        # A series that exists from the start shows its first increase.
        self._runs = Counter(dict.fromkeys(product(KINDS, filter(_is_final, Status)), 0))
        self._reasons = Counter[tuple[str, str]]()
        self._occurrences = Counter(dict.fromkeys(filter(_is_final, Status), 0))
        self._amounts = dict.fromkeys(tally.AMOUNTS, 0.0)
        buckets = len(tally.LATENESS_BOUNDS) + 1
        self._late = {kind: [0] * buckets for kind in KINDS}
        self._late_seconds = defaultdict[str, float](float)

    def catch_up(self) -> None:
        """Count the runs that have ended since the last call, and log those that failed."""
        with self._lock, self.install.db.read() as tx:
            mark = tally.mark(tx)
            totals = tally.totals(tx, self._mark, mark)
            any_failed = any(Status(row.status).wrong for row in totals)
            failures = (
                tally.failures(tx, self._mark, mark, MOST_FAILURES_LOGGED) if any_failed else []
            )
            self._mark = mark
            for row in totals:
                self._count(row)
        for run in failures:
            fields = {
                "run": run.id,
                "task": run.task_id,
                "status": run.status,
                "reason": run.reason,
            }
            log.warning("A run did not succeed", extra={"fields": fields})

    def _count(self, row: Row) -> None:
        self._runs[row.kind, row.status] += row.runs
        self._occurrences[row.status] += int(row.occurrences)
        if row.reason:
            self._reasons[row.status, row.reason] += row.runs
        for name in tally.AMOUNTS:
            self._amounts[name] += float(getattr(row, name))
        if row.bucket is not None:
            self._late[row.kind][row.bucket] += row.runs
            self._late_seconds[row.kind] += int(row.late_micros) / 1e6

    def scrape(self, actor: Actor, problem: str | None) -> bytes:
        """In Prometheus's text format. An admin's read-only token will do."""
        from prometheus_client import generate_latest

        if not actor.user.admin:
            raise Forbidden(_("Only an admin can do this."))
        actor.require("read")
        self.catch_up()
        with self._lock, self._reading(actor) as tx:
            return generate_latest(_Families([*self._counters(), *_gauges(tx, problem)]))

    def _counters(self) -> Iterator[Any]:
        from prometheus_client.core import CounterMetricFamily as Total
        from prometheus_client.core import HistogramMetricFamily

        tokens = {name.removesuffix("_tokens"): n for name, n in self._amounts.items()}
        cost = tokens.pop("cost")
        yield _family(Total, "runs", "Runs that ended.", self._runs, "kind", "status")
        yield _family(
            Total, "run_reasons", "Why runs did not succeed.", self._reasons, "status", "reason"
        )
        yield _family(Total, "occurrences", "Due times accounted for.", self._occurrences, "status")
        yield _family(Total, "tokens", "Model tokens of runs that ended.", tokens, "type")
        yield _family(Total, "cost_dollars", "Known cost of runs that ended.", {(): cost})
        lateness = HistogramMetricFamily(
            "hourhand_lateness_seconds", "From due time to start.", labels=["kind"]
        )
        bounds = [*(str(float(bound)) for bound in tally.LATENESS_BOUNDS), "+Inf"]
        for kind, buckets in self._late.items():
            if kind != "message":
                steps = list(zip(bounds, accumulate(buckets), strict=True))
                lateness.add_metric([kind], steps, self._late_seconds[kind])
        yield lateness


def _is_final(status: Status) -> bool:
    return status.final


def _gauges(tx: Tx, problem: str | None) -> Iterator[Any]:
    from prometheus_client.core import GaugeMetricFamily as Gauge

    depths = dict.fromkeys(product(KINDS, ("queued", "running")), 0) | counts.queue_depths(tx)
    tasks = dict.fromkeys(map(str, State), 0) | counts.tasks_by_state(tx)
    unsent = {"pending": 0, "failed": 0}
    for lane in counts.undelivered(tx):
        unsent[lane.status] += lane.messages
    overdue = max(0.0, (tx.now - (counts.next_due(tx) or tx.now)).total_seconds())
    yield _family(Gauge, "queue_depth", "Runs that have not ended.", depths, "kind", "status")
    yield _family(Gauge, "tasks", "Tasks.", tasks, "state")
    yield _family(Gauge, "undelivered", "Messages that have not arrived.", unsent, "status")
    yield _family(Gauge, "overdue_seconds", "Age of the oldest unhandled due time.", {(): overdue})
    yield _family(Gauge, "healthy", "1 while this node is dispatching.", {(): not problem})
    yield _family(Gauge, "scheduling", "0 if switched off.", {(): switches.scheduling_on(tx)})
    yield _family(Gauge, "nodes", "Servers that share the database.", {(): len(nodes.live(tx))})
    yield _family(Gauge, "build_info", "This node's version.", {VERSION: 1}, "version")


def _family(kind: Any, name: str, meaning: str, samples: Samples, *labels: str) -> Any:
    family = kind(f"hourhand_{name}", meaning, labels=labels)
    for key, value in samples.items():
        family.add_metric([key] if isinstance(key, str) else key, value)
    return family


class _Families:
    def __init__(self, families: list[Any]) -> None:
        self._families = families

    def collect(self) -> list[Any]:
        return self._families
