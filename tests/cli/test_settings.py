import sys

from tests.cli.terminal import Cli
from tests.support.api import script
from tests.support.model import ScriptedModel
from tests.support.receivers import WebhookReceiver


def test_a_provider_is_known_by_its_name_and_its_key_by_its_variable(cli):
    add = ("model", "add", "anthropic", "--model", "claude-haiku-4-5")
    assert "ANTHROPIC_API_KEY" in cli.refusal(*add)
    done = cli.run(*add, ANTHROPIC_API_KEY="sk-from-the-shell")
    assert "The default model is anthropic:claude-haiku-4-5" in done.stdout
    assert "sk-from" not in done.stdout + done.stderr + cli("model", "--json")
    assert cli.json("model")["items"][0]["provider"] == "anthropic"
    assert "--replace" in cli.refusal(*add, input=b"sk-another")
    assert "--url" in cli.refusal("model", "add", "mine", "--model", "m")
    cli("model", "rm", "anthropic")
    assert "no default model" in cli("model", "default")


def test_a_url_gets_the_typed_key_and_never_the_providers(cli):
    with ScriptedModel() as model:
        add = ("model", "add", "local", "--url", model.url, "--model", "small", "--replace")
        cli(*add, OPENAI_API_KEY="sk-for-openai-only")
        assert "It works" in cli("model", "test")
        with cli.terminal(*add) as terminal:
            terminal.expect("API key")
            terminal.type("sk-typed-unseen\n")
            assert terminal.wait() == 0
        cli("model", "test", "local")
    first, second = (request.headers["authorization"] for request in model.requests)
    assert "sk-for-openai-only" not in first
    assert second == "Bearer sk-typed-unseen"
    assert "sk-typed-unseen" not in terminal.text


def test_a_second_account_takes_the_piped_key_and_not_the_shells(cli):
    with ScriptedModel() as model:
        add = ("model", "add", "work", "--provider", "openai-chat", "--model", "small")
        assert "--key-env" in cli.refusal(*add, **model.env())
        done = cli.run(*add, input=b"sk-for-work\n", **model.env())
    assert "Using the key" not in done.stderr
    assert cli.json("model")["items"][0]["base_url"] is None


def test_a_key_in_the_shell_is_saved_with_the_address_in_the_shell(cli):
    with ScriptedModel() as model:
        cli("model", "add", "openai-chat", "--model", "small", **model.env())
    assert cli.json("model")["items"][0]["base_url"] == model.url


def test_channels(cli, world):
    with WebhookReceiver() as receiver:
        url = f"{receiver.url}?key=hush"
        assert "whsec_" in cli("channel", "add", "hook", "--default", input=f"{url}\r\n".encode())
        cli("channel", "test", "hook")
        assert receiver.wait_for()[0].json["type"] == "test"
        receiver.script(403)
        assert "403" in cli.refusal("channel", "test", "hook")
    cli("channel", "set", "hook", "--quiet-hours", "10pm-7am")
    assert "22:00-07:00" in cli("channel")
    assert "hush" not in cli("channel", "--json")
    assert world.add(script("true"))["channels"] == ["inbox", "hook"]
    assert "These tasks use it: Task" in cli.refusal("channel", "rm", "hook")
    assert "no channel" in cli("channel", "default", "none")


def test_secrets_projects_and_programs(cli, world, tmp_path):
    cli("secret", "set", "city", input=b"Kyoto-Gion\n")
    assert cli("test", "--secret", "CITY", "--bash", 'echo "${#CITY}"') == "10\n"
    assert "Kyoto" not in cli("secret")
    cli("project", "add", "here", str(tmp_path))
    assert str(tmp_path) in cli("project")
    assert "FOLDER: " in cli.refusal("project", "add", "lost", str(tmp_path / "missing"))
    cli("cli-agent", "add", "mine", "--env", "KEY", "--", sys.executable, "--acp", KEY="hush")
    assert world.items("/cli-agents")[0]["command"] == [sys.executable, "--acp"]
    cli("mcp-server", "add", "docs", "--url", world.url, "--header", "X-Key", input=b"hush")
    assert "127.0.0.1" in cli("mcp-server")
    assert "none named" in cli.refusal("secret", "rm", "city?x")


def test_a_team(cli, world):
    cli("workspace", "add", "interns")
    cli("user", "add", "dev", "--workspace", "interns", "--password", input=b"first secret\n")
    cli("policy", "set", "--workspace", "interns", "--tools", "web", "--max-active-tasks", "0")
    cli("budget", "set", "--user", "dev", "--daily-cost", "$2", "--clear", "daily-tokens")
    token = cli("token", "create", "laptop", "--user", "dev").strip()
    dev = Cli(cli.home.with_name("elsewhere"), HOURHAND_URL=world.url, HOURHAND_TOKEN=token)
    assert dev.json("policy")["tools"] == ["web"]
    assert "of $2.00" in dev("budget")
    assert "Policy allows 0" in dev.refusal("add", "Tea", "--at", "5m", "--remind", "Tea")
    assert "Only an admin" in dev.refusal("audit")
    dev("user", "password", input=b"first secret\nsecond secret\n")
    assert "Asia/Tokyo" in dev("preferences", "set", "--tz", "asia/tokyo")
    assert "--tz: " in dev.refusal("preferences", "set", "--tz", "Tokio")
    dev("token", "revoke", dev.json("token")["items"][0]["id"])
    assert "HOURHAND_TOKEN" in dev.refusal("list")
    cli("user", "set", "dev", "--disable")
    assert "disabled" in cli("user")
    assert ["admin", "cli", "user.create"] in [row.split()[4:7] for row in cli("audit").split("\n")]
    assert "interns" in cli("workspace")
