"""noshow init, from a repository or files to a config that noshow then runs."""

import json
import os
import random
import re
import subprocess
import unittest

from forges import GitHub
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
        rows[-1]["files"] = files or rows[-1].get("files")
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
            r'subject = "(?i)^wake\\b"; stop_file = "STOP";',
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
        self.assertIn("stale.yml declares close-stale-issues, but nothing shows", self.preview)
        learned = [row for row in self.missed() if row[1] > iso(START + 2 * DAY)]
        self.assertEqual(learned, [("morning-report", iso(lost), "missing")])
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
        self.assertRegex(done.stdout, f'state = {{[^=]*url = "{self.dir}/miner/now";')
        self.assertIn("missing", done.stderr)
        self.conf.write_text(done.stdout)
        self.assertEqual(self.missed(), [("miner", iso(lost), "missing")])

    def test_a_folder_needs_no_star_and_names_make_a_fleet(self):
        for number, skill in enumerate(("draft", "translate", "link-audit")):
            for when in slots(1, minute=15 * number)[: -2 if skill == "translate" else None]:
                stamp = re.sub("[-:Z]", "", iso(when)).replace("T", "-")
                state = {"status": "done", "started_at": iso(when), "heartbeat": iso(when + 200)}
                write_file(self.dir / f"crew/{stamp}-{skill}/state.json", json.dumps(state))
        settings = self.init("crew")
        self.assertIn(f'url = "{self.dir}/crew/*/state.json"; each = ', settings)
        self.assertIn("crew/link-audit", self.preview)
        self.assertEqual({job for job, _, _ in self.missed()}, {"crew/translate"})

    def test_a_log_that_jobs_share_is_a_fleet(self):
        times = sorted([(t, "north") for t in slots(6)] + [(t, "south") for t in slots(18)[:-2]])
        log = "".join(f"{iso(when)} [INFO] [{site}] done\n" for when, site in times)
        self.init(write_file(self.dir / "sites.log", log))
        self.assertEqual({job for job, _, _ in self.missed()}, {"sites/south"})

    def test_a_fleet_in_the_repository(self):
        rows = runs(slots(6))
        for row in rows:
            state = json.dumps({"status": "done", "heartbeat": iso(row["when"])})
            skills = ["draft", "audit"][: 1 if row in rows[-3:] else 2]
            row["files"] = {f"runs/{iso(row['when'])[:10]}-{s}/state.json": state for s in skills}
        self.init(self.repository(rows))
        self.assertEqual({job.split("/")[-1] for job, _, _ in self.missed()}, {"audit"})

    def test_a_job_list_is_a_job_for_each_record(self):
        def record(name, schedule, last, **more):
            state = {"lastRunAtMs": last * 1000, "lastRunStatus": "ok"} if last else {}
            return {"name": name, "schedule": schedule, "state": state, **more}

        daily = {"kind": "cron", "expr": "0 9 * * *", "tz": "Asia/Tokyo"}
        jobs = [
            record("Digest", daily, NOW - 3 * DAY + 20),
            record("Poll", {"kind": "every", "everyMs": HOUR * 1000}, NOW - 600),
            record("New", daily, None),
            record("Local", "30 7 * * *", NOW - DAY + 11 * HOUR + 1900),
            record("Off", daily, START, enabled=False),
        ]
        settings = self.init(write_file(self.dir / "jobs.json", json.dumps({"jobs": jobs})))
        self.assertEqual(
            re.findall(r'name = "(.*?)"', settings), ["digest", "poll", "new", "local"]
        )
        self.assertIn('"digest"; schedule = "0 9 * * *"; timezone = "Asia/Tokyo";', settings)
        self.assertIn('"local"; schedule = "30 7 * * *"; timezone = "America/New_York";', settings)
        self.assertIn('"poll"; max_silence = "3h";', settings)
        self.assertEqual({job for job, _, _ in self.missed()}, {"digest"})

    def test_paths_mark_a_job_whose_words_and_name_vary(self):
        dice, rows = random.Random(4), []
        for day, when in enumerate(slots(6)):
            words = " ".join(dice.sample("fresh notes tidy numbers more work".split(), 3))
            author = "helper" if day == 17 else "agent"
            files = {f"posts/{iso(when)[:10]}.md": words}
            rows.append({"when": when + 300, "subject": words, "author": author, "files": files})
        lost = rows.pop(9)["when"] - 300
        self.assertIn('paths = "posts/*.md";', self.init(self.repository(rows + chores())))
        self.assertEqual(self.missed(), [("shop", iso(lost), "missing")])

    def test_work_on_other_branches_and_the_same_over_http(self):
        repository = self.enterContext(Nginx(tls=False)).repository()
        repository.commit(
            START - DAY, "Begin", {"README.md": "- Audit: `0 8 * * *`\n"}, author="ada"
        )
        for number, when in enumerate(slots(6)):
            repository.commit(when + 200, f"Audit of day {number}", branch=f"claude/try-{number}")
        local = self.noshow("init", repository.path)
        settings = self.init(repository.url)
        self.assertEqual(self.text, local.stdout.replace(str(repository.path), repository.url))
        self.assertIn('schedule = "0 8 * * *"; timezone = "Europe/Berlin";', settings)
        self.assertIn('branch = ["main", "claude/*"];', settings)
        self.assertIn("If it died, you would hear 1 h after its next slot.", self.preview)
        self.assertEqual(self.missed(), [])

    def commits_only_on_change(self):
        script = "- cron: 0 6 * * *\n- run: git diff --quiet || git commit -m 'Update rates'\n"
        changes = [when for day, when in enumerate(slots(6)) if day % 5 not in (1, 2)]
        return self.repository(runs(changes, "Update rates"), {".github/workflows/r.yml": script})

    def test_a_job_that_commits_only_on_change_is_slow_to_miss(self):
        self.assertIn('max_silence = "7d";', self.init(self.commits_only_on_change()))
        self.assertRegex(self.preview, r'7 d.* last sign.\s+That is over a day.* file = "r.yml"')

    def test_the_forge_shows_its_other_runs(self):
        forge = self.enterContext(GitHub())
        for when in slots(6):
            forge.put(when + 60, minutes=15)
        forge.now = NOW
        source = self.commits_only_on_change()
        settings = self.init(source, f"--set=workflow.url={forge.repository}")
        self.assertIn('schedule = "0 6 * * *";', settings)
        self.assertIn('optional = true; }; workflow = { file = "r.yml";', settings)
        self.assertEqual(self.missed(), [])

    def test_transcripts_named_in_local_time_add_no_slots(self):
        source = self.repository(runs(slots(6)))
        alone = self.noshow("init", source).stdout
        events = [
            {"type": "system", "subtype": "init", "session_id": "s"},
            {"type": "result", "subtype": "success", "is_error": False, "num_turns": 3},
        ]
        for when in slots(6):
            name = iso(when + 9 * HOUR)[:16].replace(":", "")
            text = "".join(json.dumps({**e, "session_id": name}) + "\n" for e in events)
            write_file(self.dir / f"out/{name}.jsonl", text)
        settings = self.init(source, "out")
        self.assertEqual(re.findall("schedule = .*", self.text), re.findall("schedule = .*", alone))
        self.assertIn('out/*.jsonl"; timezone = "Asia/Tokyo";', settings)
        self.assertEqual(self.missed(), [])

    def test_times_from_the_future_mean_another_zone(self):
        times = [iso(when + 9 * HOUR)[:19] for when in slots(23, minute=30)]
        log = write_file(self.dir / "run.log", "".join(f"{time} done\n" for time in times))
        self.assertIn('timezone = "Asia/Tokyo";', self.init(log))
        self.assertEqual(self.missed(), [])

    def test_add_leaves_the_text_alone(self):
        log = write_file(self.dir / "old.log", f"{iso(NOW - HOUR)} done\n")
        head = '# Mine )\ndefaults = { timezone = "Asia/Tokyo"; };\n'
        head += f'jobs = (\n  {{ name = "shop"; max_silence = "1d"; log = {{ url = "{log}"; }}; }}'
        write_file(self.conf, head + " # the first\n);\n").chmod(0o640)
        source = self.repository(runs(slots(6)))
        self.assertIn("Added 1 job", self.noshow("init", "--add", source).stdout)
        text = self.conf.read_text()
        self.assertTrue(text.startswith(head + ", # the first\n"), text)
        self.assertIn('name = "shop-2";', text)
        self.assertEqual(self.conf.stat().st_mode & 0o777, 0o640)
        self.assertEqual(self.missed(), [])
        self.assertIn("watched already", self.noshow("init", "--add", source).stdout)
        self.noshow("init", "--add", source, "--set", "database=x.db", status=2)
        self.assertEqual(self.conf.read_text(), text)

    def test_one_workflow_with_several_jobs(self):
        crons = "".join(f"- cron: 0 {hour} * * *\n" for hour in (6, 13, 20))
        steps = "- run: git commit -m 'News brief'\n- run: git commit -m 'Market watch'\n"
        rows = runs(slots(6, 20), "News brief") + runs(slots(13), "Market watch")
        settings = self.init(self.repository(rows, {".github/workflows/all.yml": crons + steps}))
        self.assertRegex(settings, r'"news-brief"; schedule = \[("0 (6|20) \* \* \*"(, )?){2}]')
        self.assertIn('"market-watch"; schedule = "0 13 * * *";', settings)

    def test_a_commit_that_records_a_failure_is_no_good_run(self):
        rows = runs(slots(6), "Research for day {n}")
        rows[15]["subject"] = "Research for day 15 (ABORTED: no key)"
        self.init(self.repository(rows))
        self.assertEqual(self.missed(), [("shop", iso(slots(6)[15]), "failed")])

    def test_set_outweighs_the_guesses(self):
        source = self.repository(runs(slots(6, 18), "Scan {n}") + runs(slots(13), "Report {n}"))
        wishes = ["name=mine", "schedule=0 15 * * *", "timezone=Europe/Berlin", "max_commits=7"]
        wishes += ["git.failed=oops", "stop_file=HALT"]
        settings = self.init(source, *(f"--set={wish}" for wish in wishes))
        self.assertEqual(re.findall(r'name = "(.*?)"', settings), ["mine"])
        for expected in ("^report", "max_commits = 7;", 'failed = "oops";', 'stop_file = "HALT";'):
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

    def test_a_repository_with_no_commit_yet(self):
        self.init(Repository(self.dir / "new.git").path)
        self.assertIn("If it died, you would not hear.", self.preview)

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
            (["absent.log"], 2, "absent.log"),
            (["notes.md"], 2, "notes.md"),
        ):
            with self.subTest(arguments):
                done = self.noshow("init", *arguments, status=status)
                self.assertIn(cause, done.stderr)
                self.assertEqual(done.stdout, "")
        self.assertEqual((self.dir / "mine.conf").read_text(), "precious")
