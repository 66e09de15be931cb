"""Every command by name, so that running one imports and builds no other."""

from typing import NamedTuple


class Entry(NamedTuple):
    module: str
    """In `hourhand.cli`, with an `app` that holds the command."""
    summary: str


SECTIONS = {
    "Server": {
        "serve": Entry("server", "Run the server"),
        "status": Entry("status", "Show whether all is well"),
        "open": Entry("status", "Open the web app, signed in"),
        "scheduling": Entry("status", "Turn all scheduling on or off"),
    },
    "Tasks": {
        "add": Entry("editing", "Create a reminder, a script or an agent task"),
        "preview": Entry("editing", "Show when a schedule would fire"),
        "templates": Entry("templates", "List ready-made tasks"),
        "list": Entry("tasks", "List tasks"),
        "show": Entry("tasks", "Show a task"),
        "edit": Entry("editing", "Change a task"),
        "pause": Entry("tasks", "Stop tasks from firing"),
        "resume": Entry("tasks", "Let tasks fire again"),
        "rm": Entry("tasks", "Delete tasks and their history"),
        "test": Entry("editing", "Try a task or a draft once"),
        "trigger": Entry("tasks", "Give a task a secret URL that starts it"),
    },
    "Runs and results": {
        "run": Entry("runs", "Run a task now"),
        "runs": Entry("runs", "List runs"),
        "logs": Entry("runs", "Print a run's output"),
        "cancel": Entry("runs", "Stop a run"),
        "why": Entry("runs", "Explain what became of a time"),
        "resend": Entry("runs", "Send a run's messages again"),
        "inbox": Entry("inbox", "Read reminders, results and failures"),
        "channel": Entry("channels", "Manage where results go"),
    },
    "Agents": {
        "chat": Entry("chats", "Talk to an agent"),
        "ask": Entry("asks", "Answer agents' questions and approvals"),
        "model": Entry("models", "Manage models and their keys"),
        "agent": Entry("agents", "Manage agents"),
        "heartbeat": Entry("heartbeats", "Set up and check heartbeats"),
        "project": Entry("resources", "Name the folders that agents work in"),
        "cli-agent": Entry("resources", "Manage CLI agents"),
        "mcp-server": Entry("resources", "Manage MCP servers for agents to use"),
        "secret": Entry("resources", "Store secrets for scripts and commands"),
        "mcp": Entry("mcp", "Serve the schedule tools over standard input and output"),
    },
    "Spending and accounts": {
        "usage": Entry("spending", "Show tokens and cost"),
        "budget": Entry("spending", "Show and set budgets"),
        "preferences": Entry("rules", "Set your zone, language and defaults"),
        "user": Entry("accounts", "Manage users"),
        "workspace": Entry("accounts", "Manage workspaces"),
        "token": Entry("accounts", "Manage API tokens"),
        "policy": Entry("rules", "Show and set what a workspace allows"),
        "audit": Entry("accounts", "Show who changed what"),
    },
    "Files and upkeep": {
        "export": Entry("transfer", "Write tasks as YAML"),
        "apply": Entry("transfer", "Make tasks match a YAML file"),
        "import": Entry("transfer", "Bring in tasks from OpenClaw, Hermes or a crontab"),
        "doctor": Entry("upkeep", "Check the install and suggest remedies"),
        "backup": Entry("upkeep", "Write a backup"),
        "restore": Entry("upkeep", "Restore a backup"),
        "service": Entry("upkeep", "Keep the server running across reboots"),
        "move-to-postgres": Entry("upkeep", "Move a SQLite install into PostgreSQL"),
    },
}
COMMANDS = {name: entry for section in SECTIONS.values() for name, entry in section.items()}
