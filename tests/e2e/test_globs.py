"""Local files, and patterns with `*` in folders, in repositories and over sftp."""

import os
import shutil

from probing import Probing, at, log, state
from servers import Nginx, write_file


class AnyPattern:
    """What holds wherever the files are. A subclass gives put(files) and job(kind, pattern)."""

    def test_each_match_is_a_run(self):
        self.put(
            {
                "runs/0105 draft/state.json": state(at(1, 5)),
                "runs/0305-[x]/state.json": state(at(3, 5), "running"),
                "runs/0205/deeper/state.json": state(at(2, 5)),
                "runs/.hidden/state.json": state(at(2, 6)),
                "runs/README": "",
            }
        )
        self.watch(agent=self.job("state", "runs/*/state.json"))
        self.tick(at(3, 6))
        self.assertEqual(self.states(), ["ok", "missing", "running"])
        self.put({"runs/0305-[x]/state.json": state(at(3, 7), "failed")})
        self.assertIn("0305-[x]", self.tick(at(3, 8)))
        self.assertEqual(self.states(), ["ok", "missing", "failed"])

    def test_runs_made_while_the_watcher_was_down_are_all_seen(self):
        self.put({"agents/a/runs/1.json": state(at(1, 5))})
        self.watch(agent=self.job("state", "agents/*/runs/*.json"))
        self.tick(at(1, 30))
        self.put({"agents/b/runs/2.json": state(at(2, 5)), "agents/a/runs/4.json": state(at(4, 5))})
        self.tick(at(4, 30))
        self.assertEqual(self.states(), ["ok", "ok", "missing", "ok"])

    def test_an_unreadable_run_spoils_only_its_own_slot(self):
        run = "runs/20261001-0{}0500.json".format
        self.put(
            {run(1): state(at(1, 5)), run(2): "{", run(4): state(at(4, 5)), "runs/c.json/x": ""}
        )
        self.watch(agent=self.job("state", "runs/*.json"))
        self.tick(at(4, 30))
        self.assertNotIn("cannot tell", self.tick(at(5, 30)))
        self.assertEqual(self.states(), ["ok", "unknown", "missing", "ok", "missing"])
        self.put({run(2): state(at(2, 5))})
        self.tick(at(5, 31))
        self.assertEqual(self.states(), ["ok", "ok", "missing", "ok", "missing"])

    def test_an_unreadable_run_that_is_the_newest_makes_the_job_blind(self):
        self.put({"runs/a.json": state(at(1, 5))})
        self.watch(agent=self.job("state", "runs/*.json"))
        self.tick(at(1, 30))
        self.put({"runs/b.json": "{"})
        told = self.tick(at(2, 10)) + self.tick(at(2, 40))
        self.assertRegex(told, "(?s)cannot tell.*b.json")
        self.assertEqual(self.states(), ["ok", "unknown"])
        self.put({"runs/c.json": state(at(3, 5))})
        self.assertIn("resolved", self.tick(at(3, 30)))
        self.assertEqual(self.states(), ["ok", "unknown", "ok"])

    def test_an_unreadable_part_of_a_log_spoils_only_its_own_day(self):
        days = {f"logs/2026-10-0{day + 1}.log": log(at(24 * day + 2, 5)) for day in (0, 4)}
        self.put({**days, "logs/2026-10-03.log": "sh: agent: not found\n"})
        self.watch(agent={**self.job("log", "logs/*.log"), "schedule": "0 2 * * *"})
        self.tick(at(24 * 4 + 3))
        self.assertEqual(self.states(), ["ok", "missing", "unknown", "missing", "ok"])

    def test_no_match_is_no_run_but_no_folder_is_no_read(self):
        self.put({"runs/README": "", "bad/a/state.json": "{"})
        self.watch(
            **{name: self.job("state", f"{name}/*/state.json") for name in ("runs", "bad", "no")}
        )
        self.tick(at(0, 50))
        self.tick(at(1, 30))
        last = [self.states(name)[-1] for name in ("runs", "bad", "no")]
        self.assertEqual(last, ["missing", "unknown", "unknown"])

    def test_rotated_logs_are_one_log(self):
        self.put({"logs/run.log": log(at(1, 5)), "logs/run.log.2.gz": b"\x1f\x8b\x08"})
        self.watch(agent=self.job("log", "logs/run.log*"))
        self.tick(at(1, 30))
        self.put({"logs/run.log.1": log(at(1, 5), at(2, 5)), "logs/run.log": log(at(4, 5))})
        self.tick(at(4, 30))
        self.assertEqual(self.states(), ["ok", "ok", "missing", "ok"])

    def test_runs_that_a_file_held_while_the_watcher_was_down_are_not_missing(self):
        self.watch(agent=self.job("state", "agents/*/state.json"))
        for hour in 1, 4, 5:
            self.put({"agents/shop/state.json": state(at(hour, 5))})
            self.tick(at(hour, 30))
        self.tick(at(6, 30))
        self.assertEqual(self.states(), ["ok", "unknown", "unknown", "ok", "ok", "missing"])

    def test_a_finished_runs_file_that_is_used_again(self):
        self.watch(agent=self.job("state", "agents/*/state.json"))
        for hour, status in ((1, "done"), (2, "failed")):
            self.put({"agents/shop/state.json": state(at(hour, 5), status)})
            self.tick(at(hour, 30))
        self.assertEqual(self.states(), ["ok", "failed"])


class InFolders(AnyPattern, Probing):
    def put(self, files):
        for path, content in files.items():
            write_file(self.dir / path, content)

    def job(self, kind, pattern):
        return {kind: {"url": self.dir / pattern}}

    def test_a_run_that_ends_in_an_unreadable_file_is_not_missing(self):
        self.put({"runs/20261001-010500.json": state(at(1, 5))})
        self.watch(agent=self.job("state", "runs/*.json"))
        self.tick(at(1, 30))
        self.tick(at(2, 10))
        self.put({"runs/20261001-020500.json": "{"})
        self.tick(at(2, 25))
        self.assertEqual(self.states(), ["ok", "unknown"])

    def test_a_members_unreadable_file_spoils_no_other(self):
        job = self.job("state", "runs/*.json")
        job["state"]["each"] = r"-(\w+)\.json"
        self.put({f"runs/1-{member}.json": state(at(1, 5)) for member in ("north", "south")})
        self.watch(crew=job)
        self.tick(at(1, 30))
        self.put({"runs/2-north.json": "{"})
        self.tick(at(2, 30))
        self.assertEqual(self.states("crew/north"), ["ok", "unknown"])
        self.assertEqual(self.states("crew/south"), ["ok", "missing"])

    def test_one_file_by_path_or_url(self):
        path = write_file(self.dir / "my state.json", state(at(1)))
        self.assert_reads([at(1)], "state", path)
        self.assert_reads([at(1)], "state", path.as_uri())

    def test_what_is_no_regular_file_is_refused(self):
        os.mkfifo(self.dir / "pipe")
        os.truncate(write_file(self.dir / "huge", ""), 1 << 30)
        for name, words in (
            ("pipe", "not a regular file"),
            ("pip*", "not a regular file"),
            ("tmp", "a folder"),
            ("absent", "no such file"),
            ("huge", "limit of 64.0"),
            ("**/run.log", "does not cross folders"),
        ):
            self.assert_refuses(words, "log", self.dir / name)

    def test_among_many_the_newest_finished_runs_are_looked_at_again(self):
        self.put({f"runs/{n}/state.json": state(at(-9) + n) for n in range(2500)})
        self.watch(agent={**self.job("state", "runs/*/state.json"), "max_runs": "none"})
        self.tick(at(0, 30))
        self.put({"runs/1600/state.json": state(at(1, 5)), "runs/new/state.json": state(at(3, 5))})
        shutil.rmtree(self.dir / "runs/8")
        self.tick(at(3, 30))
        self.assertEqual(self.states()[-3:], ["ok", "missing", "ok"])


class InRepository(AnyPattern, Probing):
    def setUp(self):
        super().setUp()
        self.nginx = self.enterContext(Nginx(tls=False))
        self.repo = self.nginx.repository()

    def put(self, files):
        self.repo.commit(at(0), files=files)

    def job(self, kind, pattern):
        git = {"url": self.repo.url, "optional": True, "author": "nobody"}
        return {"git": git, kind: {"path": pattern}}

    def test_a_backlog_is_read_over_several_ticks_and_accuses_nobody(self):
        runs = {f"runs/b{n}/state.json": state(at(3, 5)) + " " * n for n in range(4100)}
        self.put(
            {**runs, "runs/a/state.json": state(at(2, 5)), "runs/c/state.json": state(at(1, 5))}
        )
        self.watch(agent=self.job("state", "runs/*/state.json"))
        self.tick(at(4, 30))
        self.assertEqual(self.states()[1::2], ["unknown", "unknown"])
        self.tick(at(4, 31))
        self.assertEqual(self.states()[1::2], ["ok", "missing"])

    def test_a_file_that_inflates_hugely_is_one_unreadable_run(self):
        runs = {f"runs/{hour}.json": state(at(hour, 5)) for hour in (1, 2, 3)}
        self.put({**runs, "runs/2b.json": bytes(70 << 20)})
        self.watch(agent=self.job("state", "runs/*.json"))
        self.tick(at(4, 30))
        self.assertEqual(self.states(), ["ok", "ok", "ok", "missing"])
