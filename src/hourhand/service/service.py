"""The service's parts, in one place for the faces to call."""

from hourhand.channels.sender import Sender
from hourhand.runners.builtin import Builtin
from hourhand.service.access import Access
from hourhand.service.accounts import Accounts
from hourhand.service.agents import Agents
from hourhand.service.asks import Asks
from hourhand.service.chats import Chats
from hourhand.service.checkups import Checkups
from hourhand.service.events import Events
from hourhand.service.explanations import Explanations
from hourhand.service.inbox import Inbox
from hourhand.service.metrics import Metrics
from hourhand.service.overview import Overviews
from hourhand.service.passwords import Passwords
from hourhand.service.resources import Resources
from hourhand.service.runs import Runs
from hourhand.service.tasks import Tasks
from hourhand.service.transfer import Transfer
from hourhand.store.install import Install


class Service:
    def __init__(self, install: Install, sender: Sender, builtin: Builtin) -> None:
        self.install = install
        self.access = Access(install)
        self.accounts = Accounts(install)
        self.agents = Agents(install)
        self.asks = Asks(install)
        self.chats = Chats(install)
        self.checkups = Checkups(install)
        self.events = Events(install.db.bus)
        self.explanations = Explanations(install)
        self.inbox = Inbox(install)
        self.metrics = Metrics(install)
        self.overview = Overviews(install)
        self.passwords = Passwords(install)
        self.resources = Resources(install, sender, builtin)
        self.runs = Runs(install)
        self.tasks = Tasks(install)
        self.transfer = Transfer(install)
