"""What the tests of noshow's own trouble share: a watcher whose alerts go to a webhook."""

import contextlib
import json
import os
import resource
import sqlite3
import subprocess
import unittest

from probing import at, group, iso, log
from servers import Fixture, Scripted, write_file

MEGABYTE = 1 << 20
PATIENCE = 120  # seconds to wait for what must come, so that a failure ends the test
HOURLY = {"schedule": "0 * * * *", "grace": "20m"}


def capped(megabytes, seconds):
    """Options for noshow() that cap its memory and CPU time, which the sanitizers cannot bear."""

    def limit():
        resource.setrlimit(resource.RLIMIT_DATA, (megabytes * MEGABYTE,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (seconds,) * 2)

    return {"plain": True, "preexec_fn": limit}


class Watcher(unittest.TestCase):
    """The config is in `dir`, and the database in a folder of its own."""

    maxDiff = None

    def setUp(self):
        self.dir = self.enterContext(Fixture()).dir
        self.chat = self.enterContext(Scripted(lambda request: request.reply(200)))
        self.config, self.database = self.dir / "noshow.conf", self.dir / "state/noshow.db"
        self.temp = self.dir / "tmp"
        self.temp.mkdir()
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.dir),
            "TMPDIR": str(self.temp),
            "NOSHOW_CONFIG": str(self.config),
        }
        self.now = at(12)

    def configure(self, jobs, notifiers=None, **settings):
        """Jobs are hourly with 20 minutes of grace, unless they say otherwise."""
        notifiers = notifiers or [{"type": "webhook", "url": f"{self.chat.url}/chat"}]
        jobs = [{"name": name, **HOURLY, **job} for name, job in jobs.items()]
        settings = {"database": self.database, "ping_url": f"{self.chat.url}/ping", **settings}
        self.config.write_text(
            group({name: value for name, value in settings.items() if value})[1:-1]
            + f"\nnotifiers = ({', '.join(map(group, notifiers))});\n"
            + "jobs = (\n%s\n);\n" % ",\n".join(map(group, jobs))
        )

    def logged(self, name, *times):
        """Writes a local log of runs at those times, and returns a job that reads it."""
        return {"log": {"url": write_file(self.dir / f"{name}.log", log(*times))}}

    def start(self, *arguments, plain=False, wrapper=(), **options):
        program = os.environ["NOSHOW_PLAIN" if plain else "NOSHOW"]
        return subprocess.Popen(
            [*wrapper, program, *arguments, "--now", iso(self.now)],
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            **options,
        )

    def finish(self, process, exits=(0,)):
        """Returns all that it printed."""
        output = process.communicate()[0]
        self.assertNotRegex(output, "Sanitizer|runtime error|CRITICAL")
        self.assertIn(process.returncode, exits, output)
        return output

    def noshow(self, *arguments, exits=(0,), **options):
        return self.finish(self.start(*arguments, **options), exits)

    def tick(self, now, *arguments, **options):
        """Returns the messages that the tick sent, and notes in `pinged` whether it was sound."""
        self.now = now
        self.chat.seen.clear()
        self.output = self.noshow("run", *arguments, **options)
        self.pinged = any(request["path"] == "/ping" for request in self.chat.seen)
        return self.messages()

    def messages(self, path="/chat"):
        return [json.loads(seen["body"]) for seen in self.chat.seen if seen["path"] == path]

    def assert_told(self, messages, *alerts, words=""):
        """One message came, with just those alerts, each written as "opened missing JOB"."""
        self.assertEqual(len(messages), 1, messages)
        self.assertCountEqual(map(describe, messages[0]["alerts"]), alerts, messages[0]["text"])
        self.assertIn(words, messages[0]["text"])

    def slots(self, *arguments, **options):
        return json.loads(self.noshow("slots", "--json", *arguments, **options))

    def states(self, job):
        return [slot["state"] for slot in self.slots(job)]

    def sql(self, statement):
        with contextlib.closing(sqlite3.connect(self.database, isolation_level=None)) as database:
            return database.execute(statement).fetchall()


def describe(alert):
    return " ".join(filter(None, (alert["event"], alert["kind"], alert["job"])))
