import csv
import io
import re
from datetime import timedelta

from hourhand.domain.task import TaskFilter
from hourhand.service.week import Weeks
from hourhand.store import week
from tests.support.api import Api, agent, daily, eventually, every, reminder, script
from tests.support.model import call
from tests.support.receivers import WebhookReceiver
from tests.support.world import World


def test_the_export_holds_text_that_no_spreadsheet_will_run(world, visitor):
    texts = ["=1+1", " +1", "-1", "@SUM(A1)", "\t=1", "＝1", 'お茶, "now"\nplease']
    for text in texts:
        world.run(world.add(reminder(text), name="=HYPERLINK(A1)"))
    saved = visitor.get("/runs.csv").content.decode("utf-8-sig")
    rows = list(csv.DictReader(io.StringIO(saved, newline="")))[::-1]
    assert [row["output"] for row in rows] == [f"'{text}" for text in texts[:-1]] + texts[-1:]
    assert {row["task_name"] for row in rows} == {"'=HYPERLINK(A1)"}


def test_the_export_goes_on_past_one_page(world, visitor):
    task = {"name": "Tea", "schedule": daily("09:00"), "action": reminder()}
    world.post("/tasks/batch", {"tasks": [task] * 520})
    world.advance("2h")
    assert len(visitor.get("/runs.csv").text.splitlines()) == 521


def test_quiet_runs_fold_and_a_failure_never_does(world, visitor):
    task = world.add(script("true"), every("1h"))
    world.advance("3h")
    world.patch(f"/tasks/{task['id']}", {"action": {"source": "exit 3"}})
    world.advance("2h")
    before, __, folded = visitor.get("/runs").text.partition("3 runs with nothing to report")
    assert (before.count('class="status failed"'), folded.count('class="status succeeded"')) == (
        2,
        3,
    )


def test_a_failed_scripts_row_gives_its_last_words(world, visitor):
    world.run(world.add(script("printf 'copying\\nno space left\\n' >&2; exit 3")))
    assert "The script ended with an error. no space left<" in visitor.get("/runs").text


def test_the_week_holds_what_ran_and_what_is_coming(both_databases, tmp_path):
    with World(tmp_path / "home", database_url=both_databases) as world:
        world.patch("/me/preferences", {"timezone": "UTC"})
        world.add(reminder(), daily("09:00"), bounds={"max_runs": 3})
        world.add(reminder(), every("20m"))
        start = world.now
        world.advance("2h")
        me = world.service.access.first_admin()
        often, bounded = Weeks(world.service.install).around_today(me, TaskFilter()).lanes
    nine = start + timedelta(hours=1)
    assert [(ran.status, ran.at) for ran in bounded.ran] == [("succeeded", nine)]
    assert bounded.coming == [nine + timedelta(1), nine + timedelta(2)]
    assert [ran.runs for ran in sorted(often.ran)] == [2, 3, 1]
    assert (len(often.coming), often.cut_at) == (14 + 3 * 24, None)


def test_the_week_says_when_a_task_ran_too_often_to_plot(world, visitor):
    world.add(reminder(), every("1m"))
    world.advance("1m")
    copy = "owner_id, workspace_id, created_at, task_id, kind, trigger, status, finished_at"
    while len(world.sql("SELECT id FROM runs")) <= week.MOST_RUNS:
        assert "too many to plot" not in visitor.get("/week").text
        world.sql(f"INSERT INTO runs ({copy}) SELECT {copy} FROM runs")
    assert "too many to plot" in visitor.get("/week").text


def test_deleting_asks_first_and_names_dependants(world, visitor):
    source = world.add(script("date"))
    world.add(agent(upstream=[source["id"]]), name="Digest")
    action = f"/tasks/{source['id']}/delete"
    assert "Are you sure?" in visitor.submit("/", action=action).text
    assert "Digest" in visitor.submit("/", {"sure": ""}, action).text
    assert len(world.items("/tasks")) == 2
    visitor.submit("/", {"sure": "", "force": "true"}, action)
    assert [task["name"] for task in world.items("/tasks")] == ["Digest"]


def test_a_channel_is_saved_tested_and_edited_without_showing_its_url(world, visitor):
    with WebhookReceiver() as receiver:
        url = f"{receiver.url}?key=private"
        assert "whsec_" in visitor.submit("/settings/channels", {"name": "hook", "url": url}).text
        page = visitor.submit("/settings/channels/hook", {"quiet_hours": "22:00-07:00"}).text
        tested = visitor.submit("/settings/channels", action="/settings/channels/hook/test")
    assert ("22:00-07:00" in page, "private" in page, "whsec_" in page) == (True, False, False)
    assert ("This channel works." in tested.text, len(receiver.accepted)) == (True, 1)


def test_an_agent_task_asks_for_a_model_until_one_is_added(world, visitor):
    page = f"/tasks/{world.add(agent())['id']}"
    local = {"provider": "openai-chat", "model": "qwen3"}
    assert visitor.submit("/settings/models", local).status_code == 422
    assert "No model is set up" in visitor.get(page).text
    visitor.submit("/settings/models", local | {"base_url": "http://127.0.0.1:9/v1"})
    assert "No model is set up" not in visitor.get(page).text


def test_a_command_is_split_as_a_shell_would(world, visitor):
    given = {"name": "mine", "command": "run-agent --title 'two words'", "env": "KEY=a=b\r\n\r\n"}
    visitor.submit("/settings/cli-agents", given)
    visitor.submit("/settings/cli-agents/mine").raise_for_status()
    assert world.items("/cli-agents")[0]["command"] == ["run-agent", "--title", "two words"]
    assert visitor.submit("/settings/cli-agents/mine", {"command": "a 'b"}).status_code == 422


def test_a_token_is_shown_once_and_can_be_revoked(world, visitor):
    page = visitor.submit("/settings/account", {"name": "ci"}, "/settings/account/tokens").text
    client = Api(world.url, re.search(r"<code>(\S+)</code>", page)[1])
    client.get("/tasks")
    assert client.token not in visitor.get("/settings/account").text
    revoke = f"/settings/account/tokens/{world.items('/tokens')[-1]['id']}/revoke"
    visitor.submit("/settings/account", {"sure": ""}, revoke)
    client.get("/tasks", expect=401)


def test_a_trigger_url_starts_its_task(world, visitor):
    task = world.add(reminder())
    page = visitor.submit(f"/tasks/{task['id']}", action=f"/tasks/{task['id']}/trigger").text
    assert visitor.post(re.search(r"<code>(\S+)</code>", page)[1]).status_code == 202
    assert [run["trigger"] for run in world.runs(task)] == ["url"]


def test_an_agent_gets_a_heartbeat_and_a_checklist(world, visitor):
    page = visitor.submit("/agents", {"name": "Scout"}).url.path
    refused = visitor.submit(page, {"heartbeat.every": "soon"}, f"{page}/heartbeat")
    assert re.search(r'aria-invalid="true"[^>]*name="heartbeat.every" value="soon"', refused.text)
    visitor.submit(
        page, {"heartbeat.enabled": "true", "heartbeat.every": "1h"}, f"{page}/heartbeat"
    )
    visitor.submit(page, {"text": "- Look at the queue\r\n"}, f"{page}/checklist")
    beat = world.get("/agents/scout")["heartbeat"]
    assert (beat["enabled"], beat["every"]) == (True, "1h")
    assert world.get("/agents/scout/checklist")["text"] == "- Look at the queue\n"
    world.post("/agents/scout/settle", {"next": "2d"})
    assert "Mon, Mar 1 14:00" in visitor.get(page).text


def test_a_stale_checklist_does_not_overwrite_a_newer_one(world, visitor):
    action = "/agents/main/checklist"
    stale = visitor.fields("/agents/main", action) | {"text": "- Mine"}
    world.call("PUT", action, {"text": "- Newer\n"})
    refused = visitor.post(action, data=stale)
    assert (refused.status_code, "- Mine" in refused.text) == (409, True)
    assert world.get(action)["text"] == "- Newer\n"


def test_the_budget_can_be_changed_from_usage(world, visitor):
    page = visitor.submit("/usage", {"budget.daily_cost": "2.5"}, "/usage/budget").text
    assert "$0.00 of $2.50" in page
    assert "0 of 10M tokens" in page


def test_an_approval_is_given_from_the_inbox(world, model, visitor):
    model.script(call("write_file", path="note.txt", text="Hello"), "Written.")
    chat = world.post("/chats", {})
    run_id = world.post(f"/chats/{chat['id']}/messages", {"text": "Take a note"})["run_id"]
    eventually(lambda: "Needs your approval" in visitor.get("/inbox").text)
    action = f"/asks/{world.items('/asks')[0]['id']}/answer"
    visitor.submit("/inbox", {"text": "yes"}, action)
    assert world.until(run_id)["output"] == "Written."
    assert (world.folder.chat(int(chat["id"])) / "note.txt").read_text() == "Hello"


def test_quiet_beats_fold_in_their_chat(world, model, visitor):
    model.respond = lambda request: "HEARTBEAT_OK"
    world.call("PUT", "/agents/main/checklist", {"text": "- Look at the queue\n"})
    main = world.patch("/agents/main", {"heartbeat": {"enabled": True}})
    world.advance("90m")
    assert "3 runs with nothing to report" in visitor.get(f"/chats/{main['chat_id']}").text


def test_a_failed_delivery_is_sent_again_from_its_run(world, visitor):
    with WebhookReceiver() as receiver:
        receiver.script(410)
        world.post("/channels", {"name": "hook", "url": receiver.url})
        run = world.run(world.add(reminder(), channels=["hook"]))
        world.settle()
        assert f"/runs/{run['id']}" in visitor.get("/runs?undelivered=true").text
        visitor.submit(
            f"/runs/{run['id']}", action=f"/deliveries/{run['deliveries'][0]['id']}/resend"
        )
        world.settle()
    assert len(receiver.accepted) == 1
