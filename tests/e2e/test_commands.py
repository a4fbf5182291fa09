"""The command line, as people and scripts meet it."""

import csv
import io
import json
import os
import pty
import subprocess
import unicodedata

from probing import at, iso
from servers import write_file
from trouble import Watcher


def width(text):
    return sum(2 if unicodedata.east_asian_width(letter) == "W" else 1 for letter in text)


class Commands(Watcher):
    def setUp(self):
        super().setUp()
        entries = [(-23, "done"), (1, "done"), (2, 'FAILED =cmd("x"), \x1b[2Jdisk full')]
        text = "".join(f"{iso(at(hour, 5))} {words}\n" for hour, words in entries)
        self.jobs = {
            "商店": self.logged("fine", *(at(hour, 5) for hour in range(1, 4))),
            "shop": {"log": {"url": write_file(self.dir / "shop.log", text)}},
        }
        self.jobs["shop"]["timezone"] = "America/New_York"
        self.configure(self.jobs)
        self.tick(at(3, 30))

    def query(self, *arguments, **options):
        return json.loads(self.noshow(*arguments, "--json", **options))

    def on_terminal(self, *arguments, **variables):
        reader, writer = pty.openpty()
        command = [os.environ["NOSHOW"], *arguments, "--now", iso(self.now)]
        subprocess.run(command, env={**self.env, **variables}, stdout=writer)
        os.close(writer)
        with open(reader, "rb", buffering=0) as terminal:
            return terminal.read(65536).decode()

    def test_status_puts_the_worst_first_in_its_own_zone_and_aligns_wide_names(self):
        heading, worst, fine = self.noshow("status", exits=(1,)).splitlines()[:3]
        self.assertRegex(worst, r"^shop +missing +M+✓FM +Wed 30 Sep 23:00 EDT +30 min ago")
        column = heading.index("STATE")
        self.assertEqual(width(fine[: fine.index("ok")]), column)
        self.noshow("status", "商店")

    def test_status_as_json(self):
        status = self.query("status", exits=(1,))
        self.assertEqual((status["last_tick"], status["stale"]), (iso(self.now), False))
        shop = status["jobs"][0]
        self.assertEqual(shop["recent"][-3:], ["ok", "failed", "missing"])
        self.assertCountEqual([each["kind"] for each in shop["incidents"]], ["failed", "missing"])
        self.assertEqual(shop["next_slot"], iso(at(4)))

    def test_colour_only_on_a_terminal_that_wants_it(self):
        self.assertIn("\x1b[31m", self.on_terminal("status"))
        self.assertNotIn("\x1b", self.on_terminal("status", NO_COLOR="1"))
        self.assertNotIn("\x1b", self.noshow("status", exits=(1,)))

    def test_when_ticks_stop_nothing_passes_for_good_news(self):
        self.now = at(5, 30)
        self.assertIn("nothing is being watched", self.noshow("status", "商店", exits=(1,)))
        output = self.noshow("missed", "商店")
        self.assertEqual(output.count(" unknown "), 2)
        self.assertIn("the last tick was 2 h ago", output)

    def test_nor_does_a_source_that_has_never_been_read(self):
        self.configure({"typo": {"log": {"url": "run.lgo"}}})
        self.tick(at(3, 31))
        self.assertIn("run.lgo", self.output)
        self.assertIn("1 job cannot be read", self.noshow("missed"))

    def test_since_until_and_state(self):
        for options, first, last in (
            (["--since", "90m"], at(2), at(3)),
            (["--since", "2026-09-30 21:00", "--until", "22:00"], at(1), at(2)),
            (["--since", "today"], at(-20), at(3)),
            (["--since", "2026-09-29", "--until", "yesterday"], at(-23), at(-21)),
            (["--state", "OK,failed"], at(-23), at(2)),
        ):
            rows = self.query("slots", "shop", *options)
            self.assertEqual((rows[0]["slot"], rows[-1]["slot"]), (iso(first), iso(last)), options)

    def test_csv_holds_the_same_and_no_formula(self):
        rows = list(csv.DictReader(io.StringIO(self.noshow("missed", "--csv"))))
        listed = self.query("missed")
        self.assertEqual([row["reason"] for row in rows], [row["reason"] for row in listed])
        log = write_file(self.dir / "formula.log", f"{iso(at(1))} @SUM(A1)\n")
        (row,) = csv.DictReader(io.StringIO(self.noshow("read", "log", str(log), "--csv")))
        self.assertEqual(row["text"], "'@SUM(A1)")

    def test_explain_tells_the_story_of_a_slot(self):
        story = self.query("explain", "shop", iso(at(2, 40)))
        self.assertEqual((story["slot"], story["state"]), (iso(at(2)), "failed"))
        lines = [(line["probe"], line["what"]) for line in story["evidence"]]
        self.assertEqual(lines[:2], [(None, "due"), ("log", "failed")])
        text = self.noshow("explain", "shop")
        self.assertRegex(text, r"23:00 EDT.*missing\nWhy: no run.*\nLikely cause: its last error")
        self.assertIn("covers all of this time", text)
        self.assertNotIn("\x1b", text)
        self.assertEqual(self.query("explain", "shop", "2026-09-30")["state"], "failed")

    def test_mistakes_get_a_suggestion_and_status_2(self):
        for arguments, words in (
            (["stauts"], 'did you mean "status"'),
            (["explain", "shpo"], 'did you mean "shop"'),
            (["slots", "--state", "mising"], 'did you mean "missing"'),
            (["slots", "--since", "a while"], "yesterday or 7d"),
            (["read", "logs", "a"], 'did you mean "log"'),
            (["read", "log", "a", "--set", "matsh=x"], 'did you mean "match"'),
            (["explain", "shop", "2020-01-01"], "no slot at that time"),
            (["pause", "shop"], "--for or --until"),
            (["next", "0", "7", "*"], "0"),
            (["status", "--colour"], "noshow status --help"),
        ):
            self.assertIn(words, self.noshow(*arguments, exits=(2,)))

    def test_every_command_has_help(self):
        listed = [line.split()[0] for line in self.noshow("help").splitlines() if line[:2] == "  "]
        self.assertGreater(len(listed), 12)
        for command in listed:
            self.assertIn(f"noshow [OPTION…] {command}", self.noshow(command, "--help"))

    def test_check_says_what_is_expected_and_what_would_go_uncaught(self):
        self.jobs["shop"].update(schedule="none")
        self.jobs["商店"]["log"]["optional"] = True
        self.configure(self.jobs)
        output = self.noshow("check")
        self.assertIn("every hour", output)
        self.assertIn("no run can ever be proven missing", output)
        self.assertIn("a run that never starts goes unnoticed", output)

    def test_a_config_saved_on_windows(self):
        expected = self.noshow("check")
        self.config.write_bytes(b"\xef\xbb\xbf" + self.config.read_bytes().replace(b"\n", b"\r\n"))
        self.assertEqual(self.noshow("check"), expected)
        self.config.write_text(self.config.read_text(), encoding="utf-16")
        self.assertIn("not UTF-8", self.noshow("check", exits=(2,)))

    def test_a_pause_can_be_booked_and_cancelled(self):
        self.noshow("pause", "商店", "--from", "04:30", "--until", "05:30")
        self.assertIn("to be paused from", self.noshow("status", "商店"))
        self.noshow("pause", "商店", "--from", "tomorrow", "--for", "1h")
        self.tick(at(5, 25))
        self.assertEqual(self.states("商店")[-2:], ["missing", "paused"])
        self.noshow("resume", "商店")
        self.assert_told(self.tick(at(5, 26)), "opened missing 商店")
        self.noshow("resume", "商店")
        self.assertIn("was not paused", self.noshow("resume", "商店"))

    def test_ack_ends_reminders(self):
        self.assertIn("no more reminders", self.noshow("ack", "shop"))
        self.assert_told(self.tick(at(28)), "opened missing 商店")

    def test_reset_asks_first_and_then_backfills(self):
        self.assertIn("nothing was reset", self.noshow("reset", "商店", exits=(2,)))
        self.jobs["商店"]["schedule"] = "0 */2 * * *"
        self.configure(self.jobs)
        self.noshow("reset", "商店", "--yes")
        self.tick(at(3, 31))
        self.assertEqual(self.states("商店"), ["late", "ok"])

    def test_a_false_time_is_never_written_into_a_real_database(self):
        self.configure(self.jobs, database=self.dir / "real.db")
        subprocess.run([os.environ["NOSHOW"], "run"], env=self.env, check=True)
        for command in ["run"], ["pause", "shop", "--for", "1h"]:
            self.assertIn("--now would write", self.noshow(*command, exits=(2,)))
        self.noshow("run", "--dry-run")
