"""Every field of a task as an option, for `add`, `edit`, `test` and `preview`."""

from hourhand.cli.flags import Flag, section, under


def _when(kind: str) -> dict[str, str]:
    return {"schedule.kind": kind}


def _script(language: str) -> dict[str, str]:
    return _SCRIPT | {"action.language": language}


_REMINDER = {"action.kind": "reminder"}
_SCRIPT = {"action.kind": "script"}
_AGENT = {"action.kind": "agent"}

# fmt: off
SCHEDULE = section("When", [
    Flag("--at TIME", "schedule.at", 'Once: 5m, 17:00, "tomorrow 9am".', implies=_when("at")),
    Flag("--every DURATION", "schedule.every", "At a fixed interval: 90s, 1h30m, 2d.",
         implies=_when("every")),
    Flag("--anchor TIME", "schedule.anchor", "The interval's first time. Default: --start, or "
         "else one interval from now.", implies=_when("every")),
    Flag("--hourly", None, "Every hour, on the clock.", "switch", _when("hourly")),
    Flag("--hours N", "schedule.hours", "Hourly, but every 2, 3, 4, 6, 8 or 12 hours.",
         implies=_when("hourly")),
    Flag("--minute N", "schedule.minute", "Hourly, at this minute.", implies=_when("hourly")),
    Flag("--daily", None, "Every day at --time.", "switch", _when("daily")),
    Flag("--weekly DAYS", "schedule.days", "On weekdays at --time: mon-fri, sat,sun.", "list",
         _when("weekly")),
    Flag("--monthly DAYS", "schedule.days", "On days of the month at --time: 1,15,last.", "list",
         _when("monthly")),
    Flag("--time TIMES", "schedule.times", "Times of day: 09:00,17:30.", "list"),
    Flag("--cron EXPRESSION", "schedule.expr", "Five fields, or six with seconds first.",
         implies=_when("cron")),
    Flag("--manual", None, "Only when run or triggered.", "switch", _when("manual")),
    Flag("--tz ZONE", "timezone", "An IANA zone, or local to follow the server's machine. "
         "Default: your preference, or else this machine's zone."),
])

BOUNDS = section("Bounds", under("bounds", [
    Flag("--start TIME", "start", "Not before this time."),
    Flag("--end TIME", "end", "Not after this time."),
    Flag("--active-hours RANGE", "active_hours", "Only in these hours: 09:00-18:00."),
    Flag("--active-days DAYS", "active_days", "Only on these days: mon-fri.", "list"),
    Flag("--max-runs N", "max_runs", "Complete after this many runs."),
    Flag("--working-days COUNTRY", "working_days", "Leave out a country's days off: US, JP."),
    Flag("--jitter DURATION", "jitter", "Delay every time by one fixed amount below this."),
]))

_ACTION = section("What (@FILE reads a file, and @- standard input)", [
    Flag("--remind TEXT", "action.text", "Send this text as typed.", "text", _REMINDER),
    Flag("--bash SCRIPT", "action.source", "Run a Bash script.", "text", _script("bash")),
    Flag("--python SCRIPT", "action.source", "Run a Python script.", "text", _script("python")),
    Flag("--prompt TEXT", "action.prompt", "Give an agent this prompt.", "text", _AGENT),
])

_PLAIN = section("Reminders and scripts", [
    Flag("--repeat DURATION", "action.repeat.every", "Send a reminder again until it is done.",
         implies=_REMINDER),
    Flag("--repeat-limit N", "action.repeat.limit", "At most this many times. Default: 5.",
         implies=_REMINDER),
    Flag("--monitor/--no-monitor", "action.monitor", "A script's output is an incident: sent at "
         "once, then hourly, with a notice when it clears.", "switch", _SCRIPT),
    Flag("--sandbox/--no-sandbox", "action.sandbox", "Run a script with no network and no view "
         "of your files.", "switch", _SCRIPT),
])

SECRETS = Flag("--secret NAMES", "secrets", "Saved secrets to pass as environment variables.",
               "list", names="/secrets")

MODEL = Flag("--model MODEL", "model", "PROVIDER:MODEL, or a saved endpoint.", names="/models")
THINKING = Flag("--thinking LEVEL", "thinking", "off, minimal, low, medium, high or xhigh.")
TOOLS = Flag("--tools TOOLS", "tools", "Any of web, files, shell, memory and host. Default: none.",
             "list")

EQUIPMENT = [
    MODEL,
    THINKING,
    Flag("--fallback MODELS", "fallbacks", "Models to try if that one fails.", "list"),
    TOOLS,
    Flag("--project NAME", "project", "The folder to work in.", names="/projects"),
    Flag("--mcp-server NAMES", "mcp_servers", "Saved MCP servers to use.", "list",
         names="/mcp-servers"),
    Flag("--skill NAMES", "skills", "Skills to attach.", "list"),
]

AGENT = Flag("--agent NAME", "agent", "The agent it belongs to. Default: main.", names="/agents")

_PROMPT = [flag._replace(implies=_AGENT) for flag in under("action", [
    *EQUIPMENT,
    Flag("--chat CHAT", "chat_id", "Work in a pinned chat, by title or id, with its model."),
    Flag("--quiet-allowed/--no-quiet-allowed", "quiet_allowed",
         "Only when it matters: a reply of NO_REPLY is not delivered.", "switch"),
    Flag("--max-requests N", "max_requests", "Model requests in one run. Default: 100."),
    Flag("--max-tokens N", "max_tokens", "Tokens in one run. Default: 2 million."),
])]

GATE = [
    Flag("--gate SCRIPT", "gate.source", "A Bash script that decides whether the agent wakes.",
         "text", {"action.gate.language": "bash"}),
    Flag("--gate-python SCRIPT", "gate.source", "The same, in Python.", "text",
         {"action.gate.language": "python"}),
    Flag("--gate-when WHEN", "gate.when", "Wake on any output (the default), or when it has "
         "changed: output or changed."),
    Flag("--gate-sandbox/--no-gate-sandbox", "gate.sandbox", "Run the gate in the sandbox.",
         "switch"),
]

_INPUTS = [flag._replace(implies={**_AGENT, **flag.implies}) for flag in under("action", [
    Flag("--upstream TASKS", "upstream", "Hand over these tasks' latest results.", "list",
         names="/tasks"),
    Flag("--upstream-required/--no-upstream-required", "upstream_required",
         "Skip the run if one has no result.", "switch"),
    Flag("--upstream-max-age DURATION", "upstream_max_age", "Skip the run if one is older."),
    Flag("--after-upstream/--no-after-upstream", "after_upstream",
         "Also start whenever an upstream succeeds.", "switch"),
    Flag("--previous-result/--no-previous-result", "previous_result",
         "Hand over the task's own last result.", "switch"),
    *GATE,
])]

_RESULTS = section("Results", [
    Flag("--notify CHANNELS", "channels", "Where results go, or none. Default: your default "
         "channels, and inbox for a reminder or script.", "list", names="/channels"),
    Flag("--notify-failure CHANNELS", "failure_channels", "Where failures go, besides the inbox.",
         "list", names="/channels"),
    Flag("--popup/--no-popup", "notify", "Raise a system notification on success. Default: on.",
         "switch"),
])

BUDGET = [
    Flag("--daily-cost DOLLARS", "daily_cost", "The most to spend in a day."),
    Flag("--monthly-cost DOLLARS", "monthly_cost", "The most to spend in a month."),
    Flag("--daily-tokens N", "daily_tokens", "The most tokens in a day."),
    Flag("--monthly-tokens N", "monthly_tokens", "The most tokens in a month."),
]

_RUNNING = section("Running", [
    Flag("--catch-up/--no-catch-up", "catch_up", "Run the newest missed time however late. "
         "Default: on for schedules that fire about daily or less.", "switch"),
    Flag("--catch-up-within DURATION", "catch_up_within", "Catch up only if no later than this."),
    Flag("--timeout DURATION", "timeout", "Default: 5m for scripts and 30m for agents."),
    Flag("--retries N", "retries", "Further attempts after a failure. Default: 0."),
    Flag("--retry-interrupted/--no-retry-interrupted", "retry_interrupted",
         "Run again after a crash or shutdown.", "switch"),
    *under("action", [SECRETS]),
    Flag("--node LABEL", "node", "Run only on a node with this label."),
    Flag("--key KEY", "key", "A stable name for scripts: adding it twice makes one task."),
])
# fmt: on

TASK = [
    *SCHEDULE,
    *_ACTION,
    *_RESULTS,
    *_PLAIN,
    *section("Agents", [AGENT, *_PROMPT]),
    *section("What an agent is handed", _INPUTS),
    *BOUNDS,
    *_RUNNING,
    *section("Budget", under("budget", BUDGET)),
]
