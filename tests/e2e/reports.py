"""Sample jobs, for the tests of the page and of the metrics."""

import os
import subprocess
import unittest
from datetime import datetime, timezone

from servers import Fixture, write_file

MINUTE, HOUR, DAY = 60, 3600, 86400
MIDNIGHT = 1790812800  # 2026-10-01
NOW = MIDNIGHT + 14 * HOUR
FLEETS = ("crew", "team")  # an entry names its member as @member@
HOSTILE = "<img src=x onerror=alert(1)></td></table><script>alert(2)</script> ' onclick='x \" &lt;b"


def iso(moment):
    return f"{datetime.fromtimestamp(moment, timezone.utc):%Y-%m-%dT%H:%M:%SZ}"


class Site(Fixture):
    """A config whose jobs each read a log. `jobs` maps names to (settings, entries or None)."""

    def __init__(self, jobs, preamble=""):
        super().__init__()
        self.configure(jobs, preamble)

    def configure(self, jobs, preamble=""):
        rows = []
        for index, (name, (settings, entries)) in enumerate(jobs.items()):
            if entries is not None:
                lines = (f"{iso(moment)} {text}\n" for moment, text in sorted(entries))
                write_file(self.dir / f"{index}.log", "".join(lines))
            each = 'each = "@(.+)@";' * (name in FLEETS)
            log = f'log = {{ url = "{index}.log"; {each} }};'
            rows.append(f'{{ name = "{name}"; {settings} {log} }}')
        write_file(self.dir / "noshow.conf", f"{preamble} jobs = ({','.join(rows)});")

    def noshow(self, *arguments, now=NOW, status=0, program="NOSHOW"):
        command = [os.environ[program], "-c", self.dir / "noshow.conf", "--now", iso(now)]
        done = subprocess.run([*command, *arguments], capture_output=True, text=True)
        assert done.returncode == status, (done.returncode, done.stderr)
        return done.stderr if status else done.stdout

    def page(self, now=NOW):
        self.noshow("report", "--html", self.dir / "report.html", now=now)
        return self.dir / "report.html"


def anchor(job, slot=None):
    """For a name that needs no escaping."""
    return f"slot.{job}.{iso(slot).replace('-', '').replace(':', '')}" if slot else f"job.{job}"


def agents():
    """shop runs at 06:00 and 12:00 for ten days, with one slot of each trouble."""
    slots = [MIDNIGHT - day * DAY + hour * HOUR for day in range(9, -1, -1) for hour in (6, 12)]
    shop = [(slot + 5 * MINUTE, "ok") for i, slot in enumerate(slots[:-1]) if i not in (3, 8)]
    shop += [(slots[8] + 90 * MINUTE, "ok"), (slots[10] + MINUTE, "RETRY=3")]
    shop += [(slots[-1] + MINUTE, f"failed: {HOSTILE}")]
    twice = 'schedule = "0 6,12 * * *"; grace = "1h";'
    return {"calm": (twice, [(slot, "ok") for slot in slots]), "shop": (twice, shop)}


class ReportTest(unittest.TestCase):
    def site(self, jobs=None, preamble="", now=NOW):
        site = self.enterContext(Site(jobs or agents(), preamble))
        # Under the sanitizers, a thousand jobs may not be read within one tick's time.
        site.noshow("run", now=now, program="NOSHOW_PLAIN")
        return site
