"""When an admin may give an account a token or a password. Whoever has one can read it all."""

from hourhand.domain.account import Actor, User
from hourhand.errors import Forbidden
from hourhand.i18n import _, speaking
from hourhand.store import accounts
from hourhand.store.mail import Mail, Notice
from hourhand.store.transaction import Tx


class Operator(Actor):
    """Has the data folder's token file, and so could read the database anyway."""


def hand_over(tx: Tx, actor: Actor, user: User, field: str) -> None:
    """Any admin can set up an account. Only the operator can recover one, and its owner is told."""
    actor.require_lasting()
    if not accounts.in_use(tx, user.id):
        return
    if not isinstance(actor, Operator):
        message = _(
            "The account {name} is in use, so its owner makes its tokens and passwords. If they "
            "are locked out, do this with the `hourhand` command on the server.",
            name=user.name,
        )
        raise Forbidden(message, field=field)
    if user.id != actor.id:
        _tell(tx, user)


def _tell(tx: Tx, user: User) -> None:
    with speaking(user.language):
        title = _("A token or password was made for your account")
        text = _(
            "The server's operator made it, and can use it to see all that is yours. "
            "Change your password, and revoke any token that you do not know."
        )
    mail = Mail(tx)
    mail.notice(Notice.to(user, title, text))
    mail.post()
