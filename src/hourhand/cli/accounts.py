"""`user`, `workspace`, `token` and `audit`."""

from collections.abc import Mapping
from typing import Annotated, Any

import typer

from hourhand.cli.common import (
    Json,
    Limit,
    connect,
    given,
    names_at,
    option,
    read_secret,
    show_page,
    split,
)
from hourhand.cli.flags import Document, Flag, require_changes, with_flags
from hourhand.cli.formats import limits, listed, relative, state, when
from hourhand.cli.output import Cell, hint, print_json, say
from hourhand.client import segment
from hourhand.client.shapes import User

app = typer.Typer()
users = typer.Typer(help="Users. Only an admin can list, add and change them.")
workspaces = typer.Typer(help="Workspaces: groups of users under one policy. For admins.")
tokens = typer.Typer(help="API tokens.")
app.add_typer(users, name="user")
app.add_typer(workspaces, name="workspace")
app.add_typer(tokens, name="token")

Name = Annotated[str, typer.Argument(metavar="NAME", help="Letters, digits, '-', '_' and '.'.")]
UserName = Annotated[
    str, typer.Argument(metavar="NAME", help="A user's name.", autocompletion=names_at("/users"))
]
Password = Annotated[
    bool, option("--password", "Set a password, from a hidden prompt or standard input.")
]
USER = [
    Flag("--role ROLE", "role", "admin, or member as at first."),
    Flag("--workspace NAME", "workspace", "The workspace to be in.", names="/workspaces"),
    Flag("--disable/--enable", "disabled", "Shut them out and pause their tasks.", "switch"),
]


@users.command("list")
def list_users(as_json: Json = False) -> None:
    """List users.

    Examples:
        hourhand user
    """
    headings = ["Name", "Role", "Workspace", "State", "Budget"]
    show_page(connect().page("/users"), as_json, headings, _user, "No users.")


def _user(user: User) -> list[Cell]:
    standing = state("disabled" if user["disabled"] else "active")
    return [user["name"], user["role"], user["workspace"], standing, limits(user["budget"])]


@users.command("add")
@with_flags(USER)
def add_user(
    fields: Document, name: Name, password: Password = False, as_json: Json = False
) -> None:
    """Add a user.

    Examples:
        hourhand user add dev --password
        hourhand user add ops --role admin
    """
    user = connect().request("POST", "/users", {"name": name, **fields, **_password(password)})
    if as_json:
        print_json(user)
        return
    say(f"Added {user['name']}: {user['role']} of the workspace {user['workspace']}.")
    hint(f"Give them a token with `hourhand token create laptop --user {user['name']}`.")


@users.command("set")
@with_flags(USER)
def change_user(fields: Document, name: UserName, password: Password = False) -> None:
    """Change a user. `hourhand budget set --user` sets their budget.

    --password is for a new user, or on the server for one who is locked out.

    Examples:
        hourhand user set dev --role admin
        hourhand user set dev --disable
    """
    fields |= _password(password)
    require_changes(fields)
    user = connect().request("PATCH", f"/users/{segment(name)}", fields)
    standing = ", disabled" * user["disabled"]
    say(f"Changed {user['name']}: {user['role']} of the workspace {user['workspace']}{standing}.")


@users.command("password")
def change_password() -> None:
    """Change your own password. Piped in, it is one line, after the present one if you have one.

    Examples:
        hourhand user password
    """
    current = read_secret("Present password", line=True) if connect().me()["has_password"] else None
    connect().request("POST", "/me/password", given(current=current, **_password(True)))
    say("Your password is changed.")


def _password(wanted: bool) -> dict[str, str]:
    return {"password": read_secret("New password", twice=True, line=True)} if wanted else {}


@workspaces.command("list")
def list_workspaces(as_json: Json = False) -> None:
    """List workspaces.

    Examples:
        hourhand workspace
    """
    headings = ["Name", "Tools", "Budget"]
    show_page(connect().page("/workspaces"), as_json, headings, _workspace, "No workspaces.")


def _workspace(workspace: Mapping[str, Any]) -> list[Cell]:
    policy = workspace["policy"]
    return [workspace["name"], listed(policy["tools"], "none"), limits(policy["budget"])]


@workspaces.command("add")
def add_workspace(name: Name) -> None:
    """Add a workspace.

    Examples:
        hourhand workspace add interns
    """
    name = connect().request("POST", "/workspaces", {"name": name})["name"]
    say(f"Added the workspace {name}.")
    hint(f"Set what it allows with `hourhand policy set --workspace {name}`.")


@tokens.command("list")
def list_tokens(as_json: Json = False) -> None:
    """List your tokens.

    Examples:
        hourhand token
    """
    headings = ["ID", "Name", "Scopes", "Made", "Expires"]
    show_page(connect().page("/tokens"), as_json, headings, _token, "No tokens.")


def _token(token: Mapping[str, Any]) -> list[Cell]:
    made, expires = relative(token["created_at"]), relative(token["expires_at"]) or "never"
    return [token["id"], token["name"], listed(token["scopes"]), made, expires]


@tokens.command("create")
def create_token(
    name: Annotated[str, typer.Argument(metavar="NAME", help="What it is for.")],
    scopes: Annotated[
        list[str] | None,
        option("--scope SCOPES", "Any of read, write and admin. Default: all of yours."),
    ] = None,
    expires_in: Annotated[str | None, option("--expires-in DURATION", "Such as 90d.")] = None,
    user: Annotated[
        str | None,
        option(
            "--user NAME", "For a new user, or on the server for one who is locked out (admins)."
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Make a token, and print it this once.

    Examples:
        hourhand token create dashboard --scope read --expires-in 90d
    """
    new = given(name=name, scopes=split(scopes), expires_in=expires_in, user=user)
    token = connect().request("POST", "/tokens", new)
    if as_json:
        print_json(token)
    else:
        say(token["token"])
        hint(f"Token {token['id']}, shown only now. Use it as HOURHAND_TOKEN.")


@tokens.command("revoke")
def revoke_token(id: Annotated[int, typer.Argument(metavar="ID", help="A token's id.")]) -> None:
    """Make a token stop working.

    Examples:
        hourhand token revoke 3
    """
    connect().request("DELETE", f"/tokens/{id}")
    say(f"Revoked token {id}.")


@app.command()
def audit(limit: Limit = 50, as_json: Json = False) -> None:
    """Show who changed or ran what, and through which interface. For admins.

    Examples:
        hourhand audit -n 200
    """
    headings = ["When", "Who", "Through", "Did", "ID", "What"]
    show_page(connect().page("/audit", limit), as_json, headings, _entry, "Nothing yet.")


def _entry(entry: Mapping[str, Any]) -> list[Cell]:
    columns = ("user", "interface", "action", "subject_id", "subject")
    return [when(entry["at"]), *(entry[name] for name in columns)]
