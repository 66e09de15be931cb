"""`model`."""

import os
import sys
from typing import Annotated

import typer

from hourhand.cli.common import Json, connect, given, names_at, option, read_secret
from hourhand.cli.formats import gist
from hourhand.cli.output import hint, print_json, say
from hourhand.cli.shelf import Item, Replace, Shared, Shelf, report_trial, sharing
from hourhand.domain.backend import Provider
from hourhand.domain.providers import VARIABLES, Variables
from hourhand.errors import Invalid

app = typer.Typer()
models = Shelf(app, "model", "/models", "endpoint", "Model endpoints, their keys and the default.")

OTHER_NAMES = {"claude": "anthropic", "gemini": "google"}

ModelName = Annotated[
    str | None,
    typer.Argument(
        metavar="MODEL",
        help="A saved endpoint, ENDPOINT:MODEL or PROVIDER:MODEL.",
        autocompletion=names_at("/models"),
    ),
]


def _price(endpoint: Item) -> str:
    prices = endpoint["input_price"], endpoint["output_price"]
    return "" if None in prices else "${:g} in, ${:g} out".format(*prices)


models.add_list(
    {
        "Provider": lambda endpoint: endpoint["provider"],
        "Model": lambda endpoint: endpoint["model"],
        "URL": lambda endpoint: endpoint["base_url"],
        "Per million": _price,
        "Shared": sharing,
    },
    "add anthropic --model MODEL",
)


@models.app.command()
def add(
    name: Annotated[
        str,
        typer.Argument(metavar="NAME", help="anthropic, openai, google, or a name of your own."),
    ],
    model: Annotated[str | None, option("--model MODEL", "As the provider names it.")] = None,
    base_url: Annotated[
        str | None, option("--url URL", "An OpenAI-compatible endpoint, or a provider's proxy.")
    ] = None,
    provider: Annotated[
        str | None,
        option("--provider NAME", "anthropic, openai, google or openai-chat, if NAME is not."),
    ] = None,
    variable: Annotated[
        str | None, option("--key-env VARIABLE", "Read the key from this environment variable.")
    ] = None,
    keyless: Annotated[bool, option("--no-key", "Save no key, and do not ask for one.")] = False,
    input_price: Annotated[
        str | None, option("--input-price DOLLARS", "Per million tokens, if not published.")
    ] = None,
    output_price: Annotated[
        str | None, option("--output-price DOLLARS", "Per million tokens, if not published.")
    ] = None,
    default: Annotated[bool, option("--default", "Use it by default. The first one is.")] = False,
    shared: Shared = False,
    replace: Replace = False,
) -> None:
    """Save an endpoint, with its key encrypted.

    The key comes from a hidden prompt or standard input. An endpoint that is named after its
    provider, and has no --url, takes the one in the provider's usual variable if that is set.

    Examples:
        hourhand model add anthropic --model claude-sonnet-5-5
        hourhand model add ollama --url http://localhost:11434/v1 --model qwen3 --no-key
        pass show openai | hourhand model add work --provider openai --model gpt-6.1-sol
    """
    chosen = _provider(name, provider, base_url)
    if default and not model:
        raise Invalid("Say which model to use by default, with --model.")
    client = connect()
    # An endpoint with a name of its own is another account, or another host.
    usual = VARIABLES[chosen] if _named(name) == chosen and not base_url else None
    variable = variable or next(filter(os.environ.get, usual.keys if usual else ()), None)
    key = None if keyless else _key(variable, required=not base_url, usual=usual)
    # A key in the shell belongs to the address in the shell, which the server may not have.
    base_url = usual.url_in(os.environ) if usual else base_url
    spec = given(name=name, provider=chosen, model=model, base_url=base_url, api_key=key)
    prices = given(input_price=input_price, output_price=output_price)
    name = models.save(spec | prices | {"shared": shared}, replace)["name"]
    if default:
        client.request("PATCH", "/me/preferences", {"model": f"{name}:{model}"})
    _say_default()
    hint(f"Try it with `hourhand model test {name if model else name + ':MODEL'}`.")


def _named(name: str) -> Provider | None:
    word = name.strip().lower()
    return next((one for one in VARIABLES if one == OTHER_NAMES.get(word, word)), None)


def _provider(name: str, chosen: str | None, url: str | None) -> Provider:
    named = _named(chosen or name)
    if url and not chosen and named not in ("anthropic", "google"):
        return "openai-chat"
    if not named:
        raise Invalid(
            f"{chosen or name} is not a provider. Give --url for an OpenAI-compatible endpoint, "
            "or --provider anthropic, openai, google or openai-chat."
        )
    return named


def _key(variable: str | None, *, required: bool, usual: Variables | None) -> str | None:
    if variable:
        if not (key := os.environ.get(variable, "").strip()):
            raise Invalid(f"{variable} is not set.", field="--key-env")
        hint(f"Using the key in {variable}.")
        return key
    if not sys.stdin.isatty():
        hint("Reading the key from standard input. With --no-key, none is read.")
    key = read_secret("API key" if required else "API key (Enter for none)").strip()
    if required and not key:
        otherwise = f"Set {usual.keys[0]}" if usual else "Name its variable with --key-env"
        raise Invalid(f"No key was given. {otherwise}, or pipe the key to this command.")
    return key or None


@models.app.command("test")
def try_model(model: ModelName = None, as_json: Json = False) -> None:
    """Ask a model, or else the default one, for a short reply. It costs a few tokens.

    Examples:
        hourhand model test
        hourhand model test anthropic:claude-haiku-5-5
    """
    trial = connect().request("POST", "/models/test", {"model": model})
    report_trial(trial, f"It works, and replied: {gist(trial['detail'])}", as_json)


@models.app.command("default")
def set_default(
    model: ModelName = None,
    clear: Annotated[bool, option("--clear", "Go back to the workspace's or server's.")] = False,
    as_json: Json = False,
) -> None:
    """Show or set the model for tasks and chats that name none.

    Examples:
        hourhand model default anthropic:claude-sonnet-5-5
    """
    if model or clear:
        connect().request("PATCH", "/me/preferences", {"model": model})
    if as_json:
        print_json({"default_model": connect().status()["default_model"]})
    else:
        _say_default()


def _say_default() -> None:
    if model := connect().status()["default_model"]:
        say(f"The default model is {model}.")
    else:
        say("There is no default model. Choose one with `hourhand model default ENDPOINT:MODEL`.")


models.add_rm()
