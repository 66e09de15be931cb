from hourhand.domain.message import Destination, Message

TYPED = "薬を飲む 💊👨‍👩‍👧\n\n  *not bold* _x_ `y` # <b>&amp;</b> :smile: \\n\n.\nlast"
LONG = "".join(f"{n:04} 会議🎉 *a* <b> & _c_\n" for n in range(1000))[:19_999] + "終"
LINK = "https://hourhand.example/runs/a_b?x=1&y=2"
SLACK = "slack://T1JJ3T3L2/A1BRTD4JD/TIiajkdnlazkcOXrIdevi7FQ"
DISCORD = f"discord://{'1' * 24}/{'a' * 64}"


def message(text="Hello", **fields):
    return Message(**{"id": "msg_1", "type": "reminder", "title": "Title", "text": text, **fields})


def admins(url, secret=None):
    return Destination(url, secret, allow_private=True)


def unspaced(text):
    return "".join(text.split())
