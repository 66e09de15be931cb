"""What people do, in a real browser.

A step that leads to another page goes in `expect_navigation`, which waits for that page's script.
Without it, the next step may meet a form that still posts as it would with no script.
"""

import re
import socket
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.support.api import agent, daily, eventually, reminder, script
from tests.support.model import Endless, Error, Hold, call

RECORD_NOTIFICATIONS = """
    window.shown = [];
    window.Notification = class extends Notification {
        constructor(...given) { super(...given); shown.push(this); }
    }"""
MARKUP = '<img src=x onerror="alert(1)"><script>alert(1)</script>'


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def field(page, label):
    return page.get_by_label(label, exact=True)


def follow(page, target):
    with page.expect_navigation():
        target.click()


def enter(page):
    with page.expect_navigation():
        page.keyboard.press("Enter")


def tab_to(page, target):
    for __ in range(60):
        if target.evaluate("element => element === document.activeElement"):
            return
        page.keyboard.press("Tab")
    raise AssertionError(f"the keyboard does not reach {target}")


def test_the_first_task_by_keyboard_alone(world, page):
    tab_to(page, page.get_by_role("link", name="New task"))
    enter(page)
    for label, text in [("Name", "Tea"), ("Reminder text", "Tea is ready")]:
        tab_to(page, field(page, label))
        page.keyboard.type(text)
    tab_to(page, field(page, "Schedule"))
    page.keyboard.press("Home")
    page.keyboard.press("Tab")
    page.keyboard.type("5m")
    expect(page.locator("#preview")).to_contain_text("08:05")
    enter(page)
    expect(page.get_by_role("heading", name="Tea")).to_be_visible()

    world.advance("5m")
    expect(page.locator(".run")).to_contain_text("Succeeded")
    tab_to(page, page.get_by_role("link", name="Inbox 1"))
    enter(page)
    tab_to(page, button(page, "Snooze: Tea"))
    for key in ("Enter", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".item")).to_contain_text("Comes back: Mon, Mar 1 09:05")
    tab_to(page, button(page, "Mark done: Tea"))
    page.keyboard.press("Space")
    expect(page.locator(".item")).to_have_count(0)


def test_the_editor_keeps_input_through_a_change_of_kind_a_refusal_and_a_test(world, page):
    page.expected.append("422")
    page.goto("/tasks/new")
    field(page, "Name").fill("Uptime")
    page.get_by_role("radio", name="Agent").check()
    expect(
        page.get_by_role("group", name="Send results to").get_by_label("inbox")
    ).not_to_be_checked()
    page.get_by_role("radio", name="Script").check()
    field(page, "Script source").fill("echo up since Monday")
    page.get_by_label("I have read this script").check()
    page.get_by_text("Start, end and active hours").click()
    field(page, "Active hours").fill("sometimes")
    follow(page, button(page, "Create task"))
    expect(field(page, "Active hours")).to_have_attribute("aria-invalid", "true")
    expect(field(page, "Active hours")).to_be_focused()
    expect(field(page, "Script source")).to_have_value("echo up since Monday")

    field(page, "Active hours").fill("")
    button(page, "Test").click()
    expect(page.locator("#trial")).to_contain_text("up since Monday")
    assert world.items("/tasks") == world.inbox() == []
    follow(page, button(page, "Create task"))
    expect(page.get_by_role("heading", name="Uptime")).to_be_visible()
    assert world.items("/tasks")[0]["channels"] == ["inbox"]


def test_the_list_follows_changes_and_deleting_takes_two_clicks(world, page):
    tea = world.add(reminder(), daily("09:00"), name="Tea")
    row = page.locator(f"#task-{tea['id']}")
    expect(row).to_contain_text("in 60 minutes")
    row.get_by_role("switch").click()
    expect(row).to_contain_text("Paused")
    world.add(reminder(), name="Coffee")
    expect(page.locator(".task")).to_have_count(2)
    expect(row.get_by_role("switch")).to_be_focused()

    page.get_by_role("searchbox").fill("te")
    expect(page.locator(".task")).to_have_count(1)
    button(row, "Run now: Tea").click()
    expect(row.get_by_role("img", name="Succeeded")).to_be_visible()
    delete = button(row, "Delete: Tea")
    assert delete.evaluate("button => (button.click(), 'armed' in button.dataset)")
    expect(delete).not_to_have_attribute("data-armed", "")
    assert world.task(tea)["name"] == "Tea"
    delete.dblclick()
    expect(row).to_have_count(0)


def test_deleting_a_page_waits_for_a_reading_of_it(world, page):
    path = f"/tasks/{world.add(reminder(), name='Tea')['id']}"
    page.goto(path)
    readings = []
    page.route(f"**{path}", lambda route: readings.append(route))
    world.add(reminder(), name="News that makes the page read itself")
    eventually(lambda: page.title() and readings)
    button(page, "Delete: Tea").dblclick()
    assert len(world.items("/tasks")) == 2
    with page.expect_navigation():
        readings[0].continue_()
    expect(page.locator(".task")).to_have_count(1)


def test_a_running_script_shows_its_output_and_can_be_cancelled(world, page, tmp_path):
    go = tmp_path / "go"
    task = world.add(
        script(f"echo one; until [ -e {go} ]; do sleep 0.05; done; echo two; sleep 999")
    )
    page.goto(f"/tasks/{task['id']}")
    follow(page, button(page, "Run now"))
    expect(page.locator("[data-follow]")).to_have_text("one")
    go.touch()
    expect(page.locator("[data-follow]")).to_have_text("one\ntwo")
    button(page, "Cancel the run").click()
    expect(page.locator("#outcome .status")).to_have_text("Cancelled")


def test_a_chat_streams_queues_and_confirms_a_task(world, model, page):
    page.goto("/settings/models")
    for label, text in [("Model", "small"), ("Base URL", model.url)]:
        field(page, label).fill(text)
    field(page, "Provider").select_option("openai-chat")
    follow(page, button(page, "Save"))
    button(page, "Test").click()
    expect(page.locator("#toast")).to_contain_text("The connection works.")

    proposal = call("schedule_create", name="Stretch", remind="Stand up", cron="0 15 * * *")
    model.script(Endless("**more** ", pause=0.1), proposal, "Shall I?", Error(401, "Bad key"))
    page.goto("/chats/new")
    field(page, "Message").fill("Go on")
    enter(page)
    expect(field(page, "Message")).to_be_focused()
    expect(page.locator(".streaming strong").nth(2)).to_have_text("more")
    field(page, "Message").fill("Remind me to stretch")
    page.keyboard.press("Enter")
    expect(page.locator(".said").last).to_contain_text("Queued")
    expect(field(page, "Message")).to_have_value("")
    button(page, "Stop").click()
    expect(page.locator(".call")).to_contain_text("schedule_create")
    expect(page.locator("#transcript")).to_contain_text("Shall I?")
    expect(button(page, "Stop")).to_have_count(0)
    expect(page.locator(".ask .output")).to_have_text("Stand up")
    assert world.items("/tasks") == []
    button(page, "Confirm").click()
    expect(page.locator(".ask")).to_have_count(0)
    assert [task["name"] for task in world.items("/tasks")] == ["Stretch"]

    # The second choice is made while the first is still being saved.
    field(page, "Default thinking").evaluate(
        """(select) => { for (select.value of ["low", "high"]) select.form.requestSubmit(); }"""
    )
    eventually(lambda: world.items("/chats")[0]["thinking"] == "high")
    field(page, "Message").fill("Thanks")
    button(page, "Send").click()
    expect(page.locator("#transcript .note.bad").last).to_contain_text("key")


def test_a_chat_is_marked_unread_and_has_a_menu_on_right_click(world, model, page):
    model.script(held := Hold("Nothing new."))
    world.start(world.add(agent(), name="Brief"))
    row = page.locator("#sidebar li", has_text="Brief")
    expect(row).to_contain_text("Opened by a schedule")
    held.release.set()
    expect(row).to_contain_text("Unread")
    page.goto("/chats/1")
    expect(row).not_to_contain_text("Unread")
    row.click(button="right")
    button(row, "Pin").click()
    expect(row).to_contain_text("Unpin")
    button(row, "Actions for Brief").click()
    button(row, "Archive").click()
    expect(row).to_have_count(0)
    expect(page.get_by_text("This chat is archived.")).to_be_visible()
    button(page, "Actions for Brief").click()
    with page.expect_navigation():
        button(page, "Delete").dblclick()
    expect(page.get_by_role("heading", name="Chats")).to_be_visible()


def test_markup_stays_text(world, model, page):
    model.script(f"{MARKUP} ![x]({world.url}/x.png) [y](javascript:alert(1)) **「太字」**です")
    printed = world.run(world.add(script(f"echo '{MARKUP}'"), name=MARKUP))
    said = world.run(world.add(agent(MARKUP), name=MARKUP, channels=["inbox"]))
    runs = [f"/runs/{run['id']}" for run in (printed, said)]
    for path in (
        "/",
        "/week",
        "/runs",
        "/inbox",
        "/tasks/1/edit",
        *runs,
        f"/chats/{said['chat_id']}",
    ):
        page.goto(path)
        expect(page.locator(".page")).to_contain_text(MARKUP)
        expect(page.locator('body :is(img, script, [href^="javascript"])')).to_have_count(0)
    expect(page.locator(".prose strong")).to_have_text("「太字」")


def test_many_tabs_share_one_connection_and_raise_one_notification(world, page):
    page.context.grant_permissions(["notifications"])
    page.context.add_init_script(RECORD_NOTIFICATIONS)
    task = world.add(reminder("Tea is ready"), name="Tea")
    tabs = [page.context.new_page() for __ in range(7)]
    for tab in tabs:
        tab.goto("/inbox")
    with page.context.expect_event("response", lambda answer: "notifying" in answer.url):
        page.close()
    run = world.run(task)
    for tab in tabs:
        expect(tab.locator(".item")).to_contain_text("Tea is ready")
    shown = eventually(
        lambda: [one for tab in tabs for one in tab.evaluate("shown.map(n => n.body)")]
    )
    assert shown == ["Tea is ready"]
    with page.context.expect_page() as opened:
        for tab in tabs:
            tab.evaluate("shown[0]?.dispatchEvent(new Event('click'))")
    expect(opened.value).to_have_url(re.compile(f"/runs/{run['id']}$"))


def test_banners_say_when_scheduling_is_off_or_the_server_is_gone(world, page):
    page.expected.append("net::ERR_")
    page.goto("/settings")
    page.get_by_role("switch", name="Scheduling").click()
    button(page, "Turn it on").click()
    expect(page.get_by_text("Scheduling is off.")).to_have_count(0)
    world.close()
    port = urlsplit(world.url).port
    with socket.socket() as keeping_the_port:
        keeping_the_port.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        keeping_the_port.bind(("127.0.0.1", port))
        expect(page.locator("#offline")).to_be_visible()
    world.open(port=port)
    expect(page.locator("#offline")).to_be_hidden()


def test_a_crontab_is_checked_and_then_imported(world, page):
    page.goto("/import")
    crontab = b"\xef\xbb\xbf30 2 * * * /usr/bin/backup\r\n@reboot /usr/bin/start\r\n"
    field(page, "File").set_input_files(
        {"name": "tab", "mimeType": "text/plain", "buffer": crontab}
    )
    button(page, "Check first").click()
    expect(page.get_by_role("row", name="Left out")).to_have_count(1)
    assert world.items("/tasks") == []
    button(page, "Import").click()
    expect(page.get_by_text("Read each task")).to_be_visible()
    assert [task["state"] for task in world.items("/tasks")] == ["paused"]


def test_a_form_on_its_way_is_not_sent_again(page):
    page.goto("/tasks/new?template=water")
    twice = """(form) => [1, 2].map(() => form.dispatchEvent(
        new SubmitEvent("submit", {bubbles: true, cancelable: true})))"""
    assert page.locator("#editor").evaluate(twice) == [True, False]


@pytest.mark.parametrize("context_options", [{"timezone_id": "Pacific/Chatham"}])
def test_the_browsers_zone_is_offered_until_one_is_chosen(world, page):
    world.patch("/me/preferences", {"timezone": None})
    page.goto("/")
    follow(page, button(page, "Use Pacific/Chatham"))
    expect(page.locator("#zone")).to_have_count(0)
    page.goto("/tasks/new")
    expect(field(page, "Time zone")).to_have_value("Pacific/Chatham")
