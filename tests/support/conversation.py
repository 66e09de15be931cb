"""Having a chat's agent call a tool, and reading what came of it."""

import re

from tests.support.model import call

PULL_REQUESTS = {
    "name": "Pull requests",
    "days": "mon-fri",
    "times": "9am",
    "prompt": "Summarise the open pull requests",
    "tools": ["web"],
}


def preview_id(answer):
    return int(re.search(r"preview_id=(\d+)", answer)[1])


class Conversation:
    def __init__(self, api, model, /, **chat):
        self.api, self.model = api, model
        self.chat = api.post("/chats", chat)

    def use(self, tool, /, **arguments):
        """The tool's answer, in a turn of its own."""
        self.model.script(call(tool, **arguments), "Done.")
        run = self.api.say(self.chat, "Please do")
        assert run["status"] == "succeeded", run
        return self.model.requests[-1].tool_results[-1]

    def agree(self, tool, /, **arguments):
        """Preview, then confirm in the next turn. Gives both answers."""
        preview = self.use(tool, **arguments)
        assert "preview_id=" in preview, preview
        return preview, self.use(tool, confirm=True, preview_id=preview_id(preview))

    def waiting(self):
        return self.api.items("/asks", chat_id=self.chat["id"], state="waiting")

    def transcript(self):
        said = self.api.items(f"/chats/{self.chat['id']}/messages")
        return [(one["role"], one["text"]) for one in said]
