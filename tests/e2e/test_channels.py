"""Alerts on their way from a tick to each kind of channel."""

import json
import os
import subprocess
import time
import unittest

from servers import Fixture, Scripted
from services import SECRET, STAND_INS, Alertmanager, MailServer, StandIns

CHATS = [name for name in STAND_INS if name != "pagerduty"]
PAGE = "https://watch.example/report.html"
WITH_PAGE = f'page_url = "{PAGE}";'
# Alertmanager goes by the real clock, so the story is set in the last few hours.
START = (int(time.time()) // 3600 - 4) * 3600


def iso(minute):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(START + 60 * minute))


class Watch(unittest.TestCase):
    """Hourly jobs that ran in minute 5. The next run is due in minute 60, and missing at 80."""

    def setUp(self):
        self.dir = self.enterContext(Fixture()).dir
        self.services = self.enterContext(StandIns())
        self.taken = self.services.taken

    def tearDown(self):
        self.assertEqual(self.services.faults, [])

    def configure(self, *notifiers, jobs=("shop",), top=""):
        notifiers = [self.services.notifier(n) if n in STAND_INS else n for n in notifiers]
        settings = 'schedule = "0 * * * *"; grace = "20m"; log = { url = "run.log"; };'
        listed = ",\n".join(f'{{ name = "{job}"; {settings} }}' for job in jobs)
        config = f"{top}\nnotifiers = ({', '.join(notifiers)});\njobs = ({listed});\n"
        (self.dir / "noshow.conf").write_text(config)

    def begin(self, *notifiers, **options):
        self.configure(*notifiers, **options)
        self.log(5, "done")
        self.tick(10)

    def log(self, minute, text):
        with open(self.dir / "run.log", "a", encoding="utf-8") as log:
            print(iso(minute), text, file=log)

    def noshow(self, *arguments, exits=(0,)):
        done = subprocess.run(
            [os.environ["NOSHOW"], *arguments, "-c", self.dir / "noshow.conf"],
            env={"PATH": os.environ["PATH"]},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        self.assertIn(done.returncode, exits, done.stdout)
        self.assertNotIn(SECRET, done.stdout)
        return done.stdout

    def tick(self, minute):
        return self.noshow("run", "--now", iso(minute))

    def failed_test_message(self):
        return self.noshow("check", "--notify", exits=(3,))

    def said(self, name):
        return [json.dumps(body, ensure_ascii=False) for body in self.taken[name]]


class StandInServices(Watch):
    def test_the_test_message_reaches_every_channel(self):
        self.configure(*STAND_INS)
        self.noshow("check", "--notify")
        for name in STAND_INS:
            self.assertIn("noshow", self.said(name)[0], name)

    def test_a_failure_and_its_recovery_ping_nobody(self):
        self.begin(*STAND_INS)
        self.log(65, "Status: FAILED quota 語😀 <!channel> @here <users/all> \x1b[2J")
        self.tick(66)
        self.log(125, "done")
        self.tick(126)
        for name in STAND_INS:
            with self.subTest(name):
                opened, _ = self.said(name)
                self.assertIn("quota 語😀", opened)
                self.assertNotIn("\\u001b", opened)
                if name not in ("ntfy", "pushover", "gotify", "webhook"):
                    self.assertNotRegex(opened, "<!channel>|@here|<users/all>")
        events = [(body["event_action"], body["dedup_key"]) for body in self.taken["pagerduty"]]
        self.assertEqual(events, [("trigger", events[0][1]), ("resolve", events[0][1])])

    def test_one_alert_or_many_link_the_page(self):
        for jobs in (["shop"], [f"job-{number}" for number in range(3)]):
            self.begin(*STAND_INS, jobs=jobs, top=WITH_PAGE)
            self.tick(81)
            for name in STAND_INS:
                self.assertIn(PAGE, self.said(name)[-1], name)
            for state in self.dir.glob("noshow.db*"):
                state.unlink()

    def test_a_thousand_jobs_make_one_message_a_channel(self):
        self.begin(*CHATS, jobs=[f"job-{number}" for number in range(1000)])
        self.tick(81)
        for name in CHATS:
            with self.subTest(name):
                (message,) = self.said(name)
                self.assertRegex(message, "1,?000")
        self.assertEqual(len(self.taken["webhook"][0]["alerts"]), 1000)

    def test_pagerduty_gets_a_thousand_alerts_over_several_ticks(self):
        self.begin("pagerduty", jobs=[f"job-{number}" for number in range(1000)])
        events = self.taken["pagerduty"]
        for minute, quota in ((81, 400), (82, 800), (83, 1200)):
            self.services.interfere = lambda *_: len(events) >= quota and (429,)
            self.tick(minute)
        self.assertEqual(len(events), 1000)
        self.assertEqual(len({event["dedup_key"] for event in events}), 1000)

    def test_an_alert_that_pagerduty_rejects_blocks_no_other(self):
        self.begin("pagerduty", jobs=["a", "b", "c"])
        self.services.interfere = lambda _, body: body["payload"].get("component") == "b" and (400,)
        self.tick(81)
        jobs = [event["payload"].get("component") for event in self.taken["pagerduty"]]
        self.assertEqual(jobs[:2], ["a", "c"])

    def test_a_rejected_message_arrives_as_a_minimal_one(self):
        self.begin(*STAND_INS)
        self.services.interfere = lambda _, body: "poison" in json.dumps(body) and (400, "no")
        self.log(65, "Status: FAILED poison")
        self.tick(66)
        self.tick(67)
        for name in STAND_INS:
            with self.subTest(name):
                (message,) = self.said(name)
                self.assertRegex(message, "shop.*failed")
                self.assertIn("noshow status", message)

    def test_each_service_is_left_alone_for_as_long_as_it_asks(self):
        waits = {
            "slack": (429, "", {"Retry-After": "170"}),
            "discord": (429, '{"retry_after": 169.5}', {"Retry-After": "169500"}),
            "telegram": (429, '{"ok": false, "parameters": {"retry_after": 170}}'),
            "matrix": (429, '{"errcode": "M_LIMIT_EXCEEDED", "retry_after_ms": 170000}'),
        }
        self.begin(*waits)
        self.services.interfere = lambda name, _: waits[name]
        self.tick(81)
        self.services.interfere = lambda *_: None
        self.tick(83)
        self.assertEqual(len(self.services.seen), len(waits))
        self.tick(84)
        self.assertEqual([len(self.taken[name]) for name in waits], [1] * len(waits))

    def test_a_redirect_is_not_followed(self):
        elsewhere = self.enterContext(Scripted(lambda request: request.reply(200)))
        self.services.interfere = lambda *_: (307, "", {"Location": elsewhere.url})
        self.configure("gotify")
        self.assertIn("redirect", self.failed_test_message())
        self.assertEqual(elsewhere.seen, [])

    def test_a_reply_that_quotes_the_secret_is_shown_without_it(self):
        self.services.interfere = lambda *_: (404, f"no {SECRET} here")
        self.configure(*STAND_INS)
        output = self.failed_test_message()
        self.assertEqual(output.count("HTTP 404: no [redacted] here"), len(STAND_INS), output)

    def test_a_command_runs_beside_the_requests(self):
        """Neither can end before the other has begun."""
        os.mkfifo(self.dir / "fifo")
        heard = []
        command = f'["sh", "-c", "cat >$0", "{self.dir}/fifo"]'
        self.begin(f'{{ name = "own"; type = "command"; command = {command}; }}', "slack")
        self.services.interfere = lambda *_: heard.append((self.dir / "fifo").read_text())
        self.tick(81)
        self.assertRegex(heard[0], r"^\[noshow\] shop.*missing")
        self.assertEqual(len(self.taken["slack"]), 1)


class RealServices(Watch):
    def mail_to(self, server, settings=""):
        return (
            f'{{ name = "mail"; type = "email"; url = "{server.url}"; from = "watch@example.com";'
            f' to = ["a@example.com", "b@example.com"]; {settings} }}'
        )

    def secure_mail_to(self, server, password=SECRET):
        login = f'user = "watch"; password = "{password}";'
        return self.mail_to(server, f'tls = "required"; ca_file = "{server.ca_file}"; {login}')

    def test_alertmanager_fires_and_resolves(self):
        server = self.enterContext(Alertmanager())
        self.begin(f'{{ name = "am"; type = "alertmanager"; url = "{server.url}"; }}')
        self.tick(81)
        (firing,) = server.next_notice()
        self.assertEqual(firing["status"], "firing")
        labels = {"alertname": "noshow", "job": "shop", "kind": "missing", "severity": "critical"}
        self.assertLessEqual(labels.items(), firing["labels"].items())
        self.assertRegex(firing["annotations"]["summary"], "shop.*missing")

        self.tick(82)
        self.log(125, "done")
        self.tick(126)
        (resolved,) = server.next_notice()
        self.assertEqual(resolved["status"], "resolved")
        self.assertEqual(resolved["fingerprint"], firing["fingerprint"])

    def test_alertmanager_passes_on_the_test_message(self):
        server = self.enterContext(Alertmanager())
        self.configure(f'{{ type = "alertmanager"; url = "{server.url}"; }}')
        self.noshow("check", "--notify")
        (alert,) = server.next_notice()
        self.assertEqual((alert["status"], alert["labels"]["severity"]), ("firing", "info"))

    def test_mail_over_starttls_opens_and_resolves(self):
        server = self.enterContext(MailServer())
        self.begin(self.secure_mail_to(server))
        self.log(65, "Status: FAILED naïve 語\rBcc: thief@example.com")
        self.tick(66)
        self.log(125, "done")
        self.tick(126)
        opened, resolved = server.mails
        self.assertTrue(opened.encrypted)
        self.assertEqual(opened.envelope.rcpt_tos, ["a@example.com", "b@example.com"])
        self.assertEqual(opened["From"], "noshow <watch@example.com>")
        self.assertEqual(opened["To"], "a@example.com, b@example.com")
        self.assertEqual(opened["Date"].datetime.timestamp(), START + 66 * 60)
        self.assertRegex(opened["Subject"], r"^\[noshow\] shop.*failed")
        self.assertIn("naïve 語", opened.get_content())
        self.assertIsNone(opened["Bcc"])
        self.assertNotRegex(opened.envelope.content, rb"[^\r]\n|[^\r\n]{999}|[\x80-\xff]")
        self.assertIn("shop", resolved["Subject"])
        self.assertNotEqual(opened["Message-ID"], resolved["Message-ID"])

    def test_mail_waits_out_greylisting_and_gets_past_a_filter(self):
        server = self.enterContext(MailServer(tls=False))
        server.refusals = ["451 try later", "554 looks like spam"]
        self.begin(self.mail_to(server))
        self.tick(81)
        self.assertEqual(server.mails, [])
        self.tick(82)
        self.assertIn("noshow status", server.mails[0].get_content())

    def test_a_refused_recipient_costs_the_others_no_mail(self):
        server = self.enterContext(MailServer(tls=False))
        server.unknown_users = ["a@example.com"]
        self.begin(self.mail_to(server))
        self.tick(81)
        self.tick(82)
        (mail,) = server.mails
        self.assertEqual(mail.envelope.rcpt_tos, ["b@example.com"])
        self.assertIn("noshow explain shop", mail.get_content())
        self.assertIn("refused another recipient", mail.get_content())
        self.assertIn("only some recipients", self.failed_test_message())

        server.unknown_users.append("b@example.com")
        self.assertIn("did not take the test message: SMTP 550", self.failed_test_message())

    def test_mail_is_not_sent_in_the_clear_when_tls_is_required(self):
        server = self.enterContext(MailServer(tls=False))
        self.configure(self.secure_mail_to(server))
        self.assertIn("STARTTLS", self.failed_test_message())
        self.assertEqual(server.mails, [])

    def test_a_wrong_mail_password_is_named(self):
        server = self.enterContext(MailServer())
        self.configure(self.secure_mail_to(server, password="not-the-password"))
        self.assertIn("login refused", self.failed_test_message())
