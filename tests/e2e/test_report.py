"""What the page holds, the metrics as promtool reads them, and how both are written."""

import html
import json
import os
import re
import subprocess
import unittest

from forges import GitHub
from reports import DAY, HOUR, MIDNIGHT, MINUTE, NOW, ReportTest, Site, agents, anchor
from servers import Fixture, Repository, program, write_file

HOURLY = 'schedule = "0 * * * *"; grace = "20m";'


def ids(page):
    return re.findall(r" id=([^ >]+)", page)


def line_of(page, slot_anchor):
    """A slot's reason and causes."""
    line = re.search(f"<li id={re.escape(slot_anchor)}>(.*?)(<li|</ul>|<p class=run)", page)[1]
    return [html.unescape(re.sub("<.*?>", "", part)) for part in line.split("<p>")[1:]]


class Content(ReportTest):
    def page(self, site, now=NOW):
        """Also checks that no id stands twice, and that every link within it has a target."""
        page = site.page(now).read_text()
        self.assertEqual(len(ids(page)), len(set(ids(page))))
        self.assertLessEqual(set(re.findall(r"href=#([^ >]+)", page)), {"top", *ids(page)})
        return page

    def test_each_bad_slot_says_what_explain_says(self):
        site = self.enterContext(Site({}))
        repository = Repository(site.dir / "agent.git")
        slots = [MIDNIGHT + 6 * HOUR - day * DAY for day in range(20, -1, -1)]
        for day, slot in enumerate(slots):
            if day not in (3, 9, 10, 11):
                repository.commit(slot + 5 * MINUTE)
        log = [(slot + MINUTE, "done") for slot in slots[:5] + slots[12:]]
        log += [(slots[5], "failed: no credit"), (slots[9], "skipped: busy")]
        log += [(slots[13], "RETRY=4 timed out"), (slots[-1] + HOUR, "started")]
        daily = 'schedule = "0 6 * * *"; grace = "1h";'
        git = 'git = { url = "agent.git"; };'
        site.configure({"logs": (daily, log), "both": (daily + git, log)})
        site.noshow("run")
        repository.commit(slots[-1] + DAY + 9 * MINUTE, branch="claude/quiet-river")
        site.noshow("run", now=NOW + DAY)

        page, causes = self.page(site, NOW + DAY), []
        for row in json.loads(site.noshow("missed", "--json", "--since", "30d", now=NOW + DAY)):
            asked = "explain", row["job"], row["slot"], "--json"
            said = json.loads(site.noshow(*asked, now=NOW + DAY))
            line = line_of(page, f"slot.{row['job']}.{re.sub('[-:]', '', row['slot'])}")
            self.assertEqual(line[0], said["reason"])
            self.assertEqual([part.split(": ", 1)[1] for part in line[1:]], said["causes"])
            causes += said["causes"]
        for words in "another branch", "last error", "hold the lock", "to push", "skipped":
            self.assertIn(words, " ".join(causes))

    def test_an_open_incident_keeps_its_slots_whatever_their_age(self):
        site = self.site(
            {"weekly": ('schedule = "0 6 * * 4";', [(NOW - 7 * DAY - 8 * HOUR, "ok")])}
        )
        site.noshow("run", now=NOW + 140 * DAY)
        page = self.page(site, NOW + 140 * DAY)
        for week in range(21):
            line = line_of(page, anchor("weekly", MIDNIGHT + 6 * HOUR + week * 7 * DAY))
            self.assertIn("no run showed", line[0])
        self.assertIn(">21 in a row since Thu 1 Oct 06:00", page)

    def test_a_streak_is_not_counted_across_slots_that_are_left_out(self):
        site = self.site({"dead": (HOURLY, [(NOW - 2 * HOUR, "ok")])})
        site.noshow("run", now=NOW + 60 * DAY)
        page = self.page(site, NOW + 60 * DAY)
        self.assertIn("At least 100 in a row since Thu 1 Oct 13:00", page)
        self.assertIn(anchor("dead", NOW - HOUR), ids(page))

    def test_a_recovered_slot_stays(self):
        runs = [(NOW - hours * HOUR, "done") for hours in range(40) if hours != 30]
        slot = NOW - 30 * HOUR
        runs += [(slot, "failed"), (slot + 9 * MINUTE, "started"), (slot + 12 * MINUTE, "done")]
        page = self.page(self.site({"shop": (HOURLY, runs)}))
        self.assertIn("recovered", line_of(page, anchor("shop", slot))[0])

    def test_two_rows_of_one_second_share_an_anchor(self):
        runs = [(NOW - HOUR, "run_id=a done"), (NOW - HOUR, "run_id=b failed: no disk")]
        site = self.site({"free": ("", runs)})
        self.assertEqual(len(json.loads(site.noshow("slots", "--json"))), 2)
        self.assertIn("no disk", line_of(self.page(site), anchor("free", NOW - HOUR))[0])

    def test_a_run_is_linked(self):
        github, site = self.enterContext(GitHub()), self.enterContext(Site({}))
        github.now = NOW
        github.put(NOW - 8 * HOUR, "failure")
        workflow = f'workflow = {{ url = "{github.repository}"; file = "nightly.yml"; }};'
        write_file(site.dir / "noshow.conf", f'jobs = ({{ name = "site"; {workflow} }});')
        site.noshow("run")
        link = f"{github.repository}/actions/runs/{NOW - 8 * HOUR}"
        self.assertIn(f"<a href='{link}'>Open the run</a>", self.page(site))

    def test_reasons_for_many_jobs_come_before_charts_for_few(self):
        runs = [(NOW - hours * HOUR, f"failed: error {hours}") for hours in range(300)]
        page = self.page(self.site({f"job{i}": (HOURLY, runs) for i in range(40)}))
        self.assertLess(len(page.encode()), 1_000_000)
        self.assertIn("class='calendar", page)
        for i in range(40):
            self.assertIn("error 0", line_of(page, anchor(f"job{i}", NOW))[0])

    def test_a_busy_job_makes_a_small_page(self):
        month = [(NOW - i * MINUTE, f"ok {i}") for i in range(30 * DAY // MINUTE) if i != 500]
        page = self.page(self.site({"busy": ('schedule = "* * * * *";', month)}))
        self.assertLess(len(page), 60_000)
        self.assertIn("no run showed", line_of(page, anchor("busy", NOW - 500 * MINUTE))[0])

    def test_a_thousand_jobs_in_trouble_fit_with_the_anchors_of_their_alerts(self):
        names = [f"customer-{i:04}-nightly-report" for i in range(1000)]
        runs = [(NOW - day * DAY - 8 * HOUR, "failed: " + "no credit " * 30) for day in range(9)]
        page = self.page(self.site({name: ('schedule = "0 6 * * *";', runs) for name in names}))
        self.assertLess(len(page.encode()), 1_000_000)
        places = None, runs[0][0], runs[-1][0]
        self.assertLessEqual({anchor(name, at) for name in names for at in places}, set(ids(page)))


class Metrics(ReportTest):
    def samples(self, site):
        text = site.noshow("report", "--prometheus", "-")
        check = [program("promtool"), "check", "metrics"]
        checked = subprocess.run(check, input=text, capture_output=True, text=True)
        self.assertEqual((checked.returncode, checked.stderr), (0, ""))
        rows = (line.rsplit(" ", 1) for line in text.splitlines() if line[0] != "#")
        return {name.removeprefix("noshow_"): float(value) for name, value in rows}

    def test_values(self):
        samples = self.samples(self.site(agents() | {"lost": ("", None)}))
        expected = {
            "last_tick_timestamp_seconds": NOW,
            "undelivered_alerts": 0,
            'open_incidents{kind="failed"}': 1,
            'open_incidents{kind="stuck"}': 0,
            'job_state{name="calm",state="ok"}': 1,
            'job_state{name="shop",state="failed"}': 1,
            'job_incident{name="shop",kind="failed"}': 1,
            'job_last_run_timestamp_seconds{name="calm"}': MIDNIGHT + 12 * HOUR,
            'job_next_slot_timestamp_seconds{name="calm"}': MIDNIGHT + DAY + 6 * HOUR,
            'probe_up{name="shop",probe="log"}': 1,
            'probe_up{name="lost",probe="log"}': 0,
        }
        self.assertEqual({name: samples.get(name) for name in expected}, expected)

    def test_the_last_finished_run(self):
        runs = [(NOW - 3 * HOUR, "started"), (NOW - 170 * MINUTE, "done cost=$9 tokens=5")]
        runs += [(NOW - 2 * HOUR, "started"), (NOW - 113 * MINUTE, "done cost=$0.42 tokens=48100")]
        runs += [(NOW - MINUTE, "started")]
        samples = self.samples(self.site({"paid": ("", runs), "calm": agents()["calm"]}))
        self.assertEqual(
            {name: value for name, value in samples.items() if re.search("_(dur|cost|tok)", name)},
            {
                'job_last_run_duration_seconds{name="paid"}': 7 * MINUTE,
                'job_last_run_cost_dollars{name="paid"}': 0.42,
                'job_last_run_tokens{name="paid"}': 48100,
            },
        )

    def test_members_name_their_fleet(self):
        samples = self.samples(self.site({"crew": ("", [(NOW - HOUR, "@edit@ failed")])}))
        self.assertEqual(samples['job_state{name="crew/edit",fleet="crew",state="failed"}'], 1)
        self.assertEqual(samples['probe_up{name="crew/edit",fleet="crew",probe="log"}'], 1)

    def test_a_name_stays_within_its_label(self):
        quoted = r"a\"} 7 \\n"  # which libconfig and Prometheus spell alike
        samples = self.samples(self.site({quoted: agents()["calm"]}))
        self.assertEqual(samples[f'job_state{{name="{quoted}",state="ok"}}'], 1)

    def test_undelivered_alerts(self):
        broken = 'notifiers = ({ name = "n"; type = "command"; command = ["/bin/false"]; });'
        self.assertGreater(self.samples(self.site(preamble=broken))["undelivered_alerts"], 0)

    def test_before_the_first_tick(self):
        site = self.enterContext(Site(agents()))
        self.assertEqual(self.samples(site)["last_tick_timestamp_seconds"], 0)
        self.assertIn("No tick has run yet", site.page().read_text())


class Files(ReportTest):
    def test_each_tick_replaces_both(self):
        site = self.site(preamble='html_file = "a.html"; prometheus_file = "a.prom";')
        for name, option in ("a.html", "--html"), ("a.prom", "--prometheus"):
            now = NOW + len(option) * MINUTE
            before = (site.dir / name).read_text()
            with open(site.dir / name) as reader:
                site.noshow("run", now=now)
                self.assertEqual(reader.read(), before)
            asked_for = site.noshow("report", option, "-", now=now)
            self.assertEqual((site.dir / name).read_text(), asked_for)

    def test_a_file_that_cannot_be_written_is_an_incident(self):
        site = self.site(preamble='html_file = "absent/a.html";')
        self.assertIn("cannot write its html_file", site.page().read_text())

    def test_mistakes(self):
        site = self.site()
        (site.dir / "link").symlink_to("noshow.conf")
        for arguments, status, words in (
            ([], 2, "choose one"),
            (["--html", site.dir], 2, "not a plain file"),
            (["--html", site.dir / "link"], 2, "not a plain file"),
            (["--html", site.dir / "absent/a.html"], 3, "No such file"),
        ):
            self.assertIn(words, site.noshow("report", *arguments, status=status))

    def test_a_broken_config_leaves_the_old_report(self):
        site = self.site()
        page = site.page()
        before = page.read_text()
        write_file(site.dir / "noshow.conf", "jobs = (")
        self.assertIn("noshow.conf", site.noshow("report", "--html", page, status=2))
        self.assertEqual(page.read_text(), before)

    @unittest.skipUnless(os.geteuid() == 0, "only root acts as another user")
    def test_root_writes_as_the_owner_of_the_folder(self):
        site, service = self.site(), 54321
        for path in site.dir, *site.dir.iterdir():
            os.chown(path, service, service)
        site.page()
        private = self.enterContext(Fixture()).dir / "a.html"
        site.noshow("report", "--html", private)
        self.assertEqual({path.stat().st_uid for path in site.dir.iterdir()}, {service})
        self.assertEqual(private.read_text(), (site.dir / "report.html").read_text())
