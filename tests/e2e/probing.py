"""What the tests of the sources share: reading one source, and watching it tick after tick."""

import datetime
import json
import os
import resource
import subprocess
import unittest

from servers import Fixture

HOUR, DAY = 3600, 86400
START = 1790812800  # 2026-10-01T00:00:00Z
LONG_AGO = 1_000_000_000  # as a file's time, it is settled by any clock


def at(hour, minute=0):
    return START + hour * HOUR + minute * 60


def iso(when):
    return datetime.datetime.fromtimestamp(when, datetime.timezone.utc).strftime("%FT%TZ")


def state(when, status="done"):
    return json.dumps({"status": status, "heartbeat": iso(when)})


def log(*times):
    return "".join(f"{iso(when)} done\n" for when in times)


def group(settings):
    """A libconfig group, from a dict of strings, paths, lists, flags and further dicts."""

    def value(item):
        return (
            group(item)
            if isinstance(item, dict)
            else json.dumps(item, default=str, ensure_ascii=False)
        )

    return "{ " + "".join(f"{name} = {value(item)}; " for name, item in settings.items()) + "}"


def cap_cpu():
    """A source that makes noshow spin must fail its test, and not hang it."""
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))


class Probing(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        self.dir = self.enterContext(Fixture()).dir
        self.temp = self.dir / "tmp"
        self.temp.mkdir()
        self.env = {"PATH": os.environ["PATH"], "HOME": str(self.dir), "TMPDIR": str(self.temp)}
        self.now = at(12)

    def noshow(self, *arguments):
        """Runs the program at `self.now`, or by the real clock if that is None."""
        clock = ["--now", iso(self.now)] if self.now else []
        done = subprocess.run(
            [os.environ["NOSHOW"], *arguments, *clock],
            env={**self.env, "NOSHOW_CONFIG": str(self.dir / "noshow.conf")},
            capture_output=True,
            text=True,
            preexec_fn=cap_cpu,
        )
        self.assertNotRegex(done.stderr, "Sanitizer|runtime error|CRITICAL")
        self.assertEqual(list(self.temp.iterdir()), [], "temporary files were left behind")
        return done

    def succeed(self, *arguments):
        done = self.noshow(*arguments)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done.stdout

    @staticmethod
    def _read_command(kind, source, settings):
        pairs = [word for name, value in settings.items() for word in ("--set", f"{name}={value}")]
        return ["read", kind, str(source), "--json", *pairs]

    def read(self, kind, source, **settings):
        return json.loads(self.succeed(*self._read_command(kind, source, settings)))["sightings"]

    def assert_reads(self, times, kind, source, **settings):
        found = [sighting["time"] for sighting in self.read(kind, source, **settings)]
        self.assertEqual(found, [iso(when) for when in times])

    def assert_refuses(self, words, kind, source, **settings):
        done = self.noshow(*self._read_command(kind, source, settings))
        self.assertGreater(done.returncode, 0, done.stdout)
        self.assertIn(words, done.stderr)
        return done.stderr

    def watch(self, **jobs):
        """Configures jobs; unless they say otherwise, each is hourly with 20 minutes of grace."""
        usual = {"schedule": "0 * * * *", "grace": "20m"}
        listed = ",\n".join(group({"name": name, **usual, **job}) for name, job in jobs.items())
        (self.dir / "noshow.conf").write_text(f"jobs = (\n{listed}\n);\n")

    def tick(self, now):
        """Probes every job, and returns the alerts."""
        self.now = now
        return self.succeed("run", "--all")

    def states(self, job="agent"):
        return [slot["state"] for slot in json.loads(self.succeed("slots", job, "--json"))]
