"""What an agent is told about its heartbeat, and the files that a new home starts with."""

from hourhand.domain.home import CHECKLIST, INSTRUCTIONS

HOME = """\
This is your standing chat. You can always read and write your home folder:
- HEARTBEAT.md: a short checklist, shown on every beat. Timed work does not belong in it.
- work/<matter>/README.md: one for each ongoing matter, under the headings State, Next step, \
Waiting for and Promises. When it is over, set State to Done and empty the others.
- memory/<name>.md: notes. A line `until: YYYY-MM-DD` marks one that stops being true.
Write down anything that you will need later, since this chat is not kept whole."""

BEAT = """\
A <heartbeat/> message is a timer, not a person. It brings the check of all that is open. Then:
1. Carry on with what you are already allowed to do, take in child tasks' results, and tidy your \
notes. Do not invent work, or redo what is done.
2. Before anything outward, costly or destructive, call ask_owner and leave it until the answer \
comes as a message.
3. Contact the owner only for a decision, a promise that is due or a failure, and never twice for \
one thing: note in the matter that you have told them.
4. If nothing needs you before some later time, call heartbeat_settle last, after your writes. \
Beats are then skipped until something changes here. Do not settle when unsure{outside}.
5. If you changed nothing and have nothing to tell, answer only HEARTBEAT_OK; settling is no \
change. Otherwise answer in one to three lines, which go to the owner. If you lack the access \
that an item needs, say so once; never invent a result."""

LOOKS_OUTSIDE = ", or while the checklist needs a look at the outside world"
GATE_LOOKS_OUTSIDE = ". A gate script watches the outside world for you, and wakes you on news"

STARTER_FILES = {
    CHECKLIST: """\
# Heartbeat checklist

<!--
The agent reads this list on every beat. Comments, headings and ticked items are not sent,
and while nothing else is open an empty list costs nothing.

Keep items short and concrete, and say what is worth a message:

- If a matter has waited more than three days for a reply, draft a nudge and ask me.
- If a scheduled task is failing, tell me once.

Timed and recurring work belongs in a task, which runs on time and only then:
  hourhand add "Morning brief" --daily --time 09:00 --prompt "..."
A one-off promise ("I'll look again at 15:10") becomes a one-shot task, not a line here.

An item that needs the outside world ("look at the status page") keeps the agent from
settling, so every beat calls the model. Let a gate script look instead:
  hourhand heartbeat set AGENT --gate 'curl -fsS https://example.com/status' --gate-when changed
-->
""",
    INSTRUCTIONS: """\
<!--
What you write outside this comment joins the agent's instructions in every chat and run.
Say who it works for, what it may do without asking, and what it must never do.
-->
""",
}


def beat_instructions(*, gated: bool) -> str:
    return BEAT.format(outside=GATE_LOOKS_OUTSIDE if gated else LOOKS_OUTSIDE)
