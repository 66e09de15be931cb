"""CLI agents, over the Agent Client Protocol."""

import asyncio
from importlib import import_module

from hourhand.domain.turn import Reply, Turn
from hourhand.runners.process import Launcher


async def run_turn(launcher: Launcher, turn: Turn) -> Reply:
    """Run one turn in a new process of the agent in `turn.backend`."""
    # The protocol's models are slow to import.
    backend = await asyncio.to_thread(import_module, f"{__name__}.backend")
    reply: Reply = await backend.run_turn(launcher, turn)
    return reply
