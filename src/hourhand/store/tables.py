"""The schema. Invariants are indexes.

The busy tables carry no foreign keys, whose checks would halve a burst's speed on PostgreSQL:
`store.erasing` and `store.pruning` remove dependent rows themselves.
"""

from typing import Any

import sqlalchemy as sa
from sqlalchemy import BigInteger, Column, Double, Index, Integer, Table, Text

from hourhand.store.types import Instant, Key

metadata = sa.MetaData()


def _table(name: str, *parts: Any) -> Table:
    """Ids are never reused, so a stale id cannot name something else."""
    key = Column("id", Key, primary_key=True)
    return Table(name, metadata, key, *parts, sqlite_autoincrement=True)


def _owned(name: str, *parts: Any) -> Table:
    owner = (_needed("owner_id", BigInteger), _needed("workspace_id", BigInteger))
    return _table(name, *owner, _needed("created_at", Instant), *parts)


def _needed(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, nullable=False)


def _count(name: str, start: int = 0) -> Column[int]:
    return Column(name, BigInteger, nullable=False, server_default=sa.text(str(start)))


def _flag(name: str, start: bool = False) -> Column[bool]:
    default = sa.true() if start else sa.false()
    return Column(name, sa.Boolean, nullable=False, server_default=default)


def _partial(name: str, *columns: str, where: sa.TextClause, unique: bool = False) -> Index:
    return Index(name, *columns, unique=unique, sqlite_where=where, postgresql_where=where)


def _when_set(name: str, column: str, *more: str, unique: bool = False) -> Index:
    return _partial(name, column, *more, where=sa.text(f"{column} IS NOT NULL"), unique=unique)


# A query uses a partial index only if it repeats the index's condition as a literal.
QUEUED = sa.text("status = 'queued'")
RUNNING = sa.text("status = 'running'")
UNFINISHED = sa.text("finished_at IS NULL")
OCCUPYING = sa.text("finished_at IS NULL AND \"trigger\" <> 'test'")
UNSUCCESSFUL = sa.text("status <> 'succeeded'")
PENDING = sa.text("status = 'pending'")
UNSENT = sa.text("status <> 'sent'")
UNREAD = sa.text("read = FALSE")
DONE = sa.text("done = TRUE")
SPECIAL = sa.text("role <> 'ordinary'")
UNSEEN = sa.text("unseen")

settings = Table(
    "settings", metadata, Column("name", Text, primary_key=True), _needed("value", Text)
)

workspaces = _table(
    "workspaces",
    _needed("name", Text),
    _needed("policy", Text),
    Index("workspaces_name", "name", unique=True),
)

users = _table(
    "users",
    _needed("name", Text),
    _needed("role", Text),
    Column("workspace_id", sa.ForeignKey("workspaces.id"), nullable=False),
    Column("password_hash", Text),
    _flag("disabled"),
    _needed("preferences", Text),
    _needed("budget", Text),
    _needed("created_at", Instant),
    Index("users_name", "name", unique=True),
)

tokens = _owned(
    "tokens",
    _needed("name", Text),
    _needed("kind", Text),
    _needed("digest", Text),
    _needed("scopes", Text),
    Column("expires_at", Instant),
    Index("tokens_digest", "digest", unique=True),
)

nodes = _table("nodes", _needed("host", Text), _needed("labels", Text), Column("lease", Instant))

resources = _owned(
    "resources",
    _needed("kind", Text),
    _needed("name", Text),
    _needed("label", Text),
    _needed("shown", Text),
    _needed("sealed", Text),
    _flag("shared"),
    Index("resources_name", "owner_id", "kind", "name", unique=True),
)

agents = _owned(
    "agents",
    _needed("name", Text),
    _needed("spec", Text),
    Column("chat_id", BigInteger),
    Column("heartbeat_task_id", BigInteger),
    _flag("skip_settled", start=True),
    Column("declaration", Text),
    Index("agents_name", "owner_id", "name", unique=True),
)

tasks = _owned(
    "tasks",
    _needed("state", Text),
    Column("next_run_at", Instant),
    _count("revision", start=1),
    _count("fired"),
    _count("succeeded"),
    _count("failed"),
    _count("failure_streak"),
    _flag("troubled"),
    _needed("role", Text),
    Column("parent_id", BigInteger),
    Column("payer_id", BigInteger),
    _count("depth"),
    _needed("updated_at", Instant),
    Column("state_reason", Text),
    Column("gate_digest", Text),
    Column("trigger_digest", Text),
    Column("typed_times", Text),
    # From here to `reminder`: copies of parts of `spec`, made by store.tasks for queries to use.
    _needed("name", Text),
    _needed("folded_name", Text),
    Column("key", Text),
    _needed("agent", Text),
    _needed("kind", Text),
    Column("chat_id", BigInteger),
    Column("node", Text),
    _needed("timing", Text),
    _needed("routing", Text),
    Column("reminder", Text),
    _needed("spec", Text),
    _when_set("tasks_due", "next_run_at", "id"),
    Index("tasks_listed", "owner_id", "id", "state", "kind", "agent", "folded_name"),
    Index("tasks_state", "owner_id", "state", "id"),
    Index("tasks_agent", "owner_id", "agent", "id"),
    _partial("tasks_special", "owner_id", "agent", "role", "id", where=SPECIAL),
    Index("tasks_name", "owner_id", "folded_name"),
    _when_set("tasks_key", "key", "owner_id", unique=True),
    _when_set("tasks_chat", "chat_id"),
    _when_set("tasks_parent", "parent_id"),
    _when_set("tasks_node", "node"),
    _when_set("tasks_trigger", "trigger_digest", unique=True),
)

task_links = Table(
    "task_links",
    metadata,
    Column("task_id", BigInteger, primary_key=True),
    Column("upstream_id", BigInteger, primary_key=True),
    _flag("starts"),
    Index("task_links_upstream", "upstream_id"),
)

# Those whose history has yet to be erased.
deleted_tasks = Table(
    "deleted_tasks", metadata, Column("task_id", BigInteger, primary_key=True, autoincrement=False)
)

runs = _owned(
    "runs",
    Column("task_id", BigInteger),
    Column("revision", BigInteger),
    _needed("kind", Text),
    _needed("trigger", Text),
    _count("attempt", start=1),
    _count("occurrences"),
    Column("scheduled_for", Instant),
    Column("missed_until", Instant),
    _needed("status", Text),
    Column("reason", Text),
    Column("not_before", Instant),
    Column("give_up_at", Instant),
    Column("started_at", Instant),
    Column("finished_at", Instant),
    Column("node", Text),
    Column("node_id", BigInteger),
    _flag("cancelling"),
    Column("chat_id", BigInteger),
    _flag("hidden"),
    _flag("quiet"),
    Column("exit_code", Integer),
    Column("model", Text),
    _count("input_tokens"),
    _count("output_tokens"),
    _count("cache_read_tokens"),
    Column("cost", Double),
    Column("warnings", Text),
    Column("error", Text),
    Column("request", Text),
    Column("output", Text, nullable=False, server_default=""),
    Index("runs_once_per_occurrence", "task_id", "scheduled_for", "attempt", unique=True),
    _partial("runs_one_per_task", "task_id", where=OCCUPYING, unique=True),
    _partial("runs_one_per_chat", "chat_id", where=RUNNING, unique=True),
    _partial("runs_queue", "kind", "owner_id", "id", where=QUEUED),
    _when_set("runs_held_back", "not_before"),
    _when_set("runs_impatient", "give_up_at"),
    _partial("runs_unfinished", "task_id", where=UNFINISHED),
    _partial("runs_unsuccessful", "owner_id", "status", "id", where=UNSUCCESSFUL),
    Index("runs_of_task", "task_id", "id"),
    Index("runs_of_owner", "owner_id", "id", "kind"),
    _when_set("runs_of_chat", "chat_id", "finished_at"),
)

chunks = _table(
    "chunks",
    _needed("run_id", BigInteger),
    _needed("text", Text),
    Index("chunks_of_run", "run_id", "id"),
)

reservations = Table(
    "reservations",
    metadata,
    Column("run_id", BigInteger, primary_key=True, autoincrement=False),
    _needed("owner_id", BigInteger),
    _needed("workspace_id", BigInteger),
    _needed("payer_id", BigInteger),
    _count("tokens"),
    _needed("cost", Double),
)

spending = Table(
    "spending",
    metadata,
    Column("owner_id", BigInteger, primary_key=True),
    Column("day", Text, primary_key=True),
    Column("model", Text, primary_key=True),
    Column("payer_id", BigInteger, primary_key=True),
    _needed("workspace_id", BigInteger),
    _needed("name", Text),
    _count("requests"),
    _count("unpriced"),
    _count("avoided"),
    _count("input_tokens"),
    _count("output_tokens"),
    _count("cache_read_tokens"),
    _needed("cost", Double),
    Index("spending_of_payer", "payer_id", "day"),
    Index("spending_of_workspace", "workspace_id", "day"),
    sqlite_with_rowid=False,
)

chats = _owned(
    "chats",
    _needed("updated_at", Instant),
    _needed("agent", Text),
    _needed("backend", Text),
    Column("task_id", BigInteger),
    _flag("standing"),
    _flag("talked_in"),
    _flag("pinned"),
    _flag("archived"),
    _flag("unread"),
    Column("title", Text),
    _needed("equipment", Text),
    Column("context", Text),
    Index("chats_listed", "owner_id", "archived", "updated_at", "id"),
    Index("chats_pinned", "owner_id", "archived", "pinned", "updated_at", "id"),
    Index("chats_of_agent", "owner_id", "agent", "archived", "updated_at", "id"),
    _when_set("chats_of_task", "task_id"),
)

messages = _owned(
    "messages",
    _needed("chat_id", BigInteger),
    Column("run_id", BigInteger),
    _needed("role", Text),
    _flag("failed"),
    _flag("quiet"),
    _flag("unseen"),
    Column("tool", Text),
    Column("arguments", Text),
    _needed("text", Text),
    Index("messages_of_chat", "chat_id", "id"),
    _when_set("messages_of_run", "run_id"),
    _partial("messages_unseen", "chat_id", where=UNSEEN),
)

asks = _owned(
    "asks",
    _needed("kind", Text),
    Column("agent", Text),
    Column("chat_id", BigInteger),
    Column("run_id", BigInteger),
    _needed("state", Text),
    Column("answered_at", Instant),
    Column("answer", Text),
    _needed("text", Text),
    Column("payload", Text),
    Index("asks_listed", "owner_id", "state", "id"),
    _when_set("asks_of_chat", "chat_id"),
)

inbox = _owned(
    "inbox",
    _needed("updated_at", Instant),
    _needed("kind", Text),
    Column("task_id", BigInteger),
    Column("run_id", BigInteger),
    _flag("read"),
    _flag("done"),
    Column("remind_at", Instant),
    _flag("snoozed"),
    _count("repeats"),
    _count("count", start=1),
    Column("cause", Text),
    _flag("open"),
    Column("alerted_at", Instant),
    # A result has neither: it shows its task's name and its run's output.
    Column("title", Text),
    Column("text", Text),
    Index("inbox_listed", "owner_id", "updated_at", "id"),
    _partial("inbox_unread", "owner_id", "read", "updated_at", "id", where=UNREAD),
    _partial("inbox_done", "owner_id", "done", "updated_at", "id", where=DONE),
    Index("inbox_of_run", "run_id"),
    _when_set("inbox_cause", "cause", "owner_id"),
    _when_set("inbox_returning", "remind_at"),
    _partial("inbox_notices", "task_id", where=sa.text("text IS NOT NULL")),
)

deliveries = _owned(
    "deliveries",
    Column("task_id", BigInteger),
    Column("run_id", BigInteger),
    _needed("channel", Text),
    _needed("type", Text),
    Column("status", Text, nullable=False, server_default="pending"),
    _count("attempts"),
    _count("parts_sent"),
    Column("next_attempt_at", Instant),
    Column("node_id", BigInteger),
    Column("sent_at", Instant),
    Column("error", Text),
    Column("title", Text),
    Column("text", Text),
    _partial("deliveries_due", "owner_id", "channel", "next_attempt_at", "id", where=PENDING),
    _partial("deliveries_unsent", "owner_id", "id", where=UNSENT),
    Index("deliveries_of_run", "run_id"),
)

audit = _owned(
    "audit",
    _needed("interface", Text),
    _needed("action", Text),
    Column("subject_id", BigInteger),
    _needed("subject", Text),
)
