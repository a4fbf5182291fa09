"""noshow init, from a repository or files to a config that noshow then runs."""

import json
import os
import random
import re
import subprocess
import unittest

from probing import DAY, HOUR, START, iso
from servers import Fixture, Nginx, Repository, write_file

DAYS = 20
NOW = START + DAYS * DAY
SECRET = "s3cr3t-0f-the-0wner"


def slots(*hours, minute=0):
    return [START + d * DAY + h * HOUR + minute * 60 for d in range(DAYS) for h in hours]


def runs(times, subject="Run {n}", author="agent", delay=(120, 900)):
    dice = random.Random(subject)
    return [
        {"when": when + dice.randint(*delay), "subject": subject.format(n=n), "author": author}
        for n, when in enumerate(times)
    ]


def chores(author="ada"):
    dice = random.Random(1)
    words = "Fix Add Tidy Drop Explain".split()
    return [
        {
            "when": dice.randrange(START, NOW),
            "subject": f"{dice.choice(words)} it",
            "author": author,
        }
        for _ in range(30)
    ]


class Init(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        self.dir = self.enterContext(Fixture()).dir
        self.conf = self.dir / "noshow.conf"

    def noshow(self, *arguments, status=0):
        done = subprocess.run(
            [os.environ["NOSHOW"], *map(str, arguments), "--now", iso(NOW)],
            cwd=self.dir,
            env={"PATH": os.environ["PATH"], "NOSHOW_CONFIG": str(self.conf)},
            capture_output=True,
            encoding="utf-8",
        )
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done

    def repository(self, rows, files=None, repository=None):
        repository = repository or Repository(self.dir / "shop.git")
        rows = sorted(rows, key=lambda row: row["when"])
        rows[-1]["files"] = files
        repository.commits(rows)
        return repository.url or repository.path

    def init(self, *arguments):
        """Writes the config, and returns its settings with the comments taken out."""
        self.preview = self.noshow("init", *arguments, "--output", self.conf).stdout
        self.text = self.conf.read_text()
        return " ".join(re.sub(r"(?m)^\s*#.*$", "", self.text).split())

    def missed(self):
        self.noshow("run")
        rows = json.loads(self.noshow("missed", "--json").stdout)
        return [(row["job"], row["slot"], row["state"]) for row in rows]

    def test_a_cron_wrapper_with_a_log_a_state_file_and_a_safety_net(self):
        due = slots(11, 15, 19, 23, minute=8)  # 07:08 and so on in New York
        lost = due.pop(50)
        rows = runs(due, "Wake {n}: tend the shop", "ada") + chores()
        rows += runs([lost, due[9]], "safety net: leftovers", "ada", (1000, 1100))
        log = "".join(f"- {iso(when - 4 * HOUR)[:16].replace('T', ' ')} done\n" for when in due)
        files = {
            "crontab": "8 7,11,15,19 * * * /opt/shop/wake.sh\n",
            "wake.sh": '[ -f "$HOME/shop/STOP" ] && exit\n',
            "state/run-log.md": log,
            "state/state.json": json.dumps({"status": "done", "heartbeat": iso(due[-1] + 100)}),
            "old/state.json": json.dumps({"status": "done", "heartbeat": iso(due[3])}),
            "journal.md": f"- {iso(START + 5 * HOUR)} began\n",
        }
        rows = [row for row in rows if row["when"] < due[-1] or row["subject"].startswith("Wake")]
        settings = self.init(self.repository(rows, files))
        for expected in (
            'name = "shop"; schedule = "8 7,11,15,19 * * *"; timezone = "America/New_York";',
            r'subject = "^Wake \\d+:";',
            'ignore = "safety net"; stop_file = "STOP";',
            'log = { path = "state/run-log.md"; };',
            'state = { path = "state/state.json"; };',
        ):
            self.assertIn(expected, settings)
        self.assertIn("From crontab", self.text)
        self.assertIn("missing", self.preview)
        self.assertEqual(sorted(os.listdir(self.dir)), ["noshow.conf", "shop.git"])
        self.assertEqual(self.missed(), [("shop", iso(lost), "missing")])

    def test_each_workflow_is_a_job(self):
        scans, reports = slots(0, 6, 12, 18, minute=17), slots(9)
        lost = reports.pop(12)
        rows = runs(scans, "Scan {n}", "bot", (600, 5000)) + runs(reports, "Report {n}", "bot")
        workflow = "name: {}\non:\n  schedule:\n    - cron: '{}'\n".format
        files = {
            ".github/workflows/scan.yml": workflow("Price scan", "17 */6 * * *"),
            ".github/workflows/report.yml": workflow("Morning report", "0 9 * * *")
            + "jobs:\n  run:\n    steps:\n      - run: if [ -f STOP ]; then exit 0; fi\n",
            ".github/workflows/stale.yml": workflow("Close stale issues", "30 1 * * 1"),
        }
        settings = self.init(self.repository(rows + chores(), files))
        self.assertEqual(
            re.findall(r'name = "(.*?)"; schedule = "(.*?)"', settings),
            [("price-scan", "17 */6 * * *"), ("morning-report", "0 9 * * *")],
        )
        self.assertEqual(self.missed(), [("morning-report", iso(lost), "missing")])
        self.assertNotIn("stop_file", settings[: settings.index("morning-report")])
        self.assertIn('stop_file = "STOP"', settings)

    def test_a_declared_schedule_that_is_not_kept_gives_way_to_max_silence(self):
        times = sorted(random.Random(2).sample(range(START, NOW, 300), DAYS * 60))
        files = {".github/workflows/poll.yml": "on:\n  schedule:\n    - cron: '*/5 * * * *'\n"}
        settings = self.init(self.repository(runs(times, "Poll", delay=(0, 290)), files))
        self.assertIn("max_silence", settings)
        self.assertNotIn("schedule", settings)

    def test_a_log_that_skips_runs_is_optional(self):
        due = slots(6)
        log = "".join(f"{iso(when + 60)} done\n" for n, when in enumerate(due) if n % 4 != 1)
        settings = self.init(self.repository(runs(due), {"logs/cron.log": log}))
        self.assertIn('log = { path = "logs/cron.log"; optional = true; };', settings)
        self.assertEqual(self.missed(), [])

    def test_commits_are_optional_if_a_log_shows_runs_without_one(self):
        due = slots(6, 14, 22)
        log = write_file(self.dir / "run.log", "".join(f"{iso(when)} done\n" for when in due))
        changes = sorted(random.Random(3).sample(due, len(due) // 3))
        settings = self.init(self.repository(runs(changes)), log)
        self.assertIn('schedule = "0 6,14,22 * * *";', settings)
        self.assertIn(f'optional = true; }}; log = {{ url = "{log}"; }};', settings)
        self.assertEqual(self.missed(), [])

    def test_a_folder_for_each_run(self):
        due = slots(6)
        state = {"status": "done"}
        files = {
            f"runs/{iso(when)[:10]}/state.json": json.dumps({**state, "heartbeat": iso(when + 60)})
            for when in due
        }
        settings = self.init(self.repository(runs(due), files))
        self.assertIn('state = { path = "runs/*/state.json"; };', settings)

    def test_files_alone_and_a_config_on_standard_output(self):
        due = slots(5, 16, minute=30)
        lost = due.pop(21)
        log = "".join(f"{iso(when)} started\n{iso(when + 4000)} done\n" for when in due)
        write_file(self.dir / "miner/run.log", log)
        write_file(
            self.dir / "miner/now", json.dumps({"status": "done", "at": iso(due[-1] + 4000)})
        )
        done = self.noshow("init", "miner/run.log", "miner/now")
        self.assertIn('schedule = "30 5,16 * * *";', done.stdout)
        self.assertRegex(done.stdout, f'state = {{\\s*url = "{self.dir}/miner/now";')
        self.assertIn("missing", done.stderr)
        self.conf.write_text(done.stdout)
        self.assertEqual(self.missed(), [("miner", iso(lost), "missing")])

    def test_set_outweighs_the_guesses(self):
        source = self.repository(runs(slots(6, 18), "Scan {n}") + runs(slots(13), "Report {n}"))
        wishes = ["name=mine", "schedule=0 15 * * *", "timezone=Europe/Berlin", "max_commits=7"]
        wishes += ["git.failed=oops", "stop_file=HALT"]
        settings = self.init(source, *(f"--set={wish}" for wish in wishes))
        self.assertEqual(re.findall(r'name = "(.*?)"', settings), ["mine"])
        for expected in ('"^Report', "max_commits = 7;", 'failed = "oops";', 'stop_file = "HALT";'):
            self.assertIn(expected, settings)
        self.assertEqual(self.missed(), [])

    def test_the_agents_text_stays_text(self):
        token = "ghp_" + "a1B2" * 9
        subject = 'a"; }}; \\ /* (x|\u202e\x1b[2J {n} @include "/etc/passwd"'
        rows = runs(slots(6), subject, 'o"dd\\') + runs(slots(15), f"Push with {token}", 'o"dd\\')
        files = {'.github/workflows/\x1b\n".yml': "name: \x1b[31m*/\non:\n  - cron: 0 6 * * *\n"}
        files = {json.dumps(path).replace("\\u001b", "\\033"): text for path, text in files.items()}
        self.init(self.repository(rows, files))
        for unwanted in ("\x1b", "\u202e", "ghp_a"):
            self.assertNotIn(unwanted, self.text + self.preview)
        self.assertEqual(self.missed(), [])
        rows = json.loads(self.noshow("slots", "--state", "ok", "--json").stdout)
        self.assertEqual(len(rows), 2 * DAYS)

    def test_secrets_are_used_and_never_written(self):
        nginx = self.enterContext(Nginx(login=("me", SECRET)))
        url = self.repository(runs(slots(6)), repository=nginx.repository())
        trust = f"--set=ca_file={nginx.ca_file}"
        with_login = url.replace("://", f"://me:{SECRET}@")
        for arguments, setting, file, content in (
            ([with_login], "url_file", "git-url", with_login),
            (
                [url, "--set=user=me", f"--set=password={SECRET}"],
                "password_file",
                "git-password",
                SECRET,
            ),
        ):
            with self.subTest(setting):
                self.conf.unlink(missing_ok=True)
                settings = self.init(*arguments, trust)
                self.assertIn(f'{setting} = "secrets/{file}"', settings)
                self.assertIn('schedule = "0 6 * * *"', settings)
                self.assertNotIn(SECRET, self.text + self.preview)
                write_file(self.dir / "secrets" / file, content)
                self.assertEqual(self.missed(), [])

    def test_credentials_stay_with_the_first_host(self):
        first, other = (self.enterContext(Nginx(tls=False)) for _ in range(2))
        url = self.repository(runs(slots(6)), repository=first.repository())
        state = other.write("state.json", json.dumps({"heartbeat": iso(slots(6)[-1] + 100)}))
        write_file(self.dir / "token", SECRET)
        settings = self.init(url, state, "--set=token_file=token")
        self.assertIn(f'token_file = "{self.dir}/token"', settings)
        self.assertIn(f'state = {{ url = "{state}"; }};', settings)

    def test_too_little_history_is_said(self):
        self.init(self.repository(runs(slots(6)[-2:])))
        self.assertIn("Too few runs", self.text)

    def test_mistakes(self):
        source = self.repository(runs(slots(6)))
        write_file(self.dir / "notes.md", "Nothing here has a time.\n")
        write_file(self.dir / "mine.conf", "precious")
        for arguments, status, cause in (
            ([], 2, "SOURCE"),
            ([source, "--output", "mine.conf"], 2, "mine.conf"),
            ([source, "--set", "grase=1h"], 2, 'did you mean "grace"'),
            ([source, "--set", "grace=soon"], 2, "not a duration"),
            ([source, "--set", "schedule=61 * * * *"], 2, "from 0 to 59"),
            ([source, "--set", "failed=x"], 2, "log.failed"),
            ([source, source], 2, "one repository"),
            (["git@example.com:me/shop.git"], 2, "https"),
            (["absent.log"], 2, "absent.log"),
            (["notes.md"], 2, "notes.md"),
        ):
            with self.subTest(arguments):
                done = self.noshow("init", *arguments, status=status)
                self.assertIn(cause, done.stderr)
                self.assertEqual(done.stdout, "")
        self.assertEqual((self.dir / "mine.conf").read_text(), "precious")
