"""`mcp`."""

import typer

from hourhand.cli.common import connect

app = typer.Typer()


@app.command()
def mcp() -> None:
    """Serve the schedule tools over MCP, on standard input and output.

    An MCP client starts this command. It passes each request on to the running server, with the
    token that every other command uses.

    Examples:
        claude mcp add --scope user hourhand -- hourhand mcp
        codex mcp add hourhand -- hourhand mcp
    """
    # Says what is wrong with the server or the token before the slow import.
    connect().request("GET", "/me")

    import asyncio

    from hourhand.tools.mcp_relay import relay

    asyncio.run(relay())
