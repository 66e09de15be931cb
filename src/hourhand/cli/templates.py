"""`templates`, and filling one in."""

import re
import shlex
from typing import Annotated, Any

import typer

from hourhand.cli.common import Json
from hourhand.cli.drafts import CONTENT
from hourhand.cli.formats import listed
from hourhand.cli.output import details, hint, print_json, say, styled, table
from hourhand.domain.templates import Template, templates
from hourhand.errors import Invalid

app = typer.Typer()

_SETTING = re.compile(r"^([A-Z]+)( = |=)(.*)$", re.MULTILINE)


def template_keys() -> list[str]:
    return [template.key for template in templates()]


@app.command("templates")
def show_templates(
    key: Annotated[
        str | None,
        typer.Argument(metavar="KEY", help="One to show in full.", autocompletion=template_keys),
    ] = None,
    as_json: Json = False,
) -> None:
    """List ready-made tasks, or show one.

    Examples:
        hourhand templates disk
        hourhand add --template disk --set FOLDER=/home --set LIMIT=80
        hourhand add "Office rent" --template rent --monthly last
    """
    if key:
        _show(_find(key), as_json)
    elif as_json:
        print_json({"items": [one._asdict() for one in templates()], "next_cursor": None})
    else:
        table(["Key", "What it does"], [(one.key, one.summary) for one in templates()])
        hint("See one with `hourhand templates KEY`; use it with `hourhand add --template KEY`.")


def from_template(key: str | None, settings: list[str] | None) -> dict[str, Any]:
    if key is None and settings:
        raise Invalid("Use it with --template.", field="--set")
    if key is None:
        return {}
    task = _find(key, "--template").task
    action = task["action"]
    content = CONTENT[action["kind"]]
    for setting in settings or ():
        action[content] = _with_setting(action[content], setting, action.get("language"))
    return task


def _find(key: str, field: str | None = None) -> Template:
    for template in templates():
        if template.key == key.strip().lower():
            return template
    raise Invalid(
        f"There is no template {key}. Choose from {listed(template_keys())}.", field=field
    )


def _show(template: Template, as_json: bool) -> None:
    if as_json:
        print_json(template._asdict())
        return
    action = template.task["action"]
    text = action[CONTENT[action["kind"]]]
    settings = "".join(f" --set {name}=…" for name, _, _ in _SETTING.findall(text)[:1])
    say(styled(template.title, "bold"), f": {template.summary}")
    usage = f"hourhand add --template {template.key}{settings}"
    details([(action.get("language", action["kind"]).title(), text), ("Use it", usage)], indent=2)


def _with_setting(text: str, setting: str, language: str | None) -> str:
    name, equals, value = setting.partition("=")
    lines = {line[1]: line for line in _SETTING.finditer(text)}
    if not equals or not (line := lines.get(name.strip().upper())):
        raise Invalid(
            f"Write NAME=VALUE. This template's settings: {listed(lines, 'none')}.", field="--set"
        )
    if line[3].isdigit():
        value = _number(value, whole=language == "bash")
    elif language:
        value = shlex.quote(value) if language == "bash" else repr(value)
    return text[: line.start(3)] + value + text[line.end(3) :]


def _number(value: str, *, whole: bool) -> str:
    if not re.fullmatch(r"[0-9]{1,15}" if whole else r"[0-9]{1,15}(\.[0-9]+)?", value.strip()):
        raise Invalid(f"{value} is not a {'whole ' * whole}number.", field="--set")
    return str(float(value) if "." in value else int(value))
