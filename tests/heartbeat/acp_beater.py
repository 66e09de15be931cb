"""A small ACP agent that, on a beat, does the first thing on its checklist and settles."""

import json
import sys
import urllib.request
import uuid
from pathlib import Path

opened = {}


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def update(kind, /, **fields):
    change = {"sessionUpdate": kind, **fields}
    send(method="session/update", params={"sessionId": opened["sessionId"], "update": change})


def use(tool):
    (server,) = opened["mcpServers"]
    headers = {header["name"]: header["value"] for header in server["headers"]}
    headers |= {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    call = {"method": "tools/call", "params": {"name": tool, "arguments": {}}}
    body = json.dumps({"jsonrpc": "2.0", "id": 1, **call}).encode()
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(urllib.request.Request(server["url"], body, headers)) as response:
        return json.load(response)["result"]["content"][0]["text"]


def write_a_note():
    path = Path(opened["cwd"], "memory/note.md")
    call = {
        "toolCallId": "1",
        "title": "Write",
        "kind": "edit",
        "rawInput": {"file_path": str(path)},
    }
    update("tool_call", locations=[{"path": str(path)}], **call)
    choices = [
        {"optionId": kind, "name": kind, "kind": kind} for kind in ("allow_once", "reject_once")
    ]
    asking = {"sessionId": opened["sessionId"], "toolCall": {"toolCallId": "1"}, "options": choices}
    send(id="ask", method="session/request_permission", params=asking)
    assert json.loads(input())["result"]["outcome"]["optionId"] == "allow_once"
    path.write_text("A note")
    update("tool_call_update", toolCallId="1", status="completed")


def beat(text):
    if "- Write a note" in text:
        write_a_note()
        return f"{use('heartbeat_settle')} Session: {'loaded' if opened['loaded'] else 'new'}"
    use("heartbeat_settle")
    return "HEARTBEAT_OK"


def handle(method, params):
    if method == "initialize":
        able = {"loadSession": True, "mcpCapabilities": {"http": True}}
        return {"protocolVersion": 1, "agentCapabilities": able}
    if method == "session/prompt":
        reply = beat(params["prompt"][-1]["text"])
        update("agent_message_chunk", content={"type": "text", "text": reply})
        return {"stopReason": "end_turn"}
    opened.update({"sessionId": uuid.uuid4().hex, "loaded": method == "session/load", **params})
    return {"sessionId": opened["sessionId"]}


for line in sys.stdin:
    request = json.loads(line)
    send(id=request["id"], result=handle(request["method"], request["params"]))
