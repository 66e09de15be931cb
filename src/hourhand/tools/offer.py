"""Which of Hourhand's own tools a turn is offered."""

from typing import Any

from hourhand.domain.job import Occasion
from hourhand.domain.tool import Tool
from hourhand.service.service import Service


def tools_for(service: Service, occasion: Occasion) -> list[Tool[Any]]:
    return []
