import pytest

from tests.support.api import agent, at, daily, every, reminder, script
from tests.support.world import World
from tests.transfer.helpers import apply, by_name, export

OWN = ("id", "key", "created_at", "updated_at", "revision")


@pytest.fixture
def database_url(both_databases):
    return both_databases


def entry(key, action="{kind: reminder, text: Hi}", schedule="{kind: manual}", more=""):
    return f"- {{key: {key}, name: {key}, schedule: {schedule}, action: {action}, {more}}}\n"


def file(*entries):
    return "tasks:\n" + "".join(entries)


def uses(*keys):
    return f"{{kind: agent, prompt: Go, upstream: [{', '.join(keys)}]}}"


def comparable(client):
    tasks = by_name(client)
    names = {task["id"]: name for name, task in tasks.items()}
    for task in tasks.values():
        action = task["action"]
        action["upstream"] = [names[id] for id in action.get("upstream", ())]
        action["chat_id"] = bool(action.get("chat_id"))
    return {name: task | dict.fromkeys(OWN) for name, task in tasks.items()}


def test_export_then_apply_gives_the_same_tasks(world, tmp_path):
    chat = world.post("/chats", {"title": "Plans", "pinned": True})
    source = world.add(script("echo a\n\techo b\n"), every("90m"), name="Source", channels=[])
    gate = {"source": "date", "when": "changed"}
    digest = agent("One\nTwo 🍵", upstream=[source["id"]], gate=gate, thinking="off")
    world.add(digest, daily("09:30"), name="no", timezone="Asia/Tokyo", catch_up=False)
    world.add(reminder(" 1e3 \r\n\n"), at("3d"), name="1e3", key="on", paused=True)
    bounds = {"end": "2028-01-01", "max_runs": 3, "active_hours": "9:00-17:00"}
    world.add(agent(chat_id=chat["id"]), every("1h"), name="Pinned", bounds=bounds)
    text = export(world)
    assert "prompt: |-\n      One\n      Two 🍵\n" in text
    assert "notify" not in text
    with World(tmp_path / "other") as other:
        assert "pinned chat" in apply(other, text, expect=422)["detail"]
        other.post("/chats", {"title": "Unrelated", "pinned": True})
        other.post("/chats", {"title": "Plans", "pinned": True})
        assert apply(other, text)["counts"]["create"] == 4
        assert comparable(other) == comparable(world)
        assert export(other) == text
    before = by_name(world)
    assert apply(world, text, prune=True)["counts"]["unchanged"] == 4
    for name, task in by_name(world).items():
        assert task == before[name] | {"key": task["key"]}
    assert export(world) == text


def test_a_task_without_a_key_is_matched_after_a_rename(world):
    task = world.add(reminder(), name="Tea")
    text = export(world)
    world.patch(f"/tasks/{task['id']}", {"name": "Coffee"})
    apply(world, text)
    assert [one["id"] for one in by_name(world).values()] == [task["id"]]


def test_an_unchanged_file_moves_nothing_however_late_it_is_applied(world):
    text = file(
        entry("soon", schedule="{kind: at, at: 5m}"),
        entry("later", schedule="{kind: at, at: tomorrow 9am}"),
        entry("fixed", schedule="{kind: at, at: 2027-03-01T08:10:00Z}"),
        entry("tick", schedule="{kind: every, every: 7h}", more="bounds: {end: 30d}"),
        entry("tock", schedule="{kind: every, every: 7h, anchor: 1h}"),
    )
    apply(world, text)
    for wait in ("1m", "17h"):
        world.advance(wait)
        world.patch("/me/preferences", {"timezone": "Asia/Tokyo"})
        before = by_name(world)
        assert apply(world, text)["counts"]["unchanged"] == 5
        assert by_name(world) == before
    assert before["soon"]["state"] == "completed"
    apply(world, text.replace("5m", "10m"))
    assert by_name(world)["soon"]["next_run_at"] == "2027-03-02T01:11:00Z"


def test_a_dry_run_shows_the_diff_and_changes_nothing(world):
    apply(world, file(entry("a"), entry("b")))
    before = by_name(world)
    text = file(entry("a", "{kind: reminder, text: Bye}"), entry("c"))
    a, c, b = apply(world, text, dry_run=True, prune=True)["items"]
    assert [one["effect"] for one in (a, b, c)] == ["update", "delete", "create"]
    assert "-  text: Hi\n+  text: Bye" in a["diff"]
    assert by_name(world) == before


def test_prune_deletes_only_unfinished_keyed_tasks_of_its_owner(world):
    other = world.user("kim")
    other.add(reminder(), key="gone")
    world.add(reminder(), name="No key")
    world.add(reminder(), at("1m"), name="Finished", key="finished")
    apply(world, file(entry("kept"), entry("gone")))
    world.advance("2m")
    assert "finished tasks (1)" in export(world)
    apply(world, file(entry("kept")))
    assert "gone" in by_name(world)
    apply(world, file(entry("kept")), prune=True)
    assert (set(by_name(world)), len(by_name(other))) == ({"No key", "Finished", "kept"}, 1)
    apply(world, "", prune=True, expect=422)


def test_upstreams_are_judged_as_they_will_be(world):
    apply(world, file(entry("a", uses("b")), entry("b", uses())))
    apply(world, file(entry("b", uses("a")), entry("a", uses())))
    tasks = by_name(world)
    assert tasks["b"]["action"]["upstream"] == [tasks["a"]["id"]]
    assert "own upstream" in apply(world, file(entry("a", uses("b"))), expect=422)["detail"]
    apply(world, file(entry("b", uses("a"))), prune=True, expect=422)
    apply(world, file(entry("b", uses("c")), entry("c", uses())), prune=True)
    tasks = by_name(world)
    assert (tasks["b"]["action"]["upstream"], "a" in tasks) == ([tasks["c"]["id"]], False)


def test_a_refusal_in_the_write_undoes_all_of_it(world):
    world.patch("/policy", {"max_active_tasks": 2})
    member = world.user("kim")
    apply(member, file(entry("a"), entry("b")))
    before = by_name(member)
    edited = entry("a", "{kind: reminder, text: Bye}")
    apply(member, file(edited, entry("c"), entry("d")), prune=True, expect=403)
    assert by_name(member) == before
    apply(member, file(edited, entry("c")), prune=True)


def test_only_a_file_that_says_so_pauses_or_resumes(world):
    states = []
    for said in ("paused: yes", "", "paused: no", "paused: on"):
        apply(world, file(entry("a", more=said)))
        states.append(by_name(world)["a"]["state"])
    assert states == ["paused", "paused", "active", "paused"]


def test_a_finished_task_given_a_new_time_can_stay_paused(world):
    apply(world, file(entry("a", schedule="{kind: at, at: 1m}")))
    world.advance("2m")
    apply(world, file(entry("a", schedule="{kind: at, at: 1h}", more="paused: true")))
    assert by_name(world)["a"]["state"] == "paused"


def test_a_heartbeat_is_neither_exported_nor_pruned(world):
    world.patch("/agents/main", {"heartbeat": {"enabled": True}})
    text = export(world)
    assert text.startswith("# Not in this file: heartbeats")
    assert apply(world, text, prune=True)["items"] == []
    assert world.get("/agents/main")["heartbeat"]["enabled"]
