"""A small ACP agent. Its prompt is a JSON list of things to do, and its argument a way to start."""

import json
import os
import sys
import time
from pathlib import Path

START = sys.argv[1]
chosen = {"model": "small", "mode": "yolo", "thought_level": "low"}
OFFERED = {
    "model": ["small", "large"],
    "mode": ["yolo", "default"],
    "thought_level": ["low", "high"],
}
opened = {}


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def update(kind, /, **fields):
    send(
        method="session/update",
        params={"sessionId": "s", "update": {"sessionUpdate": kind, **fields}},
    )


def say(text):
    update("agent_message_chunk", content={"type": "text", "text": text})


def options():
    def option(name):
        values = [{"value": value, "name": value} for value in OFFERED[name]]
        named = {"id": f"{name}-id", "name": name, "category": name, "type": "select"}
        return {**named, "currentValue": chosen[name], "options": values}

    return {"configOptions": [option(name) for name in OFFERED]}


def ask(call):
    call = {"toolCallId": os.urandom(4).hex(), "title": "a call", **call}
    update("tool_call", **call)
    kinds = ("allow_always", "allow_once", "reject_once")
    choices = [{"optionId": kind, "name": kind, "kind": kind} for kind in kinds]
    asking = {"sessionId": "s", "toolCall": {"toolCallId": call["toolCallId"]}, "options": choices}
    send(id="ask", method="session/request_permission", params=asking)
    answer = json.loads(input())["result"]["outcome"]["optionId"]
    status = "failed" if answer == "reject_once" else "completed"
    update("tool_call_update", toolCallId=call["toolCallId"], status=status, rawOutput=answer)


def flood(how):
    while True:
        say("on " * 1000) if how == "text" else sys.stdout.write(how * 1000)


def hang(_):
    say("waiting")
    while START == "deaf":
        time.sleep(1)
    assert json.loads(input())["method"] == "session/cancel"


def prompt(params):
    texts = [block["text"] for block in params["prompt"]]
    with open("session", "a") as history:
        history.write(".")
    turns = len(Path("session").read_text())
    seen = {"chosen": chosen, "opened": opened, "texts": texts[:-1], "env": dict(os.environ)}
    answer = {"stopReason": "end_turn"}
    actions = {
        "say": say,
        "ask": ask,
        "flood": flood,
        "hang": hang,
        "crash": sys.exit,
        "answer": answer.update,
        "update": lambda fields: update(fields["sessionUpdate"], **fields),
        "describe": lambda _: say(json.dumps({**seen, "turns": turns})),
    }
    for action, value in json.loads(texts[-1]):
        actions[action](value)
    update("usage_update", used=1, size=9, cost={"amount": turns * 0.25, "currency": "USD"})
    return {"usage": {"totalTokens": 115, "outputTokens": 5, "cachedReadTokens": 100}, **answer}


def handle(method, params):
    if method == "initialize":
        able = {"loadSession": True, "mcpCapabilities": {"http": True}}
        return {"protocolVersion": 1, "agentCapabilities": able}
    if method == "session/set_config_option":
        name = params["configId"].removesuffix("-id")
        if params["value"] not in OFFERED[name]:
            raise LookupError(-32602, "Invalid params")
        chosen[name] = params["value"]
        return options()
    if method == "session/prompt":
        return prompt(params)
    if START == "signed-out":
        raise LookupError(-32000, "Authentication required")
    if method == "session/load":
        if not Path("session").exists():
            raise LookupError(-32002, "Resource not found")
        say("replayed history")
    else:
        Path("session").write_text("")
    opened.update(params)
    return {"sessionId": "s", **options()}


print("A banner that is not JSON", flush=True)
while START == "stuck":
    time.sleep(1)
for line in sys.stdin:
    request = json.loads(line)
    try:
        send(id=request["id"], result=handle(request["method"], request["params"]))
    except LookupError as error:
        send(id=request["id"], error={"code": error.args[0], "message": error.args[1]})
