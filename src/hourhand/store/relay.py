"""Brings other nodes' events to this node's bus, through PostgreSQL's LISTEN."""

import json
import logging
import threading
from typing import get_args

from hourhand.domain.events import Event, Topic
from hourhand.store.database import EVENTS_CHANNEL, POSTGRES_OPTIONS, Database

log = logging.getLogger(__name__)

EVERYTHING = [Event(topic) for topic in get_args(Topic) if topic != "alert"]


def relay_events(db: Database, stop: threading.Event) -> None:
    import psycopg

    arguments, options = db.engine.dialect.create_connect_args(db.engine.url)
    options = {**options, **POSTGRES_OPTIONS, "autocommit": True}
    while not stop.is_set():
        try:
            with psycopg.connect(*arguments, **options) as connection:
                connection.execute(f"LISTEN {EVENTS_CHANNEL}")
                # Anything may have changed while nobody was listening.
                db.bus.publish(EVERYTHING)
                while not stop.is_set():
                    for notification in connection.notifies(timeout=0.5, stop_after=100):
                        sender, events = json.loads(notification.payload)
                        if sender != db.bus.name:
                            db.bus.publish(Event(*event) for event in events)
        except psycopg.OperationalError as error:
            log.warning("Not listening to other nodes: %s", str(error).partition("\n")[0])
            stop.wait(1)
