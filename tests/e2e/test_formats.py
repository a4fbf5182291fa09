"""A database of every released format opens whole, and its watch goes on where it stopped.

Each folder of formats/ holds one, with the config and evidence that made it and the slots that it
listed. None of them is ever changed.
"""

import json
import pathlib
import shutil

from probing import at
from trouble import Watcher


class Formats(Watcher):
    def open(self, version):
        source = pathlib.Path(__file__).parent / "formats" / str(version)
        shutil.copytree(source, self.dir, dirs_exist_ok=True)
        self.database, self.now = self.dir / "noshow.db", at(5, 30)
        self.env["HOOK"] = f"{self.chat.url}/chat"
        self.assertEqual(self.sql("PRAGMA user_version"), [(version,)])
        self.assertEqual(self.slots(), json.loads((source / "slots.json").read_text()))

    def test_format_1(self):
        self.open(1)
        status = json.loads(self.noshow("status", "--json", exits=(1,)))
        incidents = [each for job in status["jobs"] for each in job["incidents"]]
        acknowledged = {each["kind"]: each["acknowledged"] for each in incidents}
        self.assertEqual(acknowledged, {"failed": True, "missing": True, "stuck": False})
        self.assertIn("disk full", self.noshow("explain", "shop", "2026-10-01T03:00:00Z"))

        runs = json.loads(self.noshow("runs", "shop", "--json"))
        self.assertEqual([run["state"] for run in runs], ["ok"] * 14 + ["failed"])
        self.assertEqual(self.sql("PRAGMA user_version"), [(1,)], "looking changes nothing")

        # What waited in the outbox arrives, and the same evidence is no news.
        self.assert_told(self.tick(at(5, 31), "--all"), "opened stuck worker", words="Which folder")
        self.assertEqual(self.database.stat().st_mode & 0o007, 0)
        runs = json.loads(self.noshow("runs", "shop", "--json"))
        self.assertEqual((runs[12]["duration"], runs[12]["retries"]), (240, 1))
        with (self.dir / "shop.log").open("a") as log:
            log.write("2026-10-01T07:05:00Z done\n")
        self.assert_told(self.tick(at(7, 10)), "resolved failed shop", "resolved missing shop")
        self.assertEqual(self.states("shop")[-4:], ["missing", "missing", "paused", "ok"])

    def test_format_1_loses_the_secrets_that_it_let_through(self):
        self.open(1)
        for table, column in (("sighting", "text"), ("outbox", "details"), ("incident", "details")):
            self.sql(f"UPDATE {table} SET {column} = {column} || ' --token 9f8e7d6c5b4a'")
        self.assertIn("--token [redacted]", self.tick(at(5, 31))[0]["text"])
        self.assertNotIn(b"9f8e7d6c5b4a", self.database.read_bytes())

    def test_format_1_with_a_log_of_starts_only(self):
        self.open(1)
        starts = (f"2026-10-01T{hour:02}:02:00Z triggered\n" for hour in range(6))
        (self.dir / "shop.log").write_text("".join(starts))
        self.tick(at(5, 31))
        self.tick(at(5, 59))
        self.assertNotIn("stuck", self.states("shop"))
        self.assertEqual(self.states("shop")[-2], "ok")

    def test_format_2(self):
        self.open(2)
        runs = json.loads((self.dir / "runs.json").read_text())
        self.assertEqual(json.loads(self.noshow("runs", "--json")), runs)
        self.assertIn("acknowledged", self.noshow("status", "crew/bob", exits=(1,)))
        self.assertEqual(self.tick(at(5, 31)), [])
        self.assert_told(self.tick(at(6, 5)), "opened failed crew/bob")

    def test_the_present_format_has_a_fixture(self):
        self.configure({"shop": self.logged("shop", at(1, 5))})
        self.tick(at(1, 10))
        ((version,),) = self.sql("PRAGMA user_version")
        self.assertTrue(hasattr(self, f"test_format_{version}"))
        tables = "SELECT sql FROM sqlite_schema ORDER BY name"
        present = self.sql(tables)
        self.open(version)
        self.assertEqual(self.sql(tables), present)
