"""`ask`."""

from typing import Annotated

import typer

from hourhand.cli.common import Json, Limit, connect, option, text_or_file
from hourhand.cli.formats import relative, state
from hourhand.cli.output import details, hint, print_json, say, styled
from hourhand.client.shapes import Ask

app = typer.Typer()
asks = typer.Typer(help="Agents' questions, approvals, and proposed changes to tasks.")
app.add_typer(asks, name="ask")

AskId = Annotated[int, typer.Argument(metavar="ID", help="An ask's id.")]


@asks.command("list")
def list_asks(
    everything: Annotated[bool, option("--all -a", "Answered and closed ones too.")] = False,
    agent: Annotated[str | None, option("--agent NAME", "Only this agent's.")] = None,
    limit: Limit = 20,
    as_json: Json = False,
) -> None:
    """List what waits for your answer.

    Examples:
        hourhand ask
    """
    page = connect().page("/asks", limit, agent=agent, state=None if everything else "waiting")
    if as_json:
        print_json(page)
    elif page["items"]:
        for ask in page["items"]:
            _show(ask)
        hint("Answer with `hourhand ask answer ID TEXT`. Approvals and proposals take yes or no.")
    else:
        say("Nothing waits for an answer.")


def _show(ask: Ask) -> None:
    """In full, since nobody should approve what they cannot read."""
    source = f" from {ask['agent']}" if ask["agent"] else ""
    heading = styled(f"{ask['id']}  {ask['kind'].title()}{source}", "bold")
    say(heading, f", {relative(ask['created_at'])}: ", state(ask["state"]))
    details([("Asks", ask["text"]), ("Answer", ask["answer"])], indent=2)


@asks.command()
def answer(
    id: AskId,
    text: Annotated[list[str], typer.Argument(metavar="TEXT", help="Your answer, or @FILE.")],
) -> None:
    """Answer a question in your own words, or an approval or proposal with yes or no.

    Examples:
        hourhand ask answer 3 Book the earlier flight
        hourhand ask answer 4 yes
    """
    connect().answer(id, text_or_file(" ".join(text), "text"))
    say(f"Answered ask {id}.")


@asks.command()
def close(id: AskId) -> None:
    """Close an ask without answering it.

    Examples:
        hourhand ask close 3
    """
    connect().request("POST", f"/asks/{id}/close")
    say(f"Closed ask {id}.")
