"""An account with one of everything, all of it marked so that a leak shows."""

import sqlalchemy as sa

from hourhand.store import accounts, asks, tables
from tests.faults.scripts import begin
from tests.support.api import agent, daily, eventually, reminder, script

CONTENT = "zebra"
"""In every text. No request holds it, so no answer to someone else may."""
NAME = "okapi"
"""What things are addressed by. An answer may repeat it only from the request."""


def furnish(world, owner, model, receiver, folder):
    """`owner` is an admin. Gives their ids and names, by the word before them in a path."""
    model.script(f"{CONTENT} reply")
    (project := folder / CONTENT).mkdir()
    saved = {
        "channels": {"url": receiver.url},
        "models": {"provider": "openai-chat", "base_url": f"{model.origin}/{CONTENT}"},
        "secrets": {"value": f"{CONTENT} value"},
        "projects": {"path": str(project)},
        "cli-agents": {"command": [f"{folder}/{CONTENT}-agent"]},
        "mcp-servers": {"command": [f"{folder}/{CONTENT}-server"]},
    }
    things = {}
    for kind, fields in saved.items():
        resource = owner.post(f"/{kind}", {"name": NAME, **fields})
        things[kind] = [resource["name"], resource["id"]]
    owner.post("/agents", {"name": NAME, "instructions": CONTENT})
    for name in ("main", NAME):
        owner.call("PUT", f"/agents/{name}/checklist", {"text": f"- {CONTENT}"})
    tasks = [
        owner.add(action, daily("09:00"), name=f"{CONTENT} task", key=key, channels=["inbox", NAME])
        for key, action in (
            (NAME, agent(f"{CONTENT} prompt")),
            (None, reminder(f"{CONTENT} text")),
            (None, script(f"echo {CONTENT} >&2; exit 1")),
            (None, script(f"echo {CONTENT} begun; sleep 280")),
        )
    ]
    runs = [owner.run(task) for task in tasks[:3]]
    chat = owner.patch(f"/chats/{runs[0]['chat_id']}", {"pinned": True})
    with world.db.write() as tx:
        user = accounts.user(tx, int(owner.get("/me")["id"]))
        ask = asks.add(tx, user, "question", f"{CONTENT}?", agent="main", chat_id=int(chat["id"]))
    eventually(lambda: not owner.get("/status")["undelivered"])
    return things | {
        "agents": [NAME],
        "tasks": [task["id"] for task in tasks],
        "runs": [*(run["id"] for run in runs), begin(owner, tasks[3])],
        "chats": [chat["id"]],
        "asks": [ask.id],
        "deliveries": [runs[0]["deliveries"][0]["id"]],
        "inbox": [item["id"] for item in owner.inbox()],
        "tokens": [token["id"] for token in owner.items("/tokens")],
        "users": [user.name],
        "workspaces": [user.workspace],
    }


def snapshot(world, owner_id):
    """Every row and file of theirs, but for browser sessions, which tests open as they go."""
    found = {}
    with world.db.read() as tx:
        for table in tables.metadata.sorted_tables:
            owner = table.c.id if table is tables.users else table.c.get("owner_id")
            if owner is not None and table is not tables.audit:
                rows = tx.all(sa.select(table).where(owner == owner_id))
                found[table.name] = {row for row in rows if getattr(row, "kind", "") != "session"}
    homes = world.folder.home(owner_id, "main").parent
    return found | {"files": {path: path.read_bytes() for path in homes.rglob("*.md")}}
