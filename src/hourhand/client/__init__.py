"""A typed client for Hourhand's REST API. The command line uses it too."""

from hourhand.client.connection import segment
from hourhand.client.routes import Client

__all__ = ["Client", "segment"]
