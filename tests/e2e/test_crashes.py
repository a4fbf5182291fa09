"""Ticks that are killed, or whose writes and sends fail, at one system call after another.

A process changes nothing outside itself between two system calls, so these are all the points at
which it can die. strace injects the faults. CRASHES and SEED choose how many kills, and which.
"""

import collections
import json
import os
import pathlib
import random
import re
import shutil
import signal
import subprocess
import sys
import unittest

from probing import DAY, HOUR, at, log, state
from servers import Nginx, program, write_file
from trouble import Watcher, describe

CRASHES, SEED = int(os.environ.get("CRASHES", 45)), int(os.environ.get("SEED", 1))
STORED = (
    "SELECT job, probe, time, key, start, outcome, text FROM sighting ORDER BY 1, 2, 3, 4",
    "SELECT job, kind, slot, resolved > 0, acked FROM incident WHERE job > 0 ORDER BY 1, 2, 3",
)
# Their number differs from run to run, and they change nothing.
IDLE_CALLS = {"poll", "rt_sigaction", "futex", "brk", "mmap", "munmap", "mremap", "mprotect"}

Call = collections.namedtuple("Call", "name nth line")


class Disturbed(Watcher):
    """A subclass has a story(), which moves its agents on and yields the time of each tick to be
    disturbed, with the alerts that must have come when the sound ticks after it are over."""

    channels = ("/chat", "/pager")
    sound_ticks = (60,)  # in seconds after the disturbed one

    @classmethod
    def setUpClass(cls):
        if subprocess.run([program("strace"), "-o", "/dev/null", "true"]).returncode:
            raise unittest.SkipTest("this system does not let strace trace a child")

    def setUp(self):
        super().setUp()
        self.folder, self.before = self.database.parent, self.dir / "before"
        self.folder.mkdir()
        self.trace = self.dir / "trace"
        # LeakSanitizer cannot work under a tracer.
        self.env.update(STATE_DIRECTORY=str(self.folder), ASAN_OPTIONS="detect_leaks=0")
        self.notifiers = [
            {"name": path[1:], "type": "webhook", "url": self.chat.url + path}
            for path in self.channels
        ]

    def strace(self, *options):
        return ["strace", "-f", "-qq", "-y", "-o", self.trace, *options]

    def calls(self):
        """The system calls in the trace, from when the config is first looked at."""
        counts, calls = collections.Counter(), []
        for name, rest in re.findall(r"^\d+ +(\w+)(\(.*)", self.trace.read_text(), re.MULTILINE):
            counts[name] += 1
            if name not in IDLE_CALLS and (calls or str(self.config) in rest):
                calls.append(Call(name, counts[name], name + rest))
        return calls

    def replay(self, now, wrapper, plain, exits=(0,)):
        """Runs a tick from the saved state, then the sound ones. Returns what is stored."""
        shutil.rmtree(self.folder)
        shutil.copytree(self.before, self.folder)
        self.tick(now, wrapper=wrapper, plain=plain, exits=exits)
        for seconds in self.sound_ticks:
            self.now = now + seconds
            self.noshow("run", plain=True)
        return self.slots(plain=True), [self.sql(query) for query in STORED]

    def assert_delivered(self, due, may_raise_alarm):
        """Each alert came, and what came twice is one message again, with the same ids."""
        for channel in self.channels:
            sent = [
                {alert["id"]: describe(alert) for alert in message["alerts"]}
                for message in self.messages(channel)
            ]
            if may_raise_alarm:
                sent = [alerts for alerts in sent if list(alerts.values()) != ["opened watcher"]]
            self.assertCountEqual(
                {k: v for alerts in sent for k, v in alerts.items()}.values(), due
            )
            self.assertLessEqual(len(sent), 2)
            self.repeats += sum(map(len, sent)) > len(due)

    def disturb(self, choose, fault, exits, plain=True):
        """Injects the fault into each tick of the story, at each call that `choose` yields.

        `hits` counts those that the tick came to, which it need not: replies vary in their pieces.
        """
        self.hits = self.repeats = 0
        quicker = [] if "signal" in fault else ["--seccomp-bpf"]  # which delivers no signals
        for chapter, (now, due) in enumerate(self.story()):
            shutil.rmtree(self.before, ignore_errors=True)
            shutil.copytree(self.folder, self.before)
            undisturbed = self.replay(now, self.strace(), plain)
            self.assert_delivered(due, may_raise_alarm=False)
            for call in choose(self.calls(), chapter):
                with self.subTest(seed=SEED, chapter=chapter, call=call.line[:200]):
                    inject = f"inject={call.name}:{fault}:when={call.nth}"
                    wrapper = self.strace(*quicker, "-e", f"trace={call.name}", "-e", inject)
                    self.hits += 1
                    stored = self.replay(now, wrapper, plain, exits)
                    self.hits -= not re.search("INJECTED|SIGKILL", self.trace.read_text())
                    self.assertEqual(self.sql("PRAGMA integrity_check"), [("ok",)])
                    self.assertEqual(stored, undisturbed)
                    self.assert_delivered(due, may_raise_alarm=3 in exits)
            self.replay(now, (), plain=True)
        self.assertGreater(self.hits, 0)
        print(f"{self.hits} faults, {self.repeats} messages repeated ... ", end="", file=sys.stderr)

    def kill_at_each_change(self):
        """Kills each tick before each call that changes the state folder or sends. Unless CRASHES
        is set, a few of those stand for all."""
        chance = random.Random(SEED)

        def choose(calls, chapter):
            changes = [c for c in calls if self.is_write(c) or c.name in ("fchmod", "sendto")]
            self.assertGreater(len(changes), 5)
            few = chance.sample(changes, min(len(changes), 20))
            return changes if "CRASHES" in os.environ else few

        self.disturb(choose, "signal=KILL", exits=(-signal.SIGKILL,))

    def is_write(self, call):
        writes = ("pwrite64", "fsync", "fdatasync", "ftruncate", "unlink", "chmod")
        return call.name in writes and str(self.folder) in call.line


class Crashes(Disturbed):
    def setUp(self):
        super().setUp()
        self.nginx = self.enterContext(Nginx(tls=False))
        self.repository = self.nginx.repository()
        self.configure(
            {
                "shop": {"git": {"url": self.repository.url}, "log": {"path": "run.log"}},
                "blog": {"state": {"url": f"{self.nginx.url}/state.json"}},
                "mail": {"log": {"url": f"{self.nginx.url}/mail.log"}},
            },
            self.notifiers,
            heartbeat_file=self.folder / "heartbeat.json",
        )

    def story(self):
        self.repository.commit(at(1, 5), files={"run.log": log(at(1, 5))})
        self.nginx.write("state.json", state(at(1, 5)))
        self.nginx.write("mail.log", log(at(0, 5)))
        yield at(1, 30), ["opened missing mail"]

        self.repository.commit(at(2, 5), files={"run.log": log(at(1, 5), at(2, 5))})
        self.nginx.write("state.json", state(at(2, 5), "failed"))
        self.nginx.write("mail.log", log(at(0, 5), at(2, 5)))
        yield at(2, 30), ["opened failed blog", "resolved missing mail"]

        self.repository.commit(at(3, 5))
        self.nginx.write("state.json", state(at(3, 5)))
        yield at(3, 30), ["opened missing mail", "opened partial shop", "resolved failed blog"]

    def test_killed_at_random(self):
        chance = random.Random(SEED)

        def choose(calls, chapter):
            self.assertGreater(len(calls), 100)
            for call in chance.choices(calls, k=CRASHES):
                if self.hits < CRASHES * (chapter + 1) // 3:
                    yield call

        self.disturb(choose, "signal=KILL", exits=(0, -signal.SIGKILL))
        self.assertEqual(self.hits, CRASHES)

    def test_each_write_to_the_database_fails(self):
        def choose(calls, chapter):
            # The second tick has every kind of write but those that create the database.
            wanted = chapter == 1 or "CRASHES" in os.environ
            writes = [call for call in calls if wanted and self.is_write(call)]
            # A heartbeat that cannot be written is an incident of its own.
            return [call for call in writes if "heartbeat" not in call.line]

        self.disturb(choose, "error=EIO", exits=(0, 3), plain=False)

    def test_each_use_of_the_network_fails(self):
        def choose(calls, chapter):
            wanted = chapter == 1 or "CRASHES" in os.environ
            return [c for c in calls if wanted and c.name in ("connect", "sendto", "recvfrom")]

        self.disturb(choose, "error=ECONNRESET", exits=(0,), plain=False)

    def test_what_a_killed_tick_left_in_the_temporary_folder_is_swept_up(self):
        now, _ = next(self.story())
        killer = self.strace("-e", "inject=rmdir:signal=KILL")
        self.tick(now, wrapper=killer, exits=(-signal.SIGKILL,))
        (left,) = self.temp.iterdir()
        (left / "pack").touch()
        strangers = self.temp / "noshow-notes"
        strangers.mkdir()
        self.tick(now)
        self.assertTrue(left.exists(), "a new folder may be another process's")

        for folder in (left, strangers):
            os.utime(folder, (left.stat().st_mtime - DAY,) * 2)
        self.repository.commit(now)
        self.tick(now + 60, "--all")
        self.assertEqual(list(self.temp.iterdir()), [strangers])

    def test_the_all_clear_outlasts_a_kill(self):
        now, _ = next(self.story())
        self.tick(now)
        self.noshow("alarm")
        killer = self.strace("-e", "inject=fdatasync:signal=KILL")
        self.tick(now + 3600, wrapper=killer, exits=(-signal.SIGKILL,))
        (message,) = self.tick(now + 3660)
        self.assertIn("watching again", message["text"])


class Migration(Disturbed):
    channels = ("/chat",)

    def story(self):
        source = pathlib.Path(__file__).parent / "formats/1"
        shutil.copytree(source, self.dir, dirs_exist_ok=True)
        (self.dir / "noshow.db").rename(self.database)
        self.config.write_text(f'database = "{self.database}";\n{self.config.read_text()}')
        self.env["HOOK"] = f"{self.chat.url}/chat"
        yield at(5, 31), ["opened stuck worker"]

        self.assertGreater(self.sql("PRAGMA user_version"), [(1,)])
        before = json.loads((source / "slots.json").read_text())
        self.assertEqual(
            *([(row["slot"], row["state"]) for row in rows] for rows in (self.slots(), before))
        )

    def test_killed_while_format_1_is_migrated(self):
        self.kill_at_each_change()


class HeldAlerts(Disturbed):
    sound_ticks = (60, HOUR)

    def fail_now(self, when, *members):
        for member in members:
            write_file(self.dir / f"runs/{when}-{member}.json", state(when, "failed"))

    def story(self):
        crew = {"url": self.dir / "runs/*.json", "each": r"-(\w+)\.json"}
        self.configure({"crew": {"schedule": "none", "state": crew}}, self.notifiers)
        self.fail_now(at(1), "ann")
        self.assert_told(self.tick(at(1, 1)), "opened failed crew/ann")

        # The tick that holds them back.
        self.fail_now(at(1, 10), "bob", "cat")
        yield at(1, 11), ["opened failed crew/bob", "opened failed crew/cat"]

        # The tick that lets them go.
        self.fail_now(at(2, 20), "dan", "eve")
        self.assertEqual(self.tick(at(2, 21)), [])
        yield at(3, 21), ["opened failed crew/dan", "opened failed crew/eve"]

    def test_killed_while_pace_holds_alerts(self):
        self.kill_at_each_change()
