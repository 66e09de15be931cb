"""Looking after an install: logs, the outside watch, backups, the system service and `doctor`."""

from hourhand.server.upkeep.backup import back_up_before_upgrade
from hourhand.server.upkeep.logs import set_up_logs
from hourhand.server.upkeep.watch import watching

__all__ = ["back_up_before_upgrade", "set_up_logs", "watching"]
