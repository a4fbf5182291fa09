"""The page, as Chromium shows it, and the metrics, as promtool reads them."""

import functools
import json
import os
import re
import subprocess
import time
import unittest
from datetime import datetime, timezone

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

from servers import Fixture, program, write_file

MINUTE, HOUR, DAY = 60, 3600, 86400
MIDNIGHT = 1790812800  # 2026-10-01
NOW = MIDNIGHT + 14 * HOUR
HOSTILE = "<img src=x onerror=alert(1)></td></table><script>alert(2)</script> ' onclick='x \" &lt;b"
CHROMIUM_FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-sync
    --disable-background-networking --disable-component-update --disable-dev-shm-usage"""


def iso(moment):
    return f"{datetime.fromtimestamp(moment, timezone.utc):%Y-%m-%dT%H:%M:%SZ}"


class Site(Fixture):
    """A config whose jobs each read a log. `jobs` maps names to (settings, entries or None)."""

    def __init__(self, jobs, preamble=""):
        super().__init__()
        rows = []
        for index, (name, (settings, entries)) in enumerate(jobs.items()):
            if entries is not None:
                lines = (f"{iso(moment)} {text}\n" for moment, text in sorted(entries))
                write_file(self.dir / f"{index}.log", "".join(lines))
            rows.append(f'{{ name = "{name}"; {settings} log = {{ url = "{index}.log"; }}; }}')
        write_file(self.dir / "noshow.conf", f"{preamble} jobs = ({','.join(rows)});")

    def noshow(self, *arguments, now=NOW, status=0):
        command = [os.environ["NOSHOW"], "-c", self.dir / "noshow.conf", "--now", iso(now)]
        done = subprocess.run([*command, *arguments], capture_output=True, text=True)
        assert done.returncode == status, (done.returncode, done.stderr)
        return done.stderr if status else done.stdout

    def page(self, now=NOW):
        self.noshow("report", "--html", self.dir / "report.html", now=now)
        return self.dir / "report.html"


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
        site.noshow("run", now=now)
        return site


@functools.cache
def chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium")
    for flag in CHROMIUM_FLAGS.split() + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    browser = webdriver.Chrome(service=Service(program("chromedriver")), options=options)
    unittest.addModuleCleanup(browser.quit)
    return browser


def show(page, scripts=False, width=1000, scheme="light"):
    browser = chromium()
    for command, arguments in {
        "setScriptExecutionDisabled": {"value": not scripts},
        "setEmulatedMedia": {"features": [{"name": "prefers-color-scheme", "value": scheme}]},
        "setDeviceMetricsOverride": dict(
            width=width, height=900, deviceScaleFactor=1, mobile=False
        ),
    }.items():
        browser.execute_cdp_cmd(f"Emulation.{command}", arguments)
    browser.get(page.as_uri())
    return browser


def find(selector):
    return chromium().find_elements(By.CSS_SELECTOR, selector)


def texts(selector):
    return [element.text for element in find(selector)]


def open_everything():
    chromium().execute_script("document.querySelectorAll('details').forEach(d => d.open = true)")


def brightness(selector, part):
    colour = find(selector)[0].value_of_css_property(part)
    return sum(map(int, re.findall(r"\d+", colour)[:3])) / 3


class Page(ReportTest):
    def test_incidents_and_the_worst_job_come_first(self):
        show(self.site().page())
        self.assertIn("1 open incident", texts("h1")[0])
        self.assertRegex(texts(".incident summary span")[0], "shop: .*1 Oct 12:00.*failed")
        self.assertEqual(texts("h2"), ["shop", "calm"])

    def test_trouble_has_a_symbol_that_leads_to_its_reason(self):
        show(self.site().page())
        self.assertEqual(len(find("#job0 td[title]")), 20)
        self.assertEqual(texts("#job0 .calendar a"), ["~", "M", "F"])
        find("td.missing a")[0].click()
        self.assertRegex(texts("tr:target")[0], r"(?s)23 Sep 12:00.*missing.*no run showed by")

    def test_every_reason_is_the_one_that_slots_gives(self):
        site = self.site()
        show(site.page())
        open_everything()
        reasons = [row["reason"] for row in json.loads(site.noshow("slots", "shop", "--json"))]
        self.assertEqual(texts("#job0 .list td:last-child"), reasons[::-1])

    def test_plots_stand_under_their_days(self):
        show(self.site().page())
        late, head = find("td.late")[0].rect, find("#job0 .heads")[0].rect
        self.assertAlmostEqual(head["x"], late["x"] + late["width"] / 2, delta=late["width"] / 2)
        retried, bar = find("td[title*='3 retries']")[0].rect, find("rect.over")[0].rect
        self.assertAlmostEqual(bar["x"], retried["x"] + retried["width"] / 4, delta=4)
        self.assertEqual(texts("#job0 figure span"), ["2 h", "0", "3", "0"])

    def test_calendar_keeps_local_time_when_clocks_change(self):
        now = MIDNIGHT + 35 * DAY
        runs = [(now - day * DAY + (13 if day < 5 else 12) * HOUR, "ok") for day in range(1, 11)]
        job = 'schedule = "0 8 * * *"; timezone = "America/New_York";'
        show(self.site({"daily": (job, runs)}, now=now).page(now))
        self.assertEqual(texts(".calendar tbody th"), ["08:00"])
        self.assertEqual(len(find("td.ok")), 10)

    def test_agent_text_stays_text(self):
        show(self.site().page(), scripts=True)
        open_everything()
        self.assertEqual((len(find("img, [onclick]")), len(find("script"))), (0, 1))
        self.assertIn(HOSTILE, find("td.failed")[0].get_attribute("title"))
        for place in ".incident p", ".note", ".list td:last-child":
            self.assertIn(HOSTILE, texts(place)[0])

    def test_fits_a_phone(self):
        jobs = agents()
        jobs["shop"][1].append((NOW - HOUR, "failed: " + "x" * 200))
        browser = show(self.site(jobs).page(), width=390)
        open_everything()
        self.assertLessEqual(browser.execute_script("return document.body.scrollWidth"), 390)

    def test_light_and_dark(self):
        page = self.site().page()
        for scheme, sign in ("light", 1), ("dark", -1):
            show(page, scheme=scheme)
            contrast = brightness("body", "background-color") - brightness("body", "color")
            self.assertGreater(sign * contrast, 180)

    def test_without_a_script_it_says_when_it_was_made_and_warns_later(self):
        browser = show(self.site().page())
        self.assertEqual(texts("#made, #age, #old"), ["Thu 1 Oct 2026 14:00 UTC", "", ""])
        browser.execute_script("document.getAnimations()[0].currentTime = 301000")
        self.assertIn("over 5 min old", texts("#old")[0])

    def test_with_a_script_it_knows_its_age(self):
        for age, words, warns in (0, "just now|min ago", False), (3 * HOUR, "3 h ago", True):
            now = int(time.time()) - age
            show(self.site({"idle": ("", [(now, "ok")])}, now=now).page(now), scripts=True)
            self.assertRegex(texts("#age")[0], words)
            self.assertEqual(find("#old")[0].is_displayed(), warns)

    def test_stopped_ticks_are_not_good_news(self):
        show(self.site({"calm": agents()["calm"]}).page(NOW + DAY))
        self.assertIn("Nothing is being watched", texts("h1")[0])
        self.assertEqual(texts("td.unknown"), ["?", "?"])

    def test_size_is_bounded(self):
        month = [(NOW - i * MINUTE, f"ok {i}") for i in range(30 * DAY // MINUTE) if i != 500]
        page = self.site({"busy": ('schedule = "* * * * *";', month)}).page()
        self.assertLess(page.stat().st_size, 100_000)
        self.assertIn("missing: no run showed", page.read_text())

        job = 'schedule = "0 6 * * *";', [(NOW - DAY, "ok")]
        page = self.site({f"job{i}": job for i in range(1100)}).page()
        self.assertLess(page.stat().st_size, 400_000)
        self.assertIn("1100 open incidents", page.read_text())


class Metrics(ReportTest):
    def samples(self, site):
        text = site.noshow("report", "--prometheus", "-")
        check = [program("promtool"), "check", "metrics"]
        checked = subprocess.run(check, input=text, capture_output=True, text=True)
        self.assertEqual((checked.returncode, checked.stderr), (0, ""))
        rows = (line.rsplit(" ", 1) for line in text.splitlines() if line[0] != "#")
        return {name.removeprefix("noshow_"): int(value) for name, value in rows}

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
