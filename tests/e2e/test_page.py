"""The page, as Chromium and Firefox show it. Unless a test says otherwise, on a phone."""

import functools
import re
import time
import unittest

from browsers import DESKTOP, ENTER, PHONE, TAB, Chromium, Firefox
from reports import DAY, HOSTILE, HOUR, MIDNIGHT, MINUTE, NOW, ReportTest, agents, anchor

HOURLY = 'schedule = "0 * * * *"; grace = "35m";'
DAILY = 'schedule = "0 6 * * *"; grace = "35m";'
MORNINGS = [MIDNIGHT + 6 * HOUR - day * DAY for day in range(19, -1, -1)]
MISSED = MIDNIGHT - 8 * DAY + 12 * HOUR  # by shop
THUMB = 44

# The text of an element, if both its upper corners can be seen: nothing lies over them.
IN_VIEW = """
const target = document.querySelector(arguments[0]), box = target?.getBoundingClientRect();
const shows = (x) => target.contains(document.elementFromPoint(x, box.top + box.height / 4));
return box?.height && shows(box.left + 4) && shows(box.right - 4) ? target.innerText : "";
"""


@functools.cache
def started(kind):
    return unittest.enterModuleContext(kind())


def outage():
    """An hourly job that missed one slot, later 200 in a row, and then failed once."""
    runs = [(NOW - hours * HOUR, "ok") for hours in range(300) if not 20 <= hours < 220]
    runs.remove((NOW - 250 * HOUR, "ok"))
    runs[5] = NOW - 5 * HOUR, "failed: no disk"
    return {"poller": (HOURLY, runs)}


class PageTest(ReportTest):
    kind = Chromium

    def setUp(self):
        self.browser = started(self.kind)
        if self.kind is Chromium:
            self.browser.emulate()

    def show(self, page, link=None, width=PHONE):
        self.browser.open(page.as_uri() + (f"#{link}" if link else ""), width)

    def each(self, selector, expression):
        script = f"return [...document.querySelectorAll(arguments[0])].map(e => {expression})"
        return self.browser.js(script, selector)

    def texts(self, selector):
        return self.each(selector, "e.innerText")

    def boxes(self, selector):
        return self.each(selector, "e.getBoundingClientRect().toJSON()")

    def in_view(self, selector):
        return self.browser.js(IN_VIEW, selector)

    def unfold(self):
        self.each("details", "e.open = true")

    def assert_at_slot(self, job, *words):
        self.assertRegex(self.in_view("li:target"), "(?s)" + ".*".join(words))
        self.assertEqual(self.in_view(".job:has(li:target) > .title :is(h2, h3)"), job)


class Links:
    def test_a_link_outlives_a_change_of_order_and_midnight(self):
        jobs = agents()
        site = self.site(jobs)
        self.show(site.page())
        self.assertEqual(self.texts("h2"), ["shop", "calm"])
        job, slot = self.each(".job:has(.failed) :is(h2, .missing li) > a", "e.hash.slice(1)")

        jobs["shop"][1].append((MIDNIGHT + DAY + 6 * HOUR, "ok"))
        site.configure(jobs)
        site.noshow("run", now=MIDNIGHT + DAY + 8 * HOUR)
        page = site.page(MIDNIGHT + DAY + 8 * HOUR)
        self.show(page, slot)
        self.assertEqual(self.texts("h2"), ["calm", "shop"])
        self.assert_at_slot("shop", "missing", "23 Sep 12:00", "no run showed by")
        self.show(page, job)
        self.assertEqual(self.in_view(":target h2"), "shop")

    def test_a_link_into_a_long_outage_shows_that_slot(self):
        page = self.site(outage()).page()
        self.show(page)
        self.assertIn("200 in a row since Tue 22 Sep 11:00 UTC", self.texts(".streak summary"))
        self.assertEqual(len(self.texts(".streak")), 3)
        self.show(page, anchor("poller", NOW - 218 * HOUR))
        self.assert_at_slot("poller", "22 Sep 12:00", "by the deadline, Tue 22 Sep 12:35")

    def test_a_tap_near_a_symbol_finds_it_and_one_on_a_symbol_finds_no_other(self):
        page = self.site(outage()).page()
        for hours, right, words in (250, 15, "21 Sep 04:00"), (100, 0, "27 Sep 10:00"):
            self.show(page)
            self.browser.tap(f".calendar [href='#{anchor('poller', NOW - hours * HOUR)}']", right)
            self.assert_at_slot("poller", words)

    def test_a_member_is_a_row_of_its_fleet_that_a_link_opens(self):
        runs = [(slot, f"@{name}@ ok") for slot in MORNINGS for name in ("edit", "zz <b>.x")]
        page = self.site({"crew": (DAILY, runs[:-1])}).page()
        self.show(page, anchor("crew"))
        self.assertRegex(self.in_view(":target > .title"), r"crew\s+2 members, 1 in trouble")
        self.assertEqual(self.texts(".group h3"), ["zz <b>.x", "edit"])
        self.show(page, anchor("crew/zz~20~3Cb~3E~2Ex", MORNINGS[-1]))
        self.assert_at_slot("crew/zz <b>.x", "missing")

    def test_a_target_that_is_gone_is_named(self):
        page = self.site().page()
        self.show(page, anchor("calm", NOW - 90 * DAY))
        self.assertRegex(self.in_view("#gone"), r"(?s)no longer.*explain calm 2026-07-03T14:00:00Z")
        self.assertEqual(self.in_view(".job:has(#gone) h2"), "calm")
        self.show(page, anchor("calm", NOW + HOUR))
        self.assertIn("newer than this page", self.in_view("#gone"))
        self.show(page, anchor("calm", NOW)[:-3])
        self.assertIn("cut short", self.in_view("#gone"))
        self.show(page, anchor("~3Ci~3Eold", NOW))
        self.assertIn("no job named “<i>old”", self.in_view("#gone"))
        self.browser.tap("a.incident")
        self.assertEqual((self.in_view(":target h2"), self.texts("#gone")), ("shop", []))

    def test_a_link_follows_a_renamed_job(self):
        site, (settings, runs) = self.site({"shop": agents()["shop"]}), agents()["shop"]
        site.configure({"store": (settings + 'was = "shop";', runs)})
        site.noshow("run")
        self.show(site.page(), anchor("shop", MISSED))
        self.browser.js("return new Promise(done => setTimeout(done))")  # after the page's timer
        self.assert_at_slot("store", "missing", "23 Sep 12:00")

    def test_an_old_page_warns_wherever_a_link_leads(self):
        for age, words in (0, "^noshow\\s+As of"), (3 * HOUR, "This page is old"):
            now = int(time.time()) - age
            jobs = {name: ("", [(now - HOUR, "ok")]) for name in "abcde"}
            self.show(self.site(jobs, now=now).page(now), anchor("e"))
            self.assertGreater(self.browser.js("return scrollY"), 0)
            self.assertRegex(self.in_view("#bar"), words)
        self.assertEqual(set(self.each("time", "e.dataset.age")), {"3 h ago"})

    def test_the_keyboard_goes_through_a_calendar_in_order_of_time_or_past_it(self):
        page = self.site(outage()).page()

        def tab_to(selector):
            for _ in range(10):
                self.browser.press(TAB)
                if self.each(selector + ":focus", "1"):
                    return
            self.fail(f"{selector} is out of reach")

        self.show(page, anchor("poller"))
        tab_to(".skip")
        self.assertEqual(self.in_view(":focus"), "Skip the calendar")
        for hours in 250, 219, 5:
            self.browser.press(TAB)
            self.assertEqual(
                self.each(":focus", "e.hash"), ["#" + anchor("poller", NOW - hours * HOUR)]
            )
            self.assertTrue(self.in_view(":focus"))
            self.assertEqual(self.each(":focus", "getComputedStyle(e).outlineWidth"), ["3px"])
        self.browser.press(ENTER)
        self.assert_at_slot("poller", "no disk")

        self.show(page, anchor("poller"))
        tab_to(".skip")
        self.browser.press(ENTER)
        self.browser.press(TAB)
        self.assertIn("failed", self.in_view(".streak :focus"))

    def test_it_fits_a_phone_and_a_thumb(self):
        jobs = agents() | outage() | {"crew": ("", [(NOW, f"@{'m' * 60}@ failed")])}
        jobs["shop"][1].append((NOW - HOUR, "failed: " + "x" * 200))
        self.show(self.site(jobs).page())
        self.unfold()
        self.assertEqual(
            self.each("html", "[innerWidth, e.scrollWidth - e.clientWidth]"), [[390, 0]]
        )
        targets = self.boxes("summary, a.incident, li > a, .title a")
        self.assertGreaterEqual(min(box["height"] for box in targets), THUMB)


class LinksInChromium(Links, PageTest):
    pass


class LinksInFirefox(Links, PageTest):
    kind = Firefox


class Looks(PageTest):
    def test_incidents_and_the_worst_job_come_first(self):
        self.show(self.site().page())
        self.assertIn("1 open incident", self.in_view("h1"))
        self.assertRegex(self.in_view("a.incident"), "(?s)shop: .*1 Oct 12:00.*failed")
        self.assertEqual(self.texts(".calendar a"), ["M", "~", "R", "F"])
        self.assertEqual(
            self.each(".streak", "e.classList[1]"), "failed retries late missing".split()
        )

    def test_an_incident_of_an_ok_slot_shows_on_the_card_and_the_slot(self):
        for kind, symbol, last in ("retries", "R", "ok RETRY=4"), ("unusual", "U", "ok cost=$30"):
            runs = [(slot, "ok cost=$1") for slot in MORNINGS[:-1]] + [(MORNINGS[-1], last)]
            self.show(self.site({"shop": (DAILY, runs)}).page(), anchor("shop"))
            self.assertIn(kind, self.in_view(".job > .title"))
            self.assertRegex(self.in_view(".job .incident"), f"(?si){kind}.*open since")
            self.assertEqual(self.texts(".calendar a"), [symbol])

    def heights(self, plot, path):
        """The lowest and the highest point of a path, as shares of its plot."""
        ((low, high),) = self.each(
            f".{plot} .{path}", "[100 - e.getBBox().y - e.getBBox().height, 100 - e.getBBox().y]"
        )
        return round(low), round(high)

    def test_plots_show_how_near_a_limit_is(self):
        runs = []
        for day, slot in enumerate(MORNINGS):
            start = slot + 29 * MINUTE
            runs += [(start, "started"), (start + (21 + 93 * day // 19) * MINUTE, "ok cost=$2")]
        self.show(self.site({"shop": (DAILY + "max_cost = 4;", runs)}).page())
        self.assertEqual(self.heights("duration", "line"), (100 * 21 // 120, 100 * 114 // 120))
        self.assertEqual(self.heights("duration", "limit"), (100, 100))
        self.assertEqual(self.heights("delay", "good"), (100 * 29 // 40,) * 2)
        self.assertEqual(self.heights("delay", "limit"), (100 * 35 // 40,) * 2)
        self.assertEqual(self.heights("cost", "good"), (50, 50))
        self.assertRegex(self.texts(".delay figcaption")[0], r"last 29 min\s+deadline 35 min")

    def test_an_outlier_does_not_flatten_a_plot_and_stands_under_its_day(self):
        runs = [
            (slot, f"ok cost=${500 if day == 9 else 1 + day % 2}")
            for day, slot in enumerate(MORNINGS)
        ]
        self.show(self.site({"shop": (DAILY, runs)}).page(), width=DESKTOP)
        self.assertEqual(self.heights("cost", "good"), (50, 100))
        self.assertIn("up to $500.00", self.texts(".cost figcaption")[0])
        (square,), (point,) = self.boxes(".calendar a"), self.boxes(".cost .bad")
        self.assertTrue(square["left"] < point["x"] < square["right"])

    def test_the_calendar_keeps_local_time_when_clocks_change(self):
        now = MIDNIGHT + 35 * DAY
        runs = [(now - day * DAY + (13 if day < 5 else 12) * HOUR, "ok") for day in range(1, 11)]
        job = 'schedule = "0 8 * * *"; timezone = "America/New_York";'
        self.show(self.site({"daily": (job, runs)}, now=now).page(now))
        self.assertEqual(self.texts(".calendar span"), ["", "08:00"])
        self.assertEqual(len(self.texts(".calendar i")), 10)

    def test_agent_text_stays_text(self):
        jobs = agents()
        jobs["calm"][1].append((NOW - 2 * HOUR + 1, "ok, see https://evil.example/commit/1"))
        self.show(self.site(jobs).page())
        self.browser.tap(".calendar .failed")
        self.unfold()
        self.assertEqual(
            self.each("img, [onclick], script, a:not([href^='#'])", "e.tagName"), ["SCRIPT"]
        )
        self.assertIn(HOSTILE, self.each(".calendar .failed", "e.title")[0])
        for place in ".incident p", ".streak p":
            self.assertIn(HOSTILE, self.texts(place)[0])

    def test_light_and_dark(self):
        page = self.site().page()
        for scheme, sign in ("light", 1), ("dark", -1):
            self.browser.emulate(scheme=scheme)
            self.show(page)
            paper, ink = (
                sum(
                    map(
                        int, re.findall(r"\d+", self.each("body", f"getComputedStyle(e).{part}")[0])
                    )
                )
                for part in ("backgroundColor", "color")
            )
            self.assertGreater(sign * (paper - ink), 3 * 180)

    def test_without_a_script_links_work_and_it_warns_later(self):
        self.browser.emulate(scripts=False)
        page = self.site().page()
        self.show(page, anchor("shop", NOW - 90 * DAY))
        self.assertIn("no longer on the page", self.in_view("#astray"))
        self.show(page, anchor("shop", MISSED))
        self.assert_at_slot("shop", "missing")
        self.assertRegex(self.in_view("#bar"), r"^noshow\s+As of Thu 1 Oct 2026 14:00 UTC$")
        self.assertNotRegex(self.texts("body")[0], "just now|in \\d+ h")
        self.browser.js("document.getAnimations().forEach(a => a.currentTime = 301000)")
        self.assertIn("This page is old", self.in_view("#bar"))

    def test_stopped_ticks_are_not_good_news(self):
        self.show(self.site({"calm": agents()["calm"]}).page(NOW + DAY), anchor("calm"))
        self.assertIn("Nothing is being watched", self.in_view("#bar"))
        self.assertEqual(self.texts(".calendar .unknown"), ["?", "?"])
