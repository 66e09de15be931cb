"""A real server's results, arriving by mail, by push and on the desktop."""

import sys

import pytest

from tests.support.api import agent, eventually, reminder, script
from tests.support.process import ServerProcess
from tests.support.receivers import DesktopReceiver, NtfyReceiver, SmtpReceiver


def test_a_reminder_arrives_as_typed_and_an_agents_markdown_is_rendered(world, model):
    typed = "家賃 💸\n**pay** <now>"
    model.script("**Rates** are on hold")
    with NtfyReceiver() as push, SmtpReceiver() as mail:
        world.post("/channels", {"name": "push", "url": push.url})
        world.post("/channels", {"name": "mail", "url": mail.url})
        world.run(world.add(reminder(typed), channels=["push"]))
        world.run(world.add(agent(), name="Brief", channels=["mail"]))
        world.settle()
    assert push.texts == [typed]
    (letter,) = mail.received
    assert letter["Subject"] == "Brief"
    assert "<strong>Rates</strong>" in letter.get_body(["html"]).get_content()


@pytest.mark.skipif(sys.platform != "linux", reason="needs D-Bus")
def test_the_desktop_shows_the_first_admins_results_and_a_click_opens_the_run(tmp_path):
    opened, browser = tmp_path / "opened", tmp_path / "browser"
    browser.write_text(f'#!/bin/sh\necho "$1" > {opened}.part && mv {opened}.part {opened}\n')
    browser.chmod(0o755)
    with DesktopReceiver() as desktop:
        session = {"DISPLAY": ":0", "DBUS_SESSION_BUS_ADDRESS": desktop.address}
        with ServerProcess(tmp_path / "home", BROWSER=str(browser), **session) as server:
            member = server.user("member")
            member.run(member.add(reminder("Private")))
            server.run(server.add(reminder("Muted"), notify=False))
            failed = server.run(server.add(script("false"), name="Disk", notify=False))
            server.run(server.add(reminder(), name="Tea"))
            shown = desktop.wait_for(2)
            assert [one.title for one in shown] == ["Disk failed", "Tea"]
            desktop.click(shown[0])
            eventually(opened.exists)
            assert opened.read_text() == f"{server.url}/runs/{failed['id']}\n"
