"""Turns a URL into an Apprise plugin, refusing those that would act on this machine."""

import re
from typing import Any

from apprise import AppriseAsset
from apprise.plugins import N_MGR, url_to_dict

from hourhand.channels.address import scheme_of
from hourhand.channels.services import hooks
from hourhand.errors import Forbidden, Invalid
from hourhand.i18n import _
from hourhand.network import require_public_host

# Apprise is mostly untyped.
Plugin = Any

# By the plugin's module, which covers all of its schemes.
_LOCAL = frozenset(
    {"blink1", "cups", "dbus", "glib", "gnome", "macosx", "swiftdialog", "syslog", "windows"}
)
# These connect by name or from threads of their own, where the address cannot be checked.
_UNGUARDABLE = frozenset({"growl", "mqtt", "rsyslog", "smpp", "xmpp"})
_FILE_OPTIONS = frozenset({"attach", "keyfile", "subfile", "pgpkey", "pgppub", "pgpprv"})
# Elsewhere, `template` names something that the service stores.
TEMPLATE_IS_FILE = frozenset({"discord", "guilded", "slack", "telegram", "workflows"})

_ASSET = AppriseAsset(
    app_id="Hourhand",
    app_desc="Hourhand",
    image_url_mask="",
    image_url_logo="",
    image_path_mask=False,
    http_redirects=False,
    allow_templates=False,
    reject_path="*",
    reject_url="*",
    pgp_autogen=False,
    pem_autogen=False,
)


def inspect_service(url: str, allow_private: bool) -> tuple[str, str | None]:
    """The service's name, and its host if that is safe to show."""
    plugin = load_plugin(url, allow_private)
    host = _real_host(plugin)
    server = getattr(plugin, "smtp_host", None) or host
    if server and not allow_private:
        require_public_host(server, "url")
    return str(plugin.service_name).lower(), host


def load_plugin(url: str, allow_private: bool) -> Plugin:
    hooks.install()
    scheme = scheme_of(url)
    if scheme not in N_MGR:
        raise Invalid(
            _("The URL does not start with a known service. Check the part before ://."),
            field="url",
        )
    kind = N_MGR[scheme]
    _check_service(kind, allow_private)
    settings = url_to_dict(url)  # type: ignore[no-untyped-call]
    if not settings:
        raise _malformed(kind)
    _check_options(kind, settings)
    try:
        plugin = kind(**{**settings, "asset": _ASSET})
    except (TypeError, ValueError, AttributeError, LookupError):
        raise _malformed(kind) from None
    return plugin


def family(kind: Plugin) -> str:
    """The name of the module that defines a plugin or its class, such as "slack"."""
    return str(kind.__module__.split(".")[2])


def _check_service(kind: Plugin, allow_private: bool) -> None:
    service = str(kind.service_name)
    if family(kind) in _LOCAL:
        raise Invalid(
            _(
                "{service} acts on the server's own machine. Use desktop:// or a network service.",
                service=service,
            ),
            field="url",
        )
    if family(kind) in _UNGUARDABLE and not allow_private:
        raise Forbidden(_("Only an admin may send to {service}.", service=service), field="url")
    if not kind.enabled:
        raise Invalid(
            _("{service} needs a Python package that is not installed.", service=service),
            field="url",
        )


def _check_options(kind: Plugin, settings: dict[str, Any]) -> None:
    refused = _FILE_OPTIONS | ({"template"} if family(kind) in TEMPLATE_IS_FILE else set())
    for option in sorted(refused):
        if settings.get(option) or settings.get("qsd", {}).get(option):
            raise Invalid(
                _("Channels cannot read files. Remove the {option} option.", option=option),
                field="url",
            )


def _malformed(kind: Plugin) -> Invalid:
    # Apprise's own explanation quotes the token that it rejects.
    schemes = kind.secure_protocol or kind.protocol
    scheme = schemes if isinstance(schemes, str) else schemes[0]
    forms = ", ".join(form.replace("{schema}", scheme) for form in kind.templates[:3])
    return Invalid(
        _(
            "A part of this {service} URL is missing or not valid. It should look like {forms}",
            service=str(kind.service_name),
            forms=forms,
        ),
        field="url",
    )


def _real_host(plugin: Plugin) -> str | None:
    """Many services keep a token or a private topic where a URL has its host."""
    host = str(plugin.host or "")
    takes_host = ["{host}" in form for form in plugin.templates]
    if not host or not any(takes_host):
        return None
    if all(takes_host):
        return host
    looks_like_one = plugin.port or host == "localhost" or re.search(r"[.:]", host)
    return host if looks_like_one and host in plugin.url(privacy=True) else None
