"""Folds SQLite's log into its file on the side, so that no commit has to stop and do it all."""

from hourhand.scheduler.chore import Chore
from hourhand.store.database import Database

AT_MOST_EVERY = 0.25
AT_LEAST_EVERY = 600.0


class Checkpointer(Chore):
    wakes_on = ("tasks", "runs")

    def __init__(self, db: Database) -> None:
        super().__init__()
        self._db = db

    def run_once(self) -> float:
        self.stopping.wait(AT_MOST_EVERY)
        self._db.checkpoint()
        return AT_LEAST_EVERY
