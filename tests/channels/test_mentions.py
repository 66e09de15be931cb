"""What each chat service is really sent, caught on loopback."""

import json
import re
from urllib.parse import parse_qs

import pytest
from apprise.plugins.matrix.e2ee import MatrixMegOlmSession
from requests.adapters import HTTPAdapter

from hourhand.channels.services import mentions
from hourhand.channels.services.plugin import load_plugin
from tests.channels.samples import DISCORD, SLACK, admins, message

pytestmark = pytest.mark.anyio

TELEGRAM = "tgram://123456789:abcdefg_hijklmnop"
MATTERMOST = f"mmost://localhost/{'a' * 32}"
MATRIX = "matrix://token@localhost/!room:localhost?discovery=no"


@pytest.fixture
def posted(sender, hook, monkeypatch):
    """Sends to a service whose every request is led to the receiver, and gives the last body."""
    send = HTTPAdapter.send

    def to_the_receiver(adapter, request, **options):
        request.url = hook.url
        return send(adapter, request, **{**options, "proxies": {}})

    async def post(url, text, **fields):
        await sender.send(admins(url), message(text, **fields))
        body = hook.received[-1].body.decode()
        return json.loads(body) if body.startswith("{") else parse_qs(body)

    monkeypatch.setattr(HTTPAdapter, "send", to_the_receiver)
    return post


@pytest.mark.parametrize("markdown", [False, True])
@pytest.mark.parametrize(
    ("url", "text", "ping"),
    [
        (SLACK, "<@U1> <!channel> [a](!here) [b](@U2 c) <!subteam^S1>", "<[@!]"),
        (SLACK, "<@U1>", "<@"),
        (SLACK + "?blocks=yes", "@here", "@here"),
        ("gchat://a/b/c", "<users/all> [a](users/all)", "<users"),
        (MATTERMOST, "@all _@all_ &#64;all https://e.test/@all", "@all|&#64"),
        (MATTERMOST, "`<!channel>`", "<!channel"),
        ("rocket://web/token@localhost/#room", "@all @ann", "@a"),
        (f"zulip://bot@org/{'a' * 32}/stream", "`@**all**`", r"@\*"),
        ("feishu://abc123", '`<at user_id="all"></at>`', "<at"),
        ("lark://abcd-1234", "`<at id=all></at>`", "<at"),
        ("wecombot://abc123", "<@all>", "<@all"),
        (f"wxteams://{'a' * 80}", "<@all>", "<@all"),
        ("workflows://localhost:443/abcd/signature", "`<at>ann</at>`", "<at|mentioned"),
        ("kook://token/123456", "(met)all(met) (rol)1(rol)", r"\((met|rol)"),
        (f"fluxer://{'1' * 18}/{'a' * 64}", "@everyone <@1>", "@[e1]"),
        ("notifiarr://key/#123", "a@everyone <@1>", "@[e1]"),
        ("matrix://me:token@localhost?mode=hookshot", "@room", "@room"),
        (f"{TELEGRAM}/-1234", "@ann [a](tg://user?id=1)", "@ann|href"),
    ],
    ids=lambda value: value[:12],
)
async def test_no_mention_is_left_in_a_text_or_a_title(posted, url, text, ping, markdown):
    body = await posted(url, f"Hello {text}", title=text, markdown=markdown)
    sent = json.dumps(body, ensure_ascii=False)
    assert "Hello" in sent
    assert not re.search(ping, sent)


async def test_discord_gets_the_text_as_it_is_and_is_told_to_ping_nobody(posted):
    body = await posted(DISCORD, "@everyone <@1>", markdown=True)
    assert body["content"] == "Title\r\n@everyone <@1>"
    assert body["allowed_mentions"] == {"parse": []}


@pytest.mark.parametrize(
    ("ping", "parse", "roles"), [("@here", ["everyone"], []), ("@%262", [], ["2"])]
)
async def test_discord_pings_only_whom_its_url_names(posted, ping, parse, roles):
    body = await posted(f"{DISCORD}?format=markdown&ping={ping}", "@ann <@1>", markdown=True)
    assert body["allowed_mentions"] == {"parse": parse, "users": [], "roles": roles}
    assert not re.search("@ann|@1", body["content"])


async def test_matrix_gets_the_text_as_it_is_and_is_told_that_it_mentions_nobody(posted, hook):
    hook.body = b'{"room_id": "!room:localhost"}'
    body = await posted(MATRIX, "@room")
    assert (body["body"], body["m.mentions"]) == ("# Title\r\n@room", {})


def test_matrix_is_told_so_inside_an_encrypted_message_too():
    plugin = load_plugin(MATRIX, allow_private=True)
    events, session = [], MatrixMegOlmSession()
    plugin.store.set("e2ee_key_shared_room", session.session_id)
    plugin._e2ee_get_megolm = lambda room: session
    plugin._e2ee_encrypt = lambda room, session, event: events.append(event)
    mentions.silence(plugin)
    plugin._e2ee_send_to_room("room", "@room", "", "info")
    assert [event["content"]["m.mentions"] for event in events] == [{}]


async def test_dingtalk_pings_only_through_a_field_of_its_own(posted):
    body = await posted("dingtalk://12345678", "@all @13800000000")
    assert body["at"] == {"atMobiles": [], "isAtAll": False}


async def test_what_cannot_ping_is_not_changed(posted):
    text = "ann@example.com, https://e.test/@ann and 3 @ 5"
    assert (await posted(MATTERMOST, text))["text"].endswith(text)
    assert (await posted(f"{TELEGRAM}/1234", "@ann"))["text"].endswith("@ann")
    assert (await posted(SLACK, "@ann"))["attachments"][0]["text"] == "@ann"
