"""Forgets history that is older than the install keeps, and what deleted tasks left behind."""

import shutil
from datetime import timedelta

from hourhand.scheduler.chore import Chore
from hourhand.store import erasing, pruning
from hourhand.store.install import Install

BETWEEN_SWEEPS = 3600.0
BETWEEN_BATCHES = 0.01


class Pruner(Chore):
    wakes_on = ("deleted",)

    def __init__(self, install: Install) -> None:
        super().__init__()
        self._install = install
        self._after_id = 0

    def run_once(self) -> float:
        db = self._install.db
        with db.read() as tx:
            unerased = erasing.unerased(tx)
        if not unerased:
            return self._sweep()
        with db.write() as tx:
            erasing.erase_history(tx)
        return BETWEEN_BATCHES

    def _sweep(self) -> float:
        db = self._install.db
        before = db.clock() - timedelta(days=self._install.settings.history_days)
        with db.read() as tx:
            doomed, resume_after = pruning.find_old_runs(tx, before, self._after_id)
        if doomed:
            with db.write() as tx:
                chat_ids = pruning.delete_runs(tx, doomed)
            for chat_id in chat_ids:
                shutil.rmtree(self._install.folder.chat(chat_id), ignore_errors=True)
        self._after_id = resume_after or 0
        if resume_after:
            return BETWEEN_BATCHES
        with db.write() as tx:
            pruning.delete_leftovers(tx, before)
        return BETWEEN_SWEEPS
