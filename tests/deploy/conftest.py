"""A ledger that is set up as the manual says: by roles.sql, and then by its owner."""

import os
import subprocess
import uuid
from urllib.parse import urlsplit

import pytest

from tests.deploy.files import DEPLOY
from worker.embedded.postgres import programs
from worker.ledger.roles import grant
from worker.storage import open_database

DUTIES = ("worker", "server", "operator", "auditor")


class Ledger:
    def __init__(self, postgres):
        self.name = f"ledger_{uuid.uuid4().hex}"
        self.admin_url = postgres.address()

    def url(self, duty=None):
        """The owner's, unless a duty is given."""
        role = f"{self.name}_{duty}" if duty else self.name
        return f"postgresql://{role}@/{self.name}?{urlsplit(self.admin_url).query}"

    def create(self):
        passwords = {f"LEDGER_{who.upper()}_PASSWORD": f"{who}'s" for who in ("owner", *DUTIES)}
        script = ("--file", DEPLOY / "roles.sql")
        self.tool("psql", self.admin_url, *script, LEDGER_NAME=self.name, **passwords)

    def tool(self, program, url, *arguments, **variables):
        command = [programs() / program, "--dbname", url, *arguments]
        done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr


@pytest.fixture
def bare_ledger(postgres):
    ledger = Ledger(postgres)
    ledger.create()
    return ledger


@pytest.fixture
async def ledger(bare_ledger, settings):
    owner = settings(database_url=bare_ledger.url())
    async with open_database(owner, migrate=True) as database, database.transaction() as connection:
        await grant(connection)
    return bare_ledger
