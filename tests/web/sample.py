"""An install with a few days behind it, so that every page has something to show."""

from datetime import UTC, datetime
from pathlib import Path

from tests.support.api import agent, at, daily, every, reminder, script
from tests.support.model import Text, call

BRIEFING = """\
### Three things this morning

1. **Rates on hold.** The central bank kept its rate unchanged and signalled a cut by summer.
2. **Chip exports rose 12%** in February, led by memory. [Source](https://example.com/chips)
3. **A storm** reaches the coast tonight. Trains may be delayed after 21:00.

| Index | Close | Change |
|---|---|---|
| S&P 500 | 6,912 | +0.4% |
| Nikkei 225 | 51,230 | -0.2% |
"""
BACKUP = """\
if [ "$(cat count 2>/dev/null | wc -l)" = 1 ]; then
  echo >> count; echo "rsync: connection to nas timed out" >&2; exit 12
fi
echo >> count; echo "Copied 214 files (1.8 GB) to nas:/photos"
"""
MATTER = """\
# State
The certificate for example.com expires on 18 March.
# Next step
Renew it once the DNS change is live.
# Waiting for
The registrar's confirmation.
"""


def weekly(days, *times):
    return {"kind": "weekly", "days": days, "times": times}


def furnish(world, model, days="2d"):
    """Gives the addresses of the pages that now exist."""
    endpoint = {"provider": "openai-chat", "base_url": model.url, "api_key": "sk-sample-key"}
    prices = {"input_price": 3, "output_price": 15}
    world.post("/models", {"name": "local", "model": "qwen3", **endpoint, **prices})
    world.patch("/me/preferences", {"model": "local:qwen3"})
    world.post("/secrets", {"name": "GITHUB_TOKEN", "value": "sample-value"})
    model.respond = lambda request: Text(
        BRIEFING, input_tokens=9000 + 5300 * (len(model.requests) % 4), output_tokens=640
    )
    world.add(reminder("Tea is ready."), at("5m"), name="Tea")
    monthly = {"kind": "monthly", "days": [25], "times": ["10:00"]}
    world.add(reminder("The rent is due."), monthly, name="Pay the rent")
    world.add(agent(), weekly("fri", "17:00"), name="Weekly dependency review", paused=True)
    world.add(script("true", monitor=True), every("3h"), name="Disk check")
    world.add(reminder("Time for a glass of water."), daily("11:00", "15:00"), name="Drink water")
    backup = world.add(script(BACKUP), daily("02:30"), name="Back up photos")
    gate = {"source": "echo v2.4.1", "when": "changed"}
    world.add(agent("Summarise the new release.", gate=gate), every("6h"), name="Release watch")
    brief = agent("Find the most important stories of the past day.", tools=["web"])
    brief = world.add(brief, weekly("mon-fri", "08:30"), name="Morning briefing")
    world.advance(days)
    world.now = datetime.fromtimestamp(world.now.timestamp() + 600, UTC)

    chat = world.post("/chats", {"title": "Planning", "pinned": True})
    new = {"name": "Stretch", "remind": "Stand up and stretch.", "cron": "0 15 * * 1-5"}
    model.script(call("schedule_create", **new), "Here is the reminder. Shall I create it?")
    world.say(chat, "Remind me to stretch every weekday at 15:00.")
    main = world.patch("/agents/main", {"heartbeat": {"enabled": True}})
    world.call("PUT", "/agents/main/checklist", {"text": "- Is a certificate about to expire?\n"})
    (matter := Path(main["home"], "work", "certificate")).mkdir(parents=True)
    (matter / "README.md").write_text(MATTER)
    world.post("/agents/main/settle", {"next": "3h"})

    answer = world.runs(brief)[-1]
    return [
        *("/", "/?state=finished", "/week", "/templates", "/tasks/new", "/tasks/new?template=disk"),
        *(f"/tasks/{backup['id']}", f"/tasks/{brief['id']}/edit", "/runs", f"/runs/{answer['id']}"),
        *("/inbox", "/chats", "/chats/new", f"/chats/{chat['id']}", f"/chats/{answer['chat_id']}"),
        *("/agents", "/agents/main", "/usage", "/settings", "/settings/models", "/import"),
        *("/settings/channels", "/settings/secrets", "/settings/projects", "/settings/account"),
        *("/settings/cli-agents", "/settings/mcp-servers", "/settings/models/local"),
        *("/admin/users", "/admin/users/admin", "/admin/workspaces", "/admin/audit"),
    ]
