"""`model`."""

import os
import sys
from typing import Annotated

import typer

from hourhand.cli.common import Json, connect, given, names_at, option, read_secret
from hourhand.cli.formats import gist
from hourhand.cli.output import hint, print_json, say
from hourhand.cli.shelf import Item, Replace, Shared, Shelf, report_trial, sharing
from hourhand.errors import Invalid

app = typer.Typer()
models = Shelf(app, "model", "/models", "endpoint", "Model endpoints, their keys and the default.")

COMPATIBLE = "openai-chat"
KEY_VARIABLES = {
    "anthropic": ("ANTHROPIC_API_KEY",),
    "openai": ("OPENAI_API_KEY",),
    COMPATIBLE: ("OPENAI_API_KEY",),
    "google": ("GOOGLE_API_KEY", "GEMINI_API_KEY"),
}
URL_VARIABLES = {
    "anthropic": "ANTHROPIC_BASE_URL",
    "openai": "OPENAI_BASE_URL",
    COMPATIBLE: "OPENAI_BASE_URL",
    "google": "GOOGLE_GEMINI_BASE_URL",
}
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

    The key comes from the provider's usual environment variable, or else from a hidden prompt
    or standard input. That variable is never sent to a --url.

    Examples:
        hourhand model add anthropic --model claude-sonnet-4-5
        hourhand model add ollama --url http://localhost:11434/v1 --model qwen3 --no-key
        pass show openai | hourhand model add work --provider openai --model gpt-5
    """
    provider = _provider(name, provider, base_url)
    if default and not model:
        raise Invalid("Say which model to use by default, with --model.")
    client = connect()
    key = None if keyless else _key(provider, base_url, variable)
    # A key in the shell belongs to the address in the shell, which the server may not have.
    base_url = base_url or os.environ.get(URL_VARIABLES[provider]) or None
    spec = given(name=name, provider=provider, model=model, base_url=base_url, api_key=key)
    prices = given(input_price=input_price, output_price=output_price)
    name = models.save(spec | prices | {"shared": shared}, replace)["name"]
    if default:
        client.request("PATCH", "/me/preferences", {"model": f"{name}:{model}"})
    _say_default()
    hint(f"Try it with `hourhand model test {name if model else name + ':MODEL'}`.")


def _provider(name: str, chosen: str | None, url: str | None) -> str:
    named = (chosen or name).strip().lower()
    named = OTHER_NAMES.get(named, named)
    if url and not chosen and named not in ("anthropic", "google"):
        return COMPATIBLE
    if named in KEY_VARIABLES:
        return named
    raise Invalid(
        f"{named} is not a provider. Give --url for an OpenAI-compatible endpoint, or "
        "--provider anthropic, openai, google or openai-chat."
    )


def _key(provider: str, url: str | None, variable: str | None) -> str | None:
    for name in [variable] if variable else () if url else KEY_VARIABLES[provider]:
        if key := os.environ.get(name, "").strip():
            hint(f"Using the key in {name}.")
            return key
    if variable:
        raise Invalid(f"{variable} is not set.", field="--key-env")
    if not sys.stdin.isatty():
        hint("Reading the key from standard input. With --no-key, none is read.")
    key = read_secret("API key (Enter for none)" if url else "API key").strip()
    if not (key or url):
        usual = KEY_VARIABLES[provider][0]
        raise Invalid(f"No key was given. Set {usual}, or pipe the key to this command.")
    return key or None


@models.app.command("test")
def try_model(model: ModelName = None, as_json: Json = False) -> None:
    """Ask a model, or else the default one, for a short reply. It costs a few tokens.

    Examples:
        hourhand model test
        hourhand model test anthropic:claude-haiku-4-5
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
        hourhand model default anthropic:claude-sonnet-4-5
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
