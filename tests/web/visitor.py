"""A browser without script: it keeps cookies and posts forms as the page would."""

from html.parser import HTMLParser

import httpx


def link_for(world, name="admin"):
    access = world.service.access
    token = world.post("/tokens", {"user": name, "name": "link"})["token"]
    return f"/sign-in?code={access.sign_in_link(access.authenticate(token, 'api'))}"


class Visitor(httpx.Client):
    def __init__(self, world, name="admin", **headers):
        super().__init__(
            base_url=world.url, follow_redirects=True, trust_env=False, headers=headers, timeout=60
        )
        if name:
            self.get(link_for(world, name)).raise_for_status()

    def fields(self, page, action):
        """What the form would post if nothing in it were changed."""
        reader = _FormReader(action)
        reader.feed(self.get(page).raise_for_status().text)
        assert reader.fields, f"{page} has no form for {action}"
        return reader.fields

    def submit(self, page, changes=(), action=None, **options):
        action = action or page.partition("?")[0]
        data = self.fields(page, action) | dict(changes)
        return self.post(
            action, data=data, headers={"Referer": f"{self.base_url}{page}"}, **options
        )


class _FormReader(HTMLParser):
    def __init__(self, action):
        super().__init__()
        self.fields, self._action = {}, action
        self._inside = False
        self._select = self._area = None

    def handle_starttag(self, tag, attrs):
        given = dict(attrs)
        if tag == "form":
            self._inside = given.get("action", "").partition("#")[0] == self._action
        elif not self._inside:
            return
        elif tag == "select":
            self._select = given["name"]
        elif tag == "option" and self._select:
            if "selected" in given or self._select not in self.fields:
                self.fields[self._select] = [given["value"]]
        elif tag == "textarea":
            self._area = given["name"]
        elif tag == "input" and (
            given.get("type") not in ("checkbox", "radio") or "checked" in given
        ):
            self.fields.setdefault(given["name"], []).append(given.get("value", ""))

    def handle_data(self, data):
        if self._area:
            self.fields[self._area] = [data.removeprefix("\n").replace("\n", "\r\n")]

    def handle_endtag(self, tag):
        self._area = None
        self._select = None if tag == "select" else self._select
        self._inside = self._inside and tag != "form"
