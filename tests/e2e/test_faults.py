"""noshow in trouble: its disk, its database, its clock, and ticks that overlap or hang."""

import contextlib
import os
import queue
import shutil
import sqlite3
import subprocess
import threading
from pathlib import Path

from probing import DAY, HOUR, at, iso, log
from servers import Scripted
from trouble import MEGABYTE, PATIENCE, Watcher, capped

ALARM, ALL_CLEAR = "opened watcher", "resolved watcher"


class OneJob(Watcher):
    """The job ran at 00:05 and 01:05, and is missing from 02:20."""

    def begin(self, **options):
        self.configure({"shop": self.logged("shop", at(0, 5), at(1, 5))})
        self.assertEqual(self.tick(at(1, 30), **options), [])
        self.assertTrue(self.pinged)

    def assert_alarms_hourly(self, words, **options):
        for now in (at(2, 30), at(3, 30)):
            self.assert_told(self.tick(now, exits=(3,), **options), ALARM, words=words)
            self.assertFalse(self.pinged)
            for minutes in (1, 59):
                self.assertEqual(self.tick(now + 60 * minutes, exits=(3,), **options), [])

    def assert_recovers(self, **options):
        self.assertIn("watching again", self.noshow_at(at(4, 30), "run", "--dry-run", **options))
        self.assert_told(self.tick(at(4, 30), **options), ALL_CLEAR, "opened missing shop")
        self.assertTrue(self.pinged)
        self.assertEqual(self.tick(at(4, 31), **options), [])
        self.assertEqual(self.tick(at(4, 32), **options), [])

    def noshow_at(self, now, *arguments, **options):
        self.now = now
        return self.noshow(*arguments, **options)


class Disk(OneJob):
    """The state folder is a small tmpfs, in a mount namespace that one process holds open."""

    def setUp(self):
        super().setUp()
        self.folder = self.database.parent
        self.folder.mkdir()
        script = 'mount -t tmpfs -o size=1m none "$0" && echo mounted && exec cat'
        holder = self.enterContext(
            subprocess.Popen(
                ["unshare", "--map-root-user", "--mount", "sh", "-c", script, self.folder],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
            )
        )
        if not holder.stdout.readline():
            self.skipTest("this system allows no private mount namespace")
        self.inside = ["nsenter", f"--target={holder.pid}", "-U", "-m", "--preserve-credentials"]
        self.filler = Path(f"/proc/{holder.pid}/root{self.folder}/filler")
        self.env["STATE_DIRECTORY"] = str(self.folder)

    def fill(self):
        with self.assertRaisesRegex(OSError, "No space"):
            self.filler.write_bytes(bytes(2 * MEGABYTE))

    def remount(self, mode):
        command = ["mount", "-o", f"remount,bind,{mode}", self.folder]
        subprocess.run([*self.inside, *command], check=True)

    def test_full(self):
        self.begin(wrapper=self.inside)
        self.fill()
        self.assert_alarms_hourly("disk is full", wrapper=self.inside)
        self.assertIn(" ok ", self.noshow("slots", wrapper=self.inside))
        self.filler.unlink()
        self.assert_recovers(wrapper=self.inside)

    def test_full_before_the_first_tick(self):
        self.configure({"shop": self.logged("shop", at(0, 5), at(1, 5))})
        self.fill()
        self.assert_alarms_hourly("disk is full", wrapper=self.inside)
        self.filler.unlink()
        self.assert_recovers(wrapper=self.inside)

    def test_read_only(self):
        self.env["RUNTIME_DIRECTORY"] = str(self.temp)
        self.begin(wrapper=self.inside)
        self.remount("ro")
        self.assert_alarms_hourly("Read-only file system", wrapper=self.inside)
        self.assertIn(" ok ", self.noshow("slots", wrapper=self.inside))
        self.remount("rw")
        self.assert_recovers(wrapper=self.inside)

    def test_with_nowhere_to_write_the_alarm_comes_on_the_hour(self):
        self.begin(wrapper=self.inside)
        self.remount("ro")
        for now, count in ((at(1, 59), 0), (at(2), 1), (at(2, 1), 0), (at(3), 1)):
            self.assertEqual(len(self.tick(now, exits=(3,), wrapper=self.inside)), count)


class Database(OneJob):
    def setUp(self):
        super().setUp()
        self.begin()

    def overwrite(self, offset, content):
        with open(self.database, "r+b") as file:
            file.seek(offset)
            file.write(content)

    def assert_begins_afresh(self, words, exits=(0,)):
        self.assert_told(
            self.tick(at(2, 30), exits=exits), ALARM, "opened missing shop", words=words
        )
        self.assertEqual(self.tick(at(2, 31)), [])
        self.assertEqual(self.states("shop"), ["ok", "ok", "missing"])
        self.assertIn("watcher", self.noshow("status", "--json", exits=(1,)))

    def assert_sets_aside(self):
        damaged = self.database.read_bytes()
        self.assertIn(str(self.database), self.noshow("slots", exits=(3,)))
        self.assertEqual(self.database.read_bytes(), damaged)
        self.assert_begins_afresh("It is kept as", exits=(3,))
        (aside,) = self.database.parent.glob("*.corrupt-*")
        self.assertEqual(aside.read_bytes(), damaged)

    def assert_is_refused(self, words):
        kept, other = self.dir / "kept", self.database.read_bytes()
        self.assert_alarms_hourly(words)
        self.assertIn(words, self.noshow("pause", "shop", "--for", "1h", exits=(3,)))
        self.assertEqual(self.database.read_bytes(), other)
        kept.replace(self.database)
        self.assert_recovers()

    def test_a_damaged_header(self):
        self.overwrite(0, b"not a database at all")
        self.assert_sets_aside()

    def test_cut_short(self):
        os.truncate(self.database, self.database.stat().st_size // 2)
        self.assert_sets_aside()

    def test_damage_to_any_table_that_a_tick_reads(self):
        sound = self.database.read_bytes()
        ((size,),) = self.sql("PRAGMA page_size")
        tables = "SELECT name, rootpage FROM sqlite_schema WHERE type = 'table'"
        # That one is read only to learn a grace, and this job's is set.
        for name, page in self.sql(f"{tables} AND name != 'earlier_delay'"):
            with self.subTest(name):
                self.database.write_bytes(sound)
                self.overwrite((page - 1) * size, b"\xaa" * size)
                self.assert_begins_afresh("It is kept as", exits=(3,))

    def test_damage_within_a_row_which_sqlite_cannot_see(self):
        self.chat.answer = lambda request: request.reply(503)
        self.tick(at(2, 29))
        self.chat.answer = lambda request: request.reply(200)
        sound = self.database.read_bytes()
        for damage in (
            "outbox SET kind = 99",
            "outbox SET event = -1",
            "outbox SET notifier = NULL",
            "outbox SET details = NULL",
            "incident SET kind = 99",
        ):
            with self.subTest(damage):
                self.database.write_bytes(sound)
                self.sql(f"UPDATE {damage}")
                self.assert_begins_afresh("a row has a damaged", exits=(3,))

    def test_damage_to_the_schema(self):
        sound = self.database.read_bytes()
        self.database.write_bytes(sound.replace(b"CREATE TABLE slot", b"CREATE TABLE sl\xaat"))
        self.assert_sets_aside()

    def test_one_that_was_set_aside_is_never_overwritten(self):
        for content in (b"first" * 100, b"second" * 100):
            self.database.write_bytes(content)
            self.tick(at(1, 31), exits=(3,))
        kept = [aside.read_bytes()[:5] for aside in self.database.parent.glob("*.corrupt-*")]
        self.assertCountEqual(kept, [b"first", b"secon"])

    def test_empty(self):
        self.database.write_bytes(b"")
        self.assert_begins_afresh("gone or empty")

    def test_gone(self):
        self.database.unlink()
        self.assert_begins_afresh("gone or empty")
        self.logged("shop", *(at(hour, 5) for hour in range(27)))
        self.assert_told(self.tick(at(26, 30)), ALL_CLEAR, "resolved missing shop")

    def test_gone_and_made_anew_by_a_command(self):
        self.database.unlink()
        self.noshow("pause", "shop", "--for", "1m")
        self.assert_begins_afresh("gone or empty")

    def test_another_programs(self):
        self.database.replace(self.dir / "kept")
        self.sql("CREATE TABLE recipe (name)")
        self.assert_is_refused("another program's database")

    def test_a_newer_format(self):
        shutil.copy(self.database, self.dir / "kept")
        self.sql("PRAGMA user_version = 1000")
        self.assert_is_refused("newer noshow")

    def test_read_only(self):
        if os.geteuid() == 0:  # whom nothing stops, but noshow becomes the database's owner
            for path in (self.dir, *self.dir.rglob("*")):
                shutil.chown(path, "nobody")
        self.database.chmod(0o444)
        self.assert_alarms_hourly("readonly database", plain=True)
        self.database.chmod(0o644)
        self.assert_recovers(plain=True)

    def test_held_by_another_program(self):
        with contextlib.closing(sqlite3.connect(self.database, isolation_level=None)) as holder:
            holder.execute("BEGIN IMMEDIATE")
            self.assert_told(self.tick(at(1, 59), exits=(3,)), ALARM, words="locked")
        self.assert_recovers()

    def test_a_folder_in_its_place(self):
        self.database.replace(self.dir / "kept")
        self.database.mkdir()
        self.assert_alarms_hourly("unable to open")


class DuringATick(Watcher):
    """A tick at 02:30 waits for its source, and will find the job missing."""

    def setUp(self):
        super().setUp()
        self.asked, self.gate = queue.Queue(), threading.Event()
        self.source = self.enterContext(Scripted(self.answer))
        self.addCleanup(self.gate.set)
        self.configure({"shop": {"log": {"url": self.source.url, "timeout": "1h"}}})
        self.gate.set()
        self.tick(at(1, 30))

    def answer(self, request):
        self.asked.put(True)
        self.gate.wait()
        request.reply(200, log(at(0, 5), at(1, 5)))

    def during(self, now, *commands):
        """Returns what the commands printed, and what the tick then sent."""
        self.now, self.asked = now, queue.Queue()
        self.gate.clear()
        self.chat.seen.clear()
        tick = self.start("run")
        self.asked.get(timeout=PATIENCE)
        outputs = [self.noshow(*command, exits=(0, 1)) for command in commands]
        self.assertEqual(self.chat.seen, [])
        self.gate.set()
        self.finish(tick)
        return outputs, self.messages()

    def test_a_second_tick_leaves_the_work_to_the_first(self):
        (output,), messages = self.during(at(2, 30), ["run"])
        self.assertIn("another tick is running", output)
        self.assert_told(messages, "opened missing shop")

    def test_many_ticks_at_once_send_one_message(self):
        self.now = at(2, 30)
        for tick in [self.start("run") for _ in range(8)]:
            self.finish(tick)
        self.assert_told(self.messages(), "opened missing shop")

    def test_listings_answer(self):
        (status, slots), messages = self.during(at(2, 30), ["status"], ["slots"])
        self.assertIn("shop", status)
        self.assertIn(" ok ", slots)
        self.assert_told(messages, "opened missing shop")

    def test_a_pause_counts(self):
        _, messages = self.during(at(2, 30), ["pause", "shop", "--from", iso(at(2)), "--for", "1h"])
        self.assertEqual(messages, [])
        self.assertEqual(self.states("shop"), ["ok", "ok", "paused"])

    def test_an_acknowledgement_counts(self):
        self.tick(at(2, 30))
        _, messages = self.during(at(26, 30), ["ack", "shop"])
        self.assertEqual(messages + self.tick(at(51)), [])

    def test_a_reset_counts(self):
        _, messages = self.during(at(2, 30), ["reset", "shop", "--yes"])
        self.assert_told(messages + self.tick(at(2, 31)), "opened missing shop")
        self.assertEqual(self.states("shop"), ["ok", "ok", "missing"])


class Hanging(Watcher):
    def test_hundreds_of_sources_starve_neither_a_healthy_host_nor_the_alerts(self):
        def hang(request):
            request.server.closing.wait()

        hosts = [self.enterContext(Scripted(hang)) for _ in range(8)]
        healthy = self.enterContext(Scripted(lambda request: request.reply(200, log(at(0, 5)))))
        jobs = {}
        for number in range(400):
            url = f"{hosts[number % len(hosts)].url}/{number}"
            probe = ("git", "log", "state")[number % 3]
            jobs[f"hung-{number}"] = {probe: {"url": url}}
        well = {
            f"well-{number}": {"log": {"url": f"{healthy.url}/{number}"}} for number in range(50)
        }
        self.configure({**jobs, **well})
        self.assert_told(
            self.tick(at(1, 30)),
            *(f"opened missing {name}" for name in well),
        )
        errors = self.sql("SELECT error FROM probe WHERE error NOT NULL")
        self.assertEqual(len(errors), len(jobs))
        self.assertTrue(self.pinged)


class Clock(OneJob):
    def test_a_year_of_downtime_on_a_minutely_job(self):
        minutely = {"schedule": "* * * * *", "grace": "1m"}
        self.configure({"shop": {**minutely, **self.logged("shop", at(0), at(0, 1))}})
        self.assertEqual(self.tick(at(0, 1) + 30), [])
        later = at(0, 1) + 365 * DAY + 30
        self.assert_told(self.tick(later, **capped(256, 60)), "opened missing shop")
        self.assertEqual(self.tick(later + 60, **capped(32, 1)), [])

        self.logged("shop", at(0), at(0, 1), later + 100)
        self.assert_told(self.tick(later + 105, **capped(256, 60)), "resolved missing shop")

    def test_back(self):
        self.begin()
        self.assert_told(self.tick(at(5, 30)), "opened missing shop")
        self.tick(at(1, 40))
        self.assertEqual(self.states("shop"), ["ok", "ok"])
        self.logged("shop", at(0, 5), at(1, 5), at(2, 5))
        self.tick(at(2, 30))
        self.assertEqual(self.states("shop"), ["ok", "ok", "ok"])
        self.noshow("status")
        self.assert_told(self.tick(at(3, 30)), "opened missing shop")

    def leap_and_return(self, years):
        """Returns the alerts of the first deadline after one tick by a wrong clock."""
        self.begin()
        self.assertLessEqual(len(self.tick(at(0) + years * 365 * DAY, **capped(256, 60))), 1)
        self.tick(at(1, 40))
        return self.tick(at(2, 30))

    def test_far_back_and_right_again(self):
        self.assert_told(self.leap_and_return(-10), "opened missing shop")

    def test_far_ahead_and_right_again(self):
        self.assert_told(self.leap_and_return(70), "opened missing shop")

    def test_a_leap_back_invents_no_slots(self):
        self.leap_and_return(-10)
        self.assertEqual(self.states("shop"), ["ok", "ok", "missing"])

    def test_a_leap_ahead_prunes_no_slots(self):
        self.leap_and_return(70)
        self.assertEqual(self.states("shop"), ["ok", "ok", "missing"])

    def test_an_alert_that_waits_is_sent_after_the_clock_went_back(self):
        self.begin()
        self.chat.answer = lambda request: request.reply(429, headers={"Retry-After": HOUR})
        self.tick(at(50, 30))
        self.chat.answer = lambda request: request.reply(200)
        (message,) = self.tick(at(2, 30))
        self.assertIn("missing", message["text"])
