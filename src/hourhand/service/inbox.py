"""The inbox: reading, snoozing and marking done."""

from hourhand.domain.account import Actor
from hourhand.domain.inbox import InboxFilter, InboxItem
from hourhand.domain.values import Page
from hourhand.schedule.typed import parse_time
from hourhand.schedule.zones import load_zone
from hourhand.service.part import Part
from hourhand.service.rights import within
from hourhand.store import inbox


class Inbox(Part):
    def page(self, actor: Actor, wanted: InboxFilter) -> Page[InboxItem]:
        with self._reading(actor) as tx:
            return inbox.listed(tx, actor.id, wanted)

    def mark_read(self, actor: Actor, item_id: int) -> InboxItem:
        with self._writing(actor) as tx:
            return inbox.change(tx, actor.id, item_id, read=True)

    def mark_all_read(self, actor: Actor) -> None:
        more = True
        while more:
            with self._writing(actor) as tx:
                more = inbox.mark_many_read(tx, actor.id)

    def mark_done(self, actor: Actor, item_id: int) -> InboxItem:
        """It does not come back."""
        with self._writing(actor) as tx:
            return inbox.change(tx, actor.id, item_id, read=True, done=True, remind_at=None)

    def snooze(self, actor: Actor, item_id: int, until: str) -> InboxItem:
        """Until a time as typed: `10m`, `tomorrow 9am`. A reminder is then sent again."""
        with self._writing(actor) as tx:
            with within("until"):
                at = parse_time(until, tx.now, load_zone(actor.user.timezone))
            return inbox.change(
                tx, actor.id, item_id, read=True, done=False, remind_at=at, snoozed=True
            )
