import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from hourhand.domain.templates import templates


@pytest.fixture
def site(tmp_path):
    """Serves one page, shaped as the exchange-rate service's answer."""
    (tmp_path / "site").mkdir()
    (tmp_path / "site" / "latest").write_text(json.dumps({"base": "USD", "rates": {"JPY": 150.5}}))
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def tried(cli, key, code=0, **settings):
    flags = [f"--set={name}={value}" for name, value in settings.items()]
    return cli("test", "--template", key, *flags, code=code)


def test_all_nine_can_be_saved_and_those_without_a_script_run(world, model):
    assert len({template.key for template in templates()}) == 9
    for template in templates():
        task = world.post("/tasks", template.task)
        assert task["next_run_at"]
        if task["action"]["kind"] != "script":
            assert world.run(task)["status"] == "succeeded"


def test_the_disk_check(cli, tmp_path):
    folder = tmp_path / "it's $here"
    folder.mkdir()
    assert f"The disk that holds {folder} is " in tried(cli, "disk", FOLDER=folder, LIMIT=0)
    assert tried(cli, "disk", LIMIT=101) == ""
    tried(cli, "disk", FOLDER=tmp_path / "missing", code=1)


def test_the_site_check(cli, site):
    assert tried(cli, "site", URL=site) == ""
    assert tried(cli, "site", URL=f"{site}/gone") == f"{site}/gone is down: HTTP 404\n"


def test_the_exchange_rate_alert(cli, site):
    assert tried(cli, "exchange-rate", SOURCE=f"{site}/latest") == ""
    alert = tried(cli, "exchange-rate", SOURCE=f"{site}/latest", HIGH=149.5)
    assert alert == "1 USD is 150.5 JPY, outside the range of 140 to 149.5.\n"


def test_options_change_a_template(cli):
    assert "FOLDER=/" in cli("templates", "disk")
    assert len(cli.json("templates")["items"]) == 9
    task = cli.json("add", "Office", "--template", "rent", "--weekly", "fri")
    assert (task["name"], task["description"]) == ("Office", "Every Friday at 10:00 (UTC)")
    task = cli.json("add", "--template", "stocks", "--set", "stocks=7203.T")
    assert task["action"]["prompt"].startswith("STOCKS = 7203.T\n")
    assert "FOLDER, LIMIT" in cli.refusal("add", "--template", "disk", "--set", "SIZE=1")
