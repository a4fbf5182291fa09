"""The main job, from end to end: real nginx over TLS, real git http-backend, and a chat hook."""

import json

from probing import at, iso
from servers import Nginx
from trouble import Watcher


class Watch(Watcher):
    def setUp(self):
        super().setUp()
        self.nginx = self.enterContext(Nginx(login=("watch", "pa55word")))
        self.repository, self.log = self.nginx.repository(), "# Run log\n\n"
        (self.dir / "password").write_text("\ufeffpa55word\r\n")
        access = {"user": "watch", "password_file": "password"}
        self.job = {
            "git": {"url": self.repository.url, "author": "^agent", **access},
            "log": {"path": "run-log.md"},
            "state": {"url": f"{self.nginx.url}/state.json", **access},
        }
        self.settings = {"ca_file": self.nginx.ca_file}
        self.configure({"shop": self.job}, **self.settings)
        self.run_well(1)
        self.assertEqual(self.tick(at(1, 10)), [])

    def beat(self, start, when, status, **fields):
        state = {"status": status, "started_at": iso(start), "heartbeat": iso(when), **fields}
        self.nginx.write("state.json", json.dumps(state), when)

    def push(self, when, words, subject=None):
        self.log += f"- {iso(when)} {words}\n"
        self.repository.commit(when, subject, {"run-log.md": self.log})

    def run_well(self, hour):
        self.beat(at(hour), at(hour, 5), "done")
        self.push(at(hour, 5), "done")

    def test_a_missing_run_is_told_once_and_so_is_its_recovery(self):
        self.repository.commit(at(2, 5), author="person")
        self.assertEqual(self.tick(at(2, 19)), [])
        self.assert_told(self.tick(at(2, 20)), "opened missing shop", words="02:00 UTC is missing")
        self.assertEqual(self.tick(at(3, 30)), [])
        self.noshow("status", exits=(1,))
        self.run_well(4)
        self.assert_told(self.tick(at(4, 6)), "resolved missing shop")
        self.noshow("status")
        missed = json.loads(self.noshow("missed", "--json"))
        self.assertEqual([row["slot"] for row in missed], [iso(at(2)), iso(at(3))])

    def test_a_run_that_waits_for_an_answer_is_stuck(self):
        self.beat(at(2), at(2, 3), "blocked", question="Which folder?")
        self.assert_told(self.tick(at(2, 4)), "opened stuck shop", words="Which folder?")

    def test_a_run_whose_heartbeat_stops_is_stuck(self):
        self.beat(at(2), at(2, 3), "running")
        self.assertEqual(self.tick(at(2, 18)), [])
        self.assert_told(self.tick(at(2, 19)), "opened stuck shop", words="last heartbeat")

    def test_a_run_of_openclaws_cron_is_running_then_stuck_then_ok(self):
        def write(when, **state):
            jobs = [{"name": "digest", "state": {"nextRunAtMs": at(9) * 1000, **state}}]
            self.nginx.write("jobs.json", json.dumps({"jobs": jobs}), when)

        probe = {**self.job["state"], "url": f"{self.nginx.url}/jobs.json", "select": "jobs.0"}
        self.configure({"claw": {"state": probe, "max_runtime": "40m"}}, **self.settings)
        first = {"lastRunAtMs": at(1) * 1000, "lastStatus": "ok"}
        write(at(1, 5), **first)
        self.assertEqual(self.tick(at(1, 20)), [])
        write(at(2), **first, runningAtMs=at(2) * 1000)
        self.assertEqual(self.tick(at(2, 30)), [])
        self.assertEqual(self.states("claw"), ["ok", "running"])
        self.assert_told(self.tick(at(2, 41)), "opened stuck claw", words="02:00 UTC")
        write(at(2, 45), lastRunAtMs=at(2) * 1000, lastStatus="ok")
        self.assert_told(self.tick(at(2, 46)), "resolved stuck claw")
        self.assertEqual(self.states("claw"), ["ok", "ok"])

    def test_a_run_that_repeats_itself_is_looping(self):
        self.beat(at(2), at(2, 12), "running")
        for minute in range(1, 12):
            self.push(at(2, minute), f"step {minute}", "Fix the test")
        self.assert_told(self.tick(at(2, 13)), "opened looping shop", words="Fix the test")

    def test_a_run_that_survives_by_retrying_is_told(self):
        for retry in 1, 2, 3:
            self.push(at(2, retry), f"push failed, RETRY={retry}")
        self.run_well(2)
        self.assert_told(self.tick(at(2, 6)), "opened retries shop", words="3 retries")
        self.assertEqual(self.states("shop"), ["ok", "ok"])

    def test_a_tick_with_nothing_due_makes_no_request_and_no_write(self):
        self.nginx.requests()
        before = self.database.read_bytes()
        self.assertEqual(self.tick(at(1, 11)), [])
        self.assertTrue(self.pinged)
        self.assertEqual(self.nginx.requests(), [])
        self.assertEqual(self.database.read_bytes(), before)

    def test_a_dry_run_prints_and_changes_nothing(self):
        before = self.database.read_bytes()
        self.assertEqual(self.tick(at(2, 30), "--dry-run"), [])
        self.assertIn("is missing", self.output)
        self.assertFalse(self.pinged)
        self.assertEqual(self.database.read_bytes(), before)
        self.assert_told(self.tick(at(2, 30)), "opened missing shop")

    def test_a_dry_run_prints_each_alert_once_however_many_channels_there_are(self):
        hooks = [{"name": name, "type": "webhook", "url": self.chat.url} for name in "ab"]
        self.configure({"shop": self.job}, hooks, **self.settings)
        self.tick(at(2, 10), "--dry-run")
        self.assertEqual(self.output, "")
        self.tick(at(2, 30), "--dry-run")
        self.assertEqual(self.output.count("is missing"), 1)

    def test_the_last_good_config_outlives_a_bad_edit_and_its_removal(self):
        self.configure({"shop": {**self.job, "grase": "1h"}}, **self.settings)
        messages = self.tick(at(2, 30), exits=(2,))
        self.assert_told(messages, "opened missing shop", "opened watcher", words="grase")
        self.config.unlink()
        self.assertEqual(self.tick(at(2, 31), exits=(2,)), [])
        self.configure({"shop": self.job}, **self.settings)
        self.assert_told(self.tick(at(2, 32)), "resolved watcher")
        self.assertEqual((self.dir / ".noshow.conf.last-good").stat().st_mode & 0o077, 0)

    def test_a_thousand_failing_jobs_make_one_short_message(self):
        self.configure({f"job{n}": {"git": self.job["git"]} for n in range(1000)}, **self.settings)
        (message,) = self.tick(at(2, 30))
        self.assertEqual(len(message["alerts"]), 1000)
        self.assertIn("1000 jobs are missing", message["text"])
        self.assertLess(len(message["text"]), 1000)

    def test_a_second_noshow_can_read_the_heartbeat(self):
        self.configure({"shop": self.job}, heartbeat_file="alive.json", **self.settings)
        self.tick(at(1, 11))
        read = json.loads(self.noshow("read", "state", str(self.dir / "alive.json"), "--json"))
        (sighting,) = read["sightings"]
        self.assertEqual((sighting["time"], sighting["outcome"]), (iso(at(1, 11)), "ok"))

    def test_a_ping_url_that_its_service_does_not_know_is_an_incident(self):
        self.chat.answer = lambda request: request.reply(200, b"OK (not found)")
        self.tick(at(1, 11))
        self.assert_told(self.tick(at(1, 12)), "opened watcher", words="nobody is watching")

    def test_a_crash_is_told_at_most_hourly_and_a_tick_that_spoke_is_not(self):
        def alarm(when, result, status):
            self.now = when
            self.chat.seen.clear()
            self.env.update(MONITOR_SERVICE_RESULT=result, MONITOR_EXIT_STATUS=status)
            self.noshow("alarm")
            return self.messages()

        self.assertEqual(alarm(at(1, 11), "exit-code", "3"), [])
        self.assert_told(alarm(at(1, 12), "core-dump", "SEGV"), "opened watcher", words="SEGV")
        self.assertEqual(alarm(at(2, 11), "timeout", "TERM"), [])
        self.assert_told(alarm(at(2, 12), "timeout", "TERM"), "opened watcher", words="in time")
