from tests.support.api import Api


def holder(api, **fields):
    """A client with a new token of the same user."""
    return Api(api.url, api.post("/tokens", {"name": "other", **fields})["token"])
