"""Credentials that exist only in the shell, which a service does not inherit."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial

from hourhand.channels.sender import Sender
from hourhand.clock import system_clock
from hourhand.config import DataFolder
from hourhand.domain.providers import VARIABLES
from hourhand.domain.resource import Endpoint
from hourhand.domain.values import parse
from hourhand.runners.builtin import Builtin
from hourhand.runners.process import Launcher
from hourhand.server.upkeep import offline
from hourhand.server.upkeep.backup import back_up_before_upgrade
from hourhand.service.access import Access
from hourhand.service.resources import Resources
from hourhand.settings import Settings
from hourhand.store import resources
from hourhand.store.install import Install, open_install


def unsaved_settings(folder: DataFolder, settings: Settings) -> dict[str, str]:
    """The secret ones that config.toml does not have."""
    saved = offline.read_config(folder)
    values = {name: getattr(settings, name) for name in sorted(offline.SECRET_SETTINGS)}
    return {name: value for name, value in values.items() if value and value != saved.get(name)}


@contextmanager
def opened(folder: DataFolder, settings: Settings) -> Iterator[Install]:
    """Beside the server if one is running; otherwise as a first start would."""
    if folder.server_url():
        with offline.existing_database(folder, settings) as db:
            yield offline.install_of(folder, settings, db)
    else:
        before_upgrade = partial(back_up_before_upgrade, folder, settings)
        with open_install(folder, settings, system_clock, before_upgrade) as install:
            yield install


def unsaved_endpoints(install: Install, shell: Mapping[str, str]) -> list[Endpoint]:
    """Each is named after its provider, so that tasks' `PROVIDER:MODEL` finds it.

    They are shared, as the variables were.
    """
    admin, found = Access(install).first_admin().user, []
    with install.db.read() as tx:
        for provider, variables in VARIABLES.items():
            key, url = variables.key_in(shell), variables.url_in(shell)
            if (key or url) and not resources.find(tx, admin, "endpoint", provider):
                fields = {"name": provider, "provider": provider, "api_key": key, "base_url": url}
                found.append(parse(Endpoint, fields | {"shared": True}))
    return found


def save_endpoints(install: Install, endpoints: Sequence[Endpoint]) -> None:
    saving = Resources(install, Sender(), Builtin(Launcher(install.folder.root)))
    for endpoint in endpoints:
        saving.create(Access(install).first_admin(), endpoint)
