"""The four providers' request and response formats, for the scripted model."""

import json
import re
from dataclasses import dataclass, field
from itertools import count

_ids = count(1)


@dataclass
class Request:
    """What a model was sent, the same for every provider."""

    path: str
    headers: dict
    body: dict = field(repr=False)
    size: int
    model: str
    stream: bool
    instructions: str
    messages: list
    """(role, text) pairs; the roles are user, assistant and tool."""
    tools: list

    @property
    def prompt(self):
        """The last thing that the user said."""
        return next((text for role, text in reversed(self.messages) if role == "user"), "")

    @property
    def tool_results(self):
        """What tools have answered since the prompt."""
        last = max((i for i, (role, _) in enumerate(self.messages) if role == "user"), default=0)
        return [text for role, text in self.messages[last:] if role == "tool"]

    @property
    def text(self):
        return "\n".join([self.instructions, *(text for _, text in self.messages)])


@dataclass
class Text:
    text: str = "OK"
    input_tokens: int = 10
    """Without cache reads."""
    output_tokens: int = 5
    cache_read_tokens: int = 0
    finish: str = "stop"
    """stop, length, content_filter, or a reason of the provider's own."""
    calls: tuple = ()
    """(id, tool name, arguments) triples."""


def call(tool, /, **arguments):
    return calls((tool, arguments))


def calls(*pairs, **fields):
    """Several (tool, arguments) calls in one reply. Arguments may be a raw string."""
    made = tuple((f"call_{next(_ids)}", tool, arguments) for tool, arguments in pairs)
    return Text(**{"text": "", **fields}, calls=made)


def _flat(content):
    if isinstance(content, list):
        return "\n".join(filter(None, map(_flat, content)))
    return content.get("text", "") if isinstance(content, dict) else content or ""


def _json(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def _pieces(text):
    size = max(8, len(text) // 8)
    return [text[start : start + size] for start in range(0, len(text), size)]


class Wire:
    def read(self, path, headers, raw):
        body = json.loads(raw)
        in_path = re.search(r"models/([^:]+):", path)
        model = in_path[1] if in_path else body.get("model")
        stream = bool(body.get("stream")) or "streamGenerate" in path
        said = [(role, _flat(content)) for role, content in self.messages(body)]
        system = ("system", "developer")
        instructions = "\n".join(text for role, text in said if role in system and text)
        messages = [(role, text) for role, text in said if role not in system]
        tools = self.tools(body.get("tools") or [])
        return Request(path, headers, body, len(raw), model, stream, instructions, messages, tools)

    def tools(self, listed):
        return [tool.get("function", tool).get("name") or tool["type"] for tool in listed]

    def error(self, error):
        return {"error": {"message": error.message, "type": error.code, "code": error.code}}

    def opening(self, request, reply):
        return []

    def events(self, request, reply):
        deltas = [self.delta(request, piece) for piece in _pieces(reply.text)]
        return [*self.opening(request, reply), *deltas, *self.closing(request, reply)]


class Chat(Wire):
    def messages(self, body):
        return [(message["role"], message.get("content")) for message in body["messages"]]

    def whole(self, request, reply):
        message = {"role": "assistant", "content": reply.text, **self._calls(reply)}
        body = self._body(request, "chat.completion", message=message, **self._finish(reply))
        return {**body, "usage": self._usage(reply)}

    def delta(self, request, text):
        return self._chunk(request, {"role": "assistant", "content": text})

    def closing(self, request, reply):
        if reply.calls:
            yield self._chunk(request, {"role": "assistant", **self._calls(reply)})
        yield self._chunk(request, {}, **self._finish(reply))
        yield {**self._chunk(request, {}), "choices": [], "usage": self._usage(reply)}
        yield "[DONE]"

    def _chunk(self, request, delta, finish_reason=None):
        return self._body(
            request, "chat.completion.chunk", delta=delta, finish_reason=finish_reason
        )

    def _body(self, request, kind, **choice):
        head = {"id": "chatcmpl-1", "object": kind, "created": 1, "model": request.model}
        return {**head, "choices": [{"index": 0, **choice}]}

    def _finish(self, reply):
        calling = reply.calls and reply.finish == "stop"
        return {"finish_reason": "tool_calls" if calling else reply.finish}

    def _calls(self, reply):
        made = [
            {"index": index, "id": id, "type": "function"}
            | {"function": {"name": name, "arguments": _json(arguments)}}
            for index, (id, name, arguments) in enumerate(reply.calls)
        ]
        return {"tool_calls": made} if made else {}

    def _usage(self, reply):
        sent = reply.input_tokens + reply.cache_read_tokens
        return {
            "prompt_tokens": sent,
            "completion_tokens": reply.output_tokens,
            "total_tokens": sent + reply.output_tokens,
            "prompt_tokens_details": {"cached_tokens": reply.cache_read_tokens},
        }


class Responses(Wire):
    def messages(self, body):
        yield "system", body.get("instructions")
        given = body["input"]
        for item in [{"role": "user", "content": given}] if isinstance(given, str) else given:
            if item.get("type") == "function_call_output":
                yield "tool", item["output"]
            else:
                yield item.get("role", "assistant"), item.get("content")

    def whole(self, request, reply):
        sent = reply.input_tokens + reply.cache_read_tokens
        cause = {"length": "max_output_tokens", "content_filter": "content_filter"}.get(
            reply.finish
        )
        return {
            **self._head(request),
            "status": "incomplete" if cause else "completed",
            "incomplete_details": cause and {"reason": cause},
            "output": self._items(reply),
            "usage": {
                "input_tokens": sent,
                "output_tokens": reply.output_tokens,
                "total_tokens": sent + reply.output_tokens,
                "input_tokens_details": {"cached_tokens": reply.cache_read_tokens},
                "output_tokens_details": {"reasoning_tokens": 0},
            },
        }

    def opening(self, request, reply):
        yield {"type": "response.created", "response": self._head(request)}
        if reply.text:
            item = {**self._items(reply)[0], "content": [], "status": "in_progress"}
            yield {"type": "response.output_item.added", "output_index": 0, "item": item}

    def delta(self, request, text):
        place = {"item_id": "msg_1", "output_index": 0, "content_index": 0}
        return {"type": "response.output_text.delta", "delta": text, "logprobs": [], **place}

    def closing(self, request, reply):
        whole = self.whole(request, reply)
        for index, item in enumerate(whole["output"]):
            if item["type"] == "function_call":
                yield {"type": "response.output_item.added", "output_index": index, "item": item}
            yield {"type": "response.output_item.done", "output_index": index, "item": item}
        yield {"type": f"response.{whole['status']}", "response": whole}

    def _head(self, request):
        head = {"id": "resp_1", "object": "response", "created_at": 1, "model": request.model}
        return {**head, "status": "in_progress", "output": []}

    def _items(self, reply):
        content = [{"type": "output_text", "text": reply.text, "annotations": []}]
        said = {"type": "message", "id": "msg_1", "role": "assistant", "content": content}
        made = [
            {"type": "function_call", "id": f"fc_{id}", "call_id": id}
            | {"name": name, "arguments": _json(arguments)}
            for id, name, arguments in reply.calls
        ]
        return [{**item, "status": "completed"} for item in [said] * bool(reply.text) + made]


class Anthropic(Wire):
    def messages(self, body):
        yield "system", body.get("system")
        for message in body["messages"]:
            blocks = message["content"]
            if isinstance(blocks, list):
                results = [block for block in blocks if block["type"] == "tool_result"]
                yield from (("tool", block.get("content")) for block in results)
                blocks = [block for block in blocks if block not in results]
            if blocks:
                yield message["role"], blocks

    def error(self, error):
        detail = {"type": error.code or "api_error", "message": error.message}
        return {"type": "error", "error": detail}

    def whole(self, request, reply):
        stop = {"length": "max_tokens", "content_filter": "refusal"}.get(reply.finish)
        said = [{"type": "text", "text": reply.text}] if reply.text else []
        made = [{"type": "tool_use", "id": i, "name": n, "input": a} for i, n, a in reply.calls]
        return {
            "id": f"msg_{next(_ids)}",
            "type": "message",
            "role": "assistant",
            "model": request.model,
            "content": said + made,
            "stop_reason": stop or ("tool_use" if made else "end_turn"),
            "usage": {
                "input_tokens": reply.input_tokens,
                "output_tokens": reply.output_tokens,
                "cache_read_input_tokens": reply.cache_read_tokens,
            },
        }

    def opening(self, request, reply):
        message = {**self.whole(request, reply), "content": [], "stop_reason": None}
        message["usage"]["output_tokens"] = 0
        yield {"type": "message_start", "message": message}
        if reply.text:
            yield self._block("start", 0, content_block={"type": "text", "text": ""})

    def delta(self, request, text):
        return self._block("delta", 0, delta={"type": "text_delta", "text": text})

    def closing(self, request, reply):
        whole = self.whole(request, reply)
        for index, block in enumerate(whole["content"]):
            if block["type"] == "tool_use":
                yield self._block("start", index, content_block={**block, "input": {}})
                delta = {"type": "input_json_delta", "partial_json": _json(block["input"])}
                yield self._block("delta", index, delta=delta)
            yield self._block("stop", index)
        delta = {"stop_reason": whole["stop_reason"], "stop_sequence": None}
        yield {"type": "message_delta", "delta": delta, "usage": whole["usage"]}
        yield {"type": "message_stop"}

    def _block(self, event, index, **fields):
        return {"type": f"content_block_{event}", "index": index, **fields}


class Google(Wire):
    def messages(self, body):
        yield "system", body.get("systemInstruction", {}).get("parts")
        for content in body["contents"]:
            results = [part for part in content["parts"] if "functionResponse" in part]
            for part in results:
                yield "tool", "\n".join(map(_json, part["functionResponse"]["response"].values()))
            if rest := [part for part in content["parts"] if part not in results]:
                yield "assistant" if content.get("role") == "model" else "user", rest

    def tools(self, listed):
        return [each["name"] for tool in listed for each in tool.get("functionDeclarations", [])]

    def error(self, error):
        return {"error": {"code": error.status, "message": error.message, "status": error.code}}

    def whole(self, request, reply):
        made = [{"functionCall": {"id": i, "name": n, "args": a}} for i, n, a in reply.calls]
        named = {"stop": "STOP", "length": "MAX_TOKENS", "content_filter": "SAFETY"}
        finish = named.get(reply.finish, reply.finish)
        parts = [{"text": reply.text}] * bool(reply.text or not made) + made
        sent = reply.input_tokens + reply.cache_read_tokens
        usage = {
            "promptTokenCount": sent,
            "candidatesTokenCount": reply.output_tokens,
            "cachedContentTokenCount": reply.cache_read_tokens,
            "totalTokenCount": sent + reply.output_tokens,
        }
        return {**self._body(request, parts, finishReason=finish), "usageMetadata": usage}

    def delta(self, request, text):
        return self._body(request, [{"text": text}])

    def closing(self, request, reply):
        return [self.whole(request, Text(**{**vars(reply), "text": ""}))]

    def _body(self, request, parts, **fields):
        candidate = {"index": 0, "content": {"role": "model", "parts": parts}, **fields}
        return {"candidates": [candidate], "modelVersion": request.model}


WIRES = {
    "/chat/completions": Chat(),
    "/responses": Responses(),
    "/messages": Anthropic(),
    ":generateContent": Google(),
    ":streamGenerateContent": Google(),
}


def wire_for(path):
    bare = path.partition("?")[0]
    return next((wire for ending, wire in WIRES.items() if bare.endswith(ending)), None)
