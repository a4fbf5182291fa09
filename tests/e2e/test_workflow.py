"""The workflow probe against a stand-in for GitHub. Runs are due daily at 02:00."""

import json
import time
from pathlib import Path

from forges import GitHub, description
from probing import DAY, HOUR, Probing, at, iso
from servers import Scripted, basic, write_file
from services import Alertmanager

TOKEN = "not-a-real-token"
LISTING = "workflows/{workflow_id}/runs"


def night(day, minute=10):
    return at(2, minute) + day * DAY


class Workflow(Probing):
    def setUp(self):
        super().setUp()
        self.github = self.enterContext(GitHub(description()))
        self.put = self.github.put

    def tearDown(self):
        self.assertEqual(self.github.faults, [])

    def job(self, **settings):
        workflow = {"url": self.github.repository, "file": "nightly.yml", **settings}
        return {"schedule": "0 2 * * *", "grace": "1h", "workflow": workflow}

    def begin(self, **settings):
        self.watch(agent=self.job(**settings))
        self.put(night(-1))
        self.put(night(0))
        self.assertEqual(self.tick(at(6)), "")

    def tick(self, now):
        """As the timer does, and not for all jobs. Returns the alerts."""
        self.now = self.github.now = now
        return self.succeed("run")

    def requests(self):
        asked, self.github.asked = self.github.asked, []
        return [(route, status) for _, route, status in asked]

    def runs(self):
        return json.loads(self.succeed("runs", "agent", "--json"))

    def read_runs(self, url=None, **settings):
        return self.read("workflow", url or self.github.repository, file="nightly.yml", **settings)

    def assert_refused(self, words, **settings):
        url = self.github.repository
        return self.assert_refuses(words, "workflow", url, file="nightly.yml", **settings)


class Reading(Workflow):
    def test_only_the_wanted_events_are_runs(self):
        for day, event in enumerate(["schedule", "push", "workflow_dispatch"], -3):
            self.put(night(day), event=event)
        starts = [run["start"] for run in self.read_runs()]
        self.assertEqual(starts, [iso(night(-3)), iso(night(-1))])
        self.assertEqual([run["start"] for run in self.read_runs(events="push")], [iso(night(-2))])

    def test_a_history_of_several_pages(self):
        for hour in range(230):
            self.put(at(-hour))
        self.assertEqual(len(self.read_runs()), 230)
        self.assertEqual(self.requests().count((LISTING, 200)), 4)

    def test_git_credentials_open_the_api(self):
        with_login = self.github.repository.replace("//", f"//me:{TOKEN}@") + ".git"
        for url, settings, sent in (
            (None, {"token": TOKEN}, f"Bearer {TOKEN}"),
            (None, {"token": TOKEN, "user": "me"}, f"Bearer {TOKEN}"),
            (None, {"password": TOKEN, "user": "me"}, basic("me", TOKEN)),
            (with_login, {}, basic("me", TOKEN)),
            (None, {}, None),
        ):
            self.read_runs(url, **settings)
            self.assertEqual(self.github.seen[-1]["headers"]["Authorization"], sent)

    def test_a_renamed_repository(self):
        self.put(night(0))
        self.github.interfere = lambda request: "/old/" in request.path and (
            (301, "", {"Location": request.path.replace("/old/", "/site/")})
        )
        self.assertEqual(len(self.read_runs(f"{self.github.url}/me/old")), 1)

    def test_bad_replies_name_their_cause_and_cure(self):
        spent = {"x-ratelimit-remaining": 0, "x-ratelimit-reset": at(13)}
        for reply, words in (
            ((401, f'{{"message": "Bad credentials {TOKEN}"}}'), "has expired"),
            ((403, '{"message": "Resource not accessible"}'), "permission to read Actions"),
            ((403, "{}", spent), "rate limit is spent"),
            ((404, "{}"), "Check file"),
            ((200, "<html>Sign in</html>"), "not JSON"),
            ((200, '{"total_count": 1, "workflow_runs": [{"id"'), "not JSON"),
            ((200, "[]"), "no list of workflow runs"),
            ((200, '{"total_count": 1, "workflow_runs": [{"id": 1}]}'), '"status"'),
            ((200, '{"total_count": 9, "workflow_runs": []}'), "lists none"),
            ((304,), "304"),
        ):
            with self.subTest(words):
                self.github.interfere = lambda request: reply
                self.assertNotIn(TOKEN, self.assert_refused(words, token=TOKEN))

    def test_an_endless_listing(self):
        self.put(night(0))
        self.put(night(-1))
        page = json.dumps(
            {"total_count": 10**9, "workflow_runs": list(self.github.runs.values())}
        )
        self.github.interfere = lambda request: (200, page)
        self.assert_refused("has no end")
        self.assertLessEqual(len(self.requests()), 3)


class Watching(Workflow):
    def test_a_failure_and_its_second_attempt(self):
        self.begin()
        self.put(night(1), "failure")
        alert = self.tick(night(1, 30))
        self.assertRegex(alert, "(?s)failed.*post.*Ask the model")
        self.assertIn(f"Run: {self.github.repository}/actions/runs/{night(1)}", alert)

        again = night(1) + 7 * HOUR
        self.put(night(1), "in_progress", started=again)
        self.assertNotIn("stuck", self.tick(again + 60))
        self.put(night(1), started=again)
        self.assertIn("agent", self.tick(again + 660))
        self.assertEqual([run["retries"] or 0 for run in self.runs()], [0, 0, 1])
        self.assertEqual(self.runs()[-1]["outcome"], "ok")

    def test_a_failure_is_told_although_its_jobs_cannot_be_read(self):
        self.begin()
        self.put(night(1), "timed_out")
        self.github.interfere = lambda request: "/jobs" in request.path and (500,)
        self.assertIn("timed out", self.tick(night(1, 30)))

    def test_alertmanager_links_the_run(self):
        server = self.enterContext(Alertmanager())
        self.watch(agent={**self.job(), "schedule": "* * * * *", "backfill": "5m"})
        with open(self.dir / "noshow.conf", "a") as config:
            print(f'notifiers = ({{ type = "alertmanager"; url = "{server.url}"; }});', file=config)
        created = int(time.time())  # Alertmanager goes by the real clock
        self.put(created, "failure", minutes=0)
        self.tick(created)
        (alert,) = server.next_notice()
        self.assertEqual(alert["generatorURL"], self.github.runs[created]["html_url"])

    def test_a_run_that_works_for_long_needs_no_heartbeat(self):
        self.begin()
        self.put(night(1), "in_progress")
        for minute in (11, 30, 55):
            self.assertEqual(self.tick(night(1, minute)), "")
        self.assertEqual(self.states()[-1], "running")

    def test_queued_and_then_skipped_is_no_run(self):
        self.begin()
        self.put(night(1), "queued")
        self.tick(night(1, 11))
        self.put(night(1), "skipped", minutes=2)
        self.assertIn("missing", self.tick(night(1, 65)))

    def test_a_run_waits_for_approval(self):
        self.begin()
        self.put(night(1), "waiting")
        self.assertIn("waiting for approval", self.tick(night(1, 11)))

    def test_an_unknown_conclusion_is_told(self):
        self.begin()
        self.put(night(1), "neutral")
        self.assertIn("neutral", self.tick(night(1, 30)))

    def test_a_run_that_has_left_the_first_page(self):
        self.begin()
        self.put(night(1), "in_progress")
        self.tick(night(1, 11))
        for second in range(15):
            self.put(night(1, 12) + second, event="push", minutes=0)
        self.tick(night(1, 13))
        self.requests()
        self.put(night(1), "failure", minutes=4)
        self.assertIn("Ask the model", self.tick(night(1, 15)))
        self.assertEqual(self.requests()[:2], [(LISTING, 304), ("runs/{run_id}", 200)])

    def test_an_unchanged_listing_costs_one_conditional_request(self):
        self.begin()
        self.requests()
        self.tick(at(6, 15))
        self.assertEqual(self.requests(), [(LISTING, 304)])

    def test_a_disabled_workflow_is_the_cause(self):
        self.begin()
        self.github.state = "disabled_inactivity"
        self.assertEqual(self.tick(night(1, 55)), "")
        self.assertRegex(self.tick(night(1, 61)), "(?s)missing.*inactivity")

    def test_a_token_that_will_expire(self):
        self.github.headers["GitHub-Authentication-Token-Expiration"] = "2026-10-08 07:00:00 -0500"
        self.begin(token=TOKEN)
        self.assertIn("expire", self.tick(at(12, 5)))

    def test_a_bad_listing_fails_its_own_job_alone(self):
        self.watch(agent=self.job(), other=self.job(file="other.yml"))
        self.put(night(0))
        self.github.interfere = lambda request: "other.yml" in request.path and (200, "{")
        self.tick(at(6))
        self.assertEqual(self.states(), ["ok"])
        self.assertNotIn("ok", self.states("other"))


class Lagging(Workflow):
    def test_a_listing_that_lacks_a_known_run_accuses_nobody(self):
        self.begin()
        self.put(night(1))
        self.github.lag = lambda: {night(-1): self.github.runs[night(-1)]}
        for minute in (55, 65, 95):
            self.assertNotIn("missing", self.tick(night(1, minute)))
        self.tick(night(1, 120))
        self.assertIn("out of date", self.noshow("status").stdout)
        self.github.lag = lambda: None
        self.tick(night(1, 135))
        self.assertEqual(self.states(), ["ok"] * 3)

    def test_one_listing_that_lags_by_just_the_unread_time(self):
        self.begin()
        old = [dict(self.github.runs)]
        self.put(night(1))
        self.github.lag = lambda: old and old.pop()
        self.assertEqual(self.tick(at(6) + DAY), "")
        self.assertEqual(self.states(), ["ok"] * 3)

    def test_a_run_that_shows_only_after_its_deadline_corrects_its_slot(self):
        self.begin()
        self.assertIn("missing", self.tick(night(1, 65)))
        self.put(night(1))
        self.tick(night(1, 66))
        self.assertEqual(self.states(), ["ok"] * 3)

    def test_a_deleted_run_does_not_blind_it_for_ever(self):
        self.begin()
        del self.github.runs[night(0)]
        for minute in (15, 30, 45, 60, 75):
            self.assertEqual(self.tick(at(6, minute)), "")
        self.assertIn("missing", self.tick(night(1, 65)))


class Limits(Workflow):
    def test_a_spent_limit_is_waited_out(self):
        self.begin()
        self.github.limit = self.github.used = 60
        self.github.reset = night(1, 70)
        self.put(night(1))
        self.requests()
        for minute in (50, 51, 65, 69):
            self.assertEqual(self.tick(night(1, minute)), "")
        self.assertEqual(self.requests(), [(LISTING, 403)])
        self.assertEqual(self.tick(night(1, 71)), "")
        self.assertEqual(self.states(), ["ok"] * 3)

    def test_jobs_that_share_a_limit_take_turns(self):
        self.github.limit = 60
        self.watch(**{name: self.job(file=f"{name}.yml") for name in "abcde"})
        self.put(night(0), "in_progress")
        for minute in range(11, 60):
            self.assertEqual(self.tick(night(0, minute)), "")
        self.assertNotIn(403, [status for _, status in self.requests()])
        for name in "abcde":
            listings = [seen for seen in self.github.seen if f"{name}.yml/runs" in seen["path"]]
            self.assertGreater(len(listings), 5)


class Example(Workflow):
    """etc/examples/github-actions.conf, whose runs are due at 03:17."""

    def setUp(self):
        super().setUp()
        self.slack = self.enterContext(Scripted(lambda request: request.reply(200, "ok")))
        text = (Path(__file__).parents[2] / "etc/examples/github-actions.conf").read_text()
        write_file(self.dir / "noshow.conf", text.replace("https://github.com", self.github.url))
        write_file(self.dir / "secrets/slack-url", f"{self.slack.url}/hook\n")
        write_file(self.dir / "secrets/github-token", f"{TOKEN}\n")
        for day in (-2, -1, 0):
            self.put(at(3, 40) + day * DAY)
        self.succeed("check")
        self.assertEqual(self.alerts(at(6)), "")

    def alerts(self, now):
        self.slack.seen.clear()
        self.tick(now)
        return "".join(request["body"].decode() for request in self.slack.seen)

    def test_a_slow_run_is_fine(self):
        self.put(at(4, 10) + DAY, "in_progress")
        self.assertEqual(self.alerts(at(5, 10) + DAY), "")
        self.put(at(4, 10) + DAY, minutes=62)
        self.assertEqual(self.alerts(at(9) + DAY), "")
        self.assertEqual(self.states("nightly"), ["ok"] * 4)

    def test_a_run_fails(self):
        self.put(at(3, 30) + DAY, "failure")
        self.assertRegex(self.alerts(at(4) + DAY), f"nightly: .*failed.*{at(3, 30) + DAY}\\|Run>")

    def test_a_run_stays_queued(self):
        self.put(at(3, 30) + DAY, "queued")
        self.assertRegex(self.alerts(at(6) + DAY), "nightly: .*stuck")

    def test_a_skipped_run_is_none(self):
        self.put(at(3, 30) + DAY, "skipped")
        self.assertRegex(self.alerts(at(12) + DAY), "nightly: .*missing")
