"""The workflow probe against a real Gitea, which goes by the real clock."""

import json
import time

from gitea import Gitea, Project
from probing import DAY, HOUR, Probing

RARELY = '{schedule: [{cron: "0 0 29 2 *"}]}'  # it fires only when a test says so


class RealGitea(Probing):
    @classmethod
    def setUpClass(cls):
        cls.gitea = cls.enterClassContext(Gitea())

    def setUp(self):
        super().setUp()
        self.now = None
        self.project = Project(self.gitea, self._testMethodName)
        self.settings = {"forge": "gitea", "file": "nightly.yml", "token": self.gitea.token}

    def watch_daily(self):
        """The slot is the present minute."""
        schedule = time.strftime("%M %H * * *", time.gmtime())
        workflow = {"url": f"{self.project.url}.git", **self.settings}
        self.watch(agent={"schedule": schedule, "workflow": workflow})

    def outcomes(self):
        return [run["outcome"] for run in self.read("workflow", self.project.url, **self.settings)]

    def test_a_scheduled_run_from_the_queue_to_its_failure(self):
        self.project.add_workflow("nightly.yml", RARELY)
        self.watch_daily()
        self.project.fire_schedules()
        self.assertEqual(self.tick(None), "")
        self.assertEqual(self.states()[-1], "running")
        task = self.project.take_task()
        self.assertEqual(self.tick(None), "")
        self.project.end_task(task, "FAILURE")
        alert = self.tick(None)
        self.assertRegex(alert, "(?s)failed.*job ‘post’")
        self.assertIn(f"Run: {self.project.url}/actions/runs/1", alert)

        self.project.fire_schedules()
        self.project.end_task(self.project.take_task(), "SUCCESS")
        self.tick(None)
        runs = json.loads(self.succeed("runs", "agent", "--json"))
        self.assertCountEqual([run["outcome"] for run in runs], ["failed", "ok"])

    def test_pages_that_hold_other_workflows_and_events(self):
        self.project.add_workflow("other.yml")
        self.project.add_workflow("nightly.yml")
        for file, result in [("nightly.yml", "FAILURE"), ("nightly.yml", "SUCCESS")] + [
            ("other.yml", "SUCCESS")
        ] * 9:
            self.project.dispatch(file)
            self.project.end_task(self.project.take_task(), result)
        self.assertEqual(self.outcomes(), ["failed", "ok"])
        self.settings["events"] = "schedule"
        self.assertEqual(self.outcomes(), [])

    def test_a_disabled_workflow_is_the_cause(self):
        self.project.add_workflow("nightly.yml")
        self.watch_daily()
        self.project.dispatch("nightly.yml")
        self.project.end_task(self.project.take_task(), "SUCCESS")
        self.assertEqual(self.tick(int(time.time())), "")
        self.project.call("/actions/workflows/nightly.yml/disable", method="PUT")
        self.assertRegex(self.tick(self.now + DAY + HOUR), "(?s)missing.*disabled by hand")

    def test_mistakes_are_named(self):
        self.project.add_workflow("nightly.yml")
        for change, words in (
            ({"file": "nigthly.yml"}, "no workflow nigthly.yml"),
            ({"token": "0" * 40}, "has expired"),
            ({"forge": "github"}, "set forge"),
        ):
            self.assert_refuses(words, "workflow", self.project.url, **self.settings | change)
        del self.settings["token"]
        self.assert_refuses("set token", "workflow", self.project.url, **self.settings)
