"""Each config in etc/examples, and each snippet in docs/agents.md, against healthy and faulty
evidence of the shape that it describes."""

import fcntl
import json
import re
import subprocess
import time
from pathlib import Path

from probing import DAY, Probing, at, iso
from servers import GIT_ENV, Nginx, Scripted, Sshd, write_file

ROOT = Path(__file__).resolve().parents[2]


class Example(Probing):
    def setUp(self):
        super().setUp()
        self.nginx = self.enterContext(Nginx())
        self.slack = self.enterContext(Scripted(lambda request: request.reply(200, "ok")))
        self.repository = self.nginx.repository()

    def use(self, name, urls=()):
        """Takes the example as it stands, but for where its URLs lead."""
        text = (ROOT / "etc/examples" / name).read_text()
        text = re.sub(r'https://[^"]*\.git(?=")', self.repository.url, text)
        for real, local in dict(urls).items():
            text = text.replace(real, local)
        self.assertNotRegex(text, r"://(?![\w.-]*@?127\.0\.0\.1:)")
        write_file(self.dir / "noshow.conf", f'{text}ca_file = "{self.nginx.ca_file}";\n')
        write_file(self.dir / "secrets/slack-url", f"{self.slack.url}/hook\n")
        for token in ("git-token", "log-token"):
            write_file(self.dir / "secrets" / token, "not-a-real-token\n")
        self.succeed("check")

    def alerts(self, now):
        self.slack.seen.clear()
        self.tick(now)
        return "\n".join(str(json.loads(request["body"])) for request in self.slack.seen)

    def assert_quiet(self, now, job, state="ok"):
        self.assertEqual(self.alerts(now), "")
        self.assertEqual(self.states(job)[-1], state)

    def assert_alerts(self, now, job, state, words):
        self.assertRegex(self.alerts(now), f"{job}: .*{words}")
        self.assertEqual(self.states(job)[-1], state)


class Starter(Example):
    def test_a_run_and_then_none(self):
        self.use("noshow.conf")
        self.repository.commit(at(6, 5), files={"run.log": f"{iso(at(6, 5))} done\n"})
        self.assert_quiet(at(7), "agent")
        self.assert_alerts(at(13, 5), "agent", "missing", "missing")


class CronWrapper(Example):
    """The slots are at 11:08, 15:08, 19:08 and 23:08 UTC."""

    def setUp(self):
        super().setUp()
        self.use("cron-wrapper.conf")
        self.log = ""
        self.note(at(11, 8), "started")
        self.repository.commit(at(11, 30), "Update the prices", author="Shop Agent")
        self.note(at(11, 31), "finished exit=0")
        self.assert_quiet(at(13), "shop")

    def note(self, when, text):
        self.log += f"{iso(when)} {text}\n"
        self.repository.commit(when, f"wrapper: {text}", {"run.log": self.log}, author="Shop Agent")

    def test_a_person_commits_while_cron_is_dead(self):
        self.repository.commit(at(15, 20), "Fix a typo", author="Owner")
        self.assert_alerts(at(16, 10), "shop", "missing", "missing")

    def test_the_timeout_kills_the_agent(self):
        self.note(at(15, 8), "started")
        self.note(at(15, 58), "finished exit=124")
        self.assert_alerts(at(16), "shop", "failed", "exit=124")

    def test_only_the_safety_net_commits(self):
        self.note(at(15, 8), "started")
        self.repository.commit(at(15, 9), "wrapper: safety net", author="Shop Agent")
        self.note(at(15, 9), "finished exit=0")
        self.assert_alerts(at(16, 15), "shop", "partial", "git")

    def test_a_hung_run_holds_the_lock(self):
        self.note(at(15, 8), "started")
        self.assert_quiet(at(16), "shop", "running")
        self.assert_alerts(at(16, 5), "shop", "stuck", "stuck")
        self.note(at(19, 8), "skipped: previous run still going")
        self.assert_alerts(at(20, 10), "shop", "missing", "lock")

    def test_the_owner_stops_it(self):
        self.repository.commit(at(14), "Stop for now", {"STOP": ""}, author="Owner")
        self.assert_alerts(at(16, 10), "shop", "stopped", "stopped")


class ClaudeRoutine(Example):
    """The slots are at 13:00 UTC on weekdays, and day 0 is a Thursday."""

    def setUp(self):
        super().setUp()
        self.use("claude-routine.conf")
        self.log = "# Run log\n"
        self.push(at(13, 20), "done")
        self.assert_quiet(at(15), "briefing")

    def push(self, when, status, branch="main"):
        self.log += f"\n## {iso(when)}\nStatus: {status}\n" if status else ""
        parent = "from refs/heads/main^0\n" if self.repository.git("branch") else ""
        self.repository.git(
            "fast-import",
            "--quiet",
            stdin=f"commit refs/heads/{branch}\n"
            f"committer Claude <noreply@anthropic.com> {when} +0000\n"
            f"data <<END\nAdd the briefing\nEND\n{parent}"
            f"M 644 inline run-log.md\ndata <<END\n{self.log}END\n".encode(),
        )

    def test_a_forgotten_entry_and_a_weekend_are_fine(self):
        self.push(at(13, 40) + DAY, status=None)
        self.assert_quiet(at(20) + 3 * DAY, "briefing")
        self.assertEqual(self.states("briefing"), ["ok", "ok"])

    def test_it_reports_a_failure(self):
        self.push(at(13, 10) + DAY, "failed")
        self.assert_alerts(at(14) + DAY, "briefing", "failed", "failed")

    def test_its_work_lands_on_a_branch_of_its_own(self):
        self.push(at(13, 20) + DAY, "done", branch="claude/brave-wright")
        self.assert_quiet(at(15) + DAY, "briefing")

    def test_its_work_lands_on_another_branch(self):
        self.push(at(13, 20) + DAY, "done", branch="drafts")
        self.assert_alerts(at(15) + DAY, "briefing", "missing", "drafts")


class Dispatcher(Example):
    def setUp(self):
        super().setUp()
        self.sshd = self.enterContext(Sshd())
        write_file(self.dir / "secrets/sftp-key", self.sshd.key_file.read_bytes())
        write_file(self.dir / "known_hosts", self.sshd.known_hosts.read_bytes())
        self.use("dispatcher.conf", {"sftp://watch@agents.example.com/srv/dispatch": self.sshd.url})
        self.write_run("fix-login", "done", at(8), at(8, 30))
        self.beat(at(9))
        self.assert_quiet(at(9), "agents/fix-login")

    def beat(self, when):
        self.sshd.write("dispatcher.json", json.dumps({"heartbeat": iso(when)}))

    def write_run(self, name, status, start, heartbeat, **more):
        state = {"status": status, "started_at": iso(start), "heartbeat": iso(heartbeat), **more}
        stamp = time.strftime("%Y%m%d-%H%M%S", time.gmtime(start))
        self.sshd.write(f"runs/{stamp}-{name}/state.json", json.dumps(state))

    def test_one_run_hangs_beside_one_that_works(self):
        self.write_run("update-docs", "done", at(9, 1), at(9, 20))
        self.write_run("add-search", "running", at(9, 2), at(9, 4))
        self.beat(at(9, 25))
        self.assert_alerts(at(9, 26), "agents/add-search", "stuck", "last heartbeat")
        self.assertEqual(self.states("agents"), ["ok", "ok", "stuck"])

    def test_one_agent_stays_away(self):
        self.write_run("update-docs", "done", at(9) + DAY, at(9, 20) + DAY)
        self.beat(at(14, 31) + DAY)
        self.assert_alerts(at(14, 31) + DAY, "agents/fix-login", "missing", "no run has shown")

    def test_a_run_waits_for_an_answer(self):
        self.write_run("migrate", "blocked", at(9, 2), at(9, 8), question="Drop the old table?")
        self.assert_alerts(at(9, 10), "agents/migrate", "stuck", "Drop the old table")

    def test_the_dispatcher_dies(self):
        self.assert_alerts(at(9, 35), "dispatcher", "missing", "30 min")


class SharedLog(Example):
    def setUp(self):
        super().setUp()
        self.use("shared-log.conf", {"https://agents.example.com": self.nginx.url})
        self.log = ""
        for site, minute in (("recipes", 0), ("travel", 20), ("garden", 40)):
            self.add_run("2026-10-01", site, minute, retries=minute // 20)
        self.assert_quiet(at(6), "sites/garden")
        self.assertEqual(len(self.nginx.requests()), 1)

    def add_run(self, date, site, minute, retries):
        texts = ["started", *(f"RETRY={n + 1} the build failed" for n in range(retries)), "done"]
        for step, text in enumerate(texts):
            self.log += f"{date} 06:{minute + 2 * step:02}:02 [{site}] {text}\n"
        self.nginx.write("sites.log", self.log)

    def test_each_site_is_judged_by_its_own_lines(self):
        self.add_run("2026-10-02", "recipes", 0, retries=3)
        self.add_run("2026-10-02", "garden", 40, retries=3)
        alerts = self.alerts(at(6) + DAY)
        self.assertRegex(alerts, "recipes: .*3 retries")
        self.assertRegex(alerts, "travel: .*missing")
        self.assertNotIn("garden", alerts)


class Snippets(Probing):
    """The shell of docs/agents.md really runs, around a script that stands in for Claude Code."""

    def setUp(self):
        super().setUp()
        self.now, self.work, self.remote = None, self.dir / "work", self.dir / "remote.git"
        self.shell(f"git init -q --bare -b main {self.remote}; git clone -q remote.git work", ".")
        write_file(self.work / "prompt.md", "Do the work.")
        write_file(self.work / "wrapper", self.snippet("In a wrapper"))
        self.shell(
            "git config user.name 'Shop Agent'; git config user.email agent@example.com;"
            "git add -A; git commit -qm Begin; git push -qu origin HEAD:main"
        )

    @staticmethod
    def snippet(heading):
        page = (ROOT / "docs/agents.md").read_text()
        return re.search(rf"## {heading}\n.*?```\w+\n(.*?)```", page, re.DOTALL)[1]

    def shell(self, script, folder="work", claude=""):
        write_file(self.dir / "bin/claude", f"#!/bin/sh\n{claude}\n").chmod(0o755)
        env = {**GIT_ENV, "PATH": f"{self.dir}/bin:{GIT_ENV['PATH']}"}
        subprocess.run(
            ["sh", "-ec", script], cwd=self.dir / folder, env=env, check=True, capture_output=True
        )

    def outcomes(self, kind, source, **settings):
        return [sighting["outcome"] for sighting in self.read(kind, source, **settings)]

    def pushed_outcomes(self):
        return self.outcomes("log", self.remote, path="run.log")

    def test_the_prompt(self):
        command = re.search(r"echo .*", self.snippet("In a prompt"))[0]
        for word, summary, outcome in (
            ("done", "fixed the failed build", "ok"),
            ("failed", "could not get it done", "failed"),
            ("blocked", "is it ok to drop the table?", "blocked"),
            ("retrying", "the push failed", "running"),
        ):
            with self.subTest(word):
                line = command.replace("OUTCOME", word).replace("SUMMARY", summary)
                self.shell(f"rm -f run.log; {line}")
                self.assertEqual(self.outcomes("log", self.work / "run.log"), [outcome])

    def test_the_wrapper_around_a_good_run(self):
        self.shell("sh wrapper", claude="date > draft")
        self.assertEqual(self.pushed_outcomes(), ["running", "ok"])
        self.shell("git cat-file -e origin/main:draft")

    def test_the_wrapper_around_a_killed_run(self):
        self.shell("sh wrapper", claude="kill -9 $$")
        self.assertEqual(self.pushed_outcomes(), ["running", "failed"])

    def test_the_wrapper_when_locked(self):
        with open(self.work / ".git/run.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            self.shell("sh wrapper")
        self.assertEqual(self.pushed_outcomes(), ["skipped"])

    def test_the_wrapper_when_stopped(self):
        self.shell("touch STOP; sh wrapper")
        self.assertEqual(self.pushed_outcomes(), ["stopped"])

    def test_the_heartbeat(self):
        for word, outcome in (("running", "running"), ("done", "ok"), ("failed", "failed")):
            began = iso(time.time())
            self.shell(f"{self.snippet('A heartbeat')}beat {word}")
            (sighting,) = self.read("state", self.work / "state.json")
            self.assertEqual(sighting["outcome"], outcome)
            self.assertGreaterEqual(sighting["start"], began)

    def test_the_transcript(self):
        events = (
            {"type": "system", "subtype": "init", "session_id": "one"},
            {"type": "result", "subtype": "error_max_turns", "is_error": False},
        )
        claude = "\n".join(f"echo '{json.dumps(event)}'" for event in events)
        self.shell(self.snippet("A transcript"), claude=claude)
        ran = iso(time.time())
        self.now = int(time.time()) + DAY
        (sighting,) = self.read("transcript", self.work / "logs/*.jsonl")
        self.assertEqual(sighting["outcome"], "failed")
        self.assertLessEqual(sighting["start"], ran)
