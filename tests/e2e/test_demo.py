"""./run and the sample agent that it shows."""

import json
import os
import shutil
import subprocess
import unittest
from pathlib import Path

from probing import at, iso
from servers import Fixture, write_file

ROOT = Path(__file__).resolve().parents[2]


class Demo(unittest.TestCase):
    def setUp(self):
        self.dir = self.enterContext(Fixture()).dir / "a folder"

    def assert_newest_slots(self, *options):
        command = [os.environ["NOSHOW"], "-c", self.dir / "noshow.conf", *options]
        subprocess.run([*command, "run"], check=True, capture_output=True)
        status = json.loads(subprocess.check_output([*command, "slots", "--json"]))
        self.assertEqual(
            {slot["job"]: (slot["state"], slot["retries"] or 0) for slot in status},
            {
                "backup": ("ok", 0),
                "newsletter": ("missing", 0),
                "triage": ("stuck", 0),
                "refactor": ("looping", 0),
                "shop": ("ok", 4),
                "research": ("ok", 0),
                "crew/edit": ("ok", 0),
                "crew/illustrate": ("ok", 0),
                "crew/translate": ("missing", 0),
            },
        )

    def test_it_shows_the_same_trouble_twice_whatever_the_callers_settings(self):
        write_file(self.dir / ".gitconfig", "[commit]\ngpgsign = true\n")
        env = {**os.environ, "TZ": "Asia/Kathmandu", "HOME": str(self.dir), "GIT_DIR": "/absent"}
        for _ in range(2):
            shown = subprocess.check_output(
                [ROOT / "etc/demo/show", os.environ["NOSHOW"], self.dir], env=env, text=True
            )
            self.assertRegex(shown, r"(?s)\$ noshow run.*\$ noshow status.*\$ noshow missed")
            self.assertIn("2 missing, 1 stuck, 1 looping, 1 retrying, 1 unusual", shown)
            self.assertIn("id=job.crew/translate", (self.dir / "index.html").read_text())
            self.assert_newest_slots()

    def test_any_time_of_day(self):
        for now in (at(0), at(0, 35), at(0, 34) + 59, at(23, 59)):
            with self.subTest(now):
                shutil.rmtree(self.dir, ignore_errors=True)
                subprocess.run([ROOT / "etc/demo/make-agent", self.dir, str(now)], check=True)
                self.assert_newest_slots("--now", iso(now))

    def test_run_passes_on_arguments_folder_output_and_status(self):
        # A copy whose build is already done, so that the test leaves the real build/ alone.
        write_file(self.dir / "etc/scripts/build", "#!/bin/sh\n").chmod(0o755)
        (self.dir / "build").mkdir()
        (self.dir / "build/noshow").symlink_to(os.environ["NOSHOW"])
        run = shutil.copy(ROOT / "run", self.dir)
        here = write_file(self.dir.parent / "here/my log", "2026-10-01T07:08Z done\n").parent

        read = subprocess.check_output([run, "read", "log", "my log", "--json"], cwd=here)
        self.assertEqual(json.loads(read)["sightings"][0]["outcome"], "ok")
        wrong = subprocess.run([run, "nonsense"], capture_output=True)
        self.assertEqual((wrong.returncode, wrong.stdout), (2, b""))
