"""A real MCP server: on standard input, or over HTTP on the socket whose descriptor is given."""

import os
import sys

import uvicorn
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

server = MCPServer("sample")


@server.tool()
def add(a: int, b: int) -> str:
    if a < 0:
        raise ToolError("Only counting numbers.")
    return str(a + b)


@server.tool()
def environment() -> str:
    return " ".join(os.environ)


@server.tool()
def crash() -> str:
    os._exit(1)


if __name__ == "__main__":
    if sys.argv[1].isdigit():
        uvicorn.run(server.streamable_http_app(), fd=int(sys.argv[1]), log_level="error")
    else:
        print("Starting up", flush=True)
        server.run()
