"""Encryption of stored credentials, and digests of those that are only compared."""

import base64
import hashlib
import secrets
from functools import cached_property

from cryptography.fernet import Fernet, InvalidToken

from hourhand.errors import Unavailable
from hourhand.i18n import _


class Vault:
    def __init__(self, passphrase: str, salt: str) -> None:
        self._passphrase = passphrase
        self._salt = salt

    @cached_property
    def _cipher(self) -> Fernet:
        key = hashlib.scrypt(
            self._passphrase.encode(), salt=self._salt.encode(), n=2**14, r=8, p=5, dklen=32
        )
        return Fernet(base64.urlsafe_b64encode(key))

    def seal(self, text: str) -> str:
        return self._cipher.encrypt(text.encode()).decode()

    def open(self, sealed: str) -> str:
        try:
            return self._cipher.decrypt(sealed).decode()
        except InvalidToken:
            raise Unavailable(
                _(
                    "A stored credential was encrypted with another key. Put back secret.key or "
                    "HOURHAND_SECRET_KEY, or save the credential again."
                )
            ) from None


def new_secret(prefix: str) -> str:
    return f"{prefix}_{secrets.token_urlsafe(32)}"


def digest(secret: str) -> str:
    """Our secrets are long and random, so a fast hash protects them."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
