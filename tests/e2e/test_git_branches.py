"""Runs on branches of their own, the ways in which they are merged, and what they cost."""

import os

from probing import DAY, Probing, at, log
from servers import Repository
from test_git import Served

WATCHED = ["main", "bot/*"]


def add_branches(repo, times, folder="bot"):
    """A branch off main for each of the times, with one commit."""
    script = "".join(
        f"commit refs/heads/{folder}/{when}\ncommitter agent <agent@example.com> {when} +0000\n"
        f"data 3\nRun\nfrom refs/heads/main^0\nM 644 inline run-{when}\ndata 0\n\n"
        for when in times
    )
    repo.git("fast-import", "--quiet", stdin=script.encode())
    repo.git("pack-refs", "--all")


class AnyRepository:
    def setUp(self):
        super().setUp()
        self.repo.commit(at(0, 5), files={"README": ""})

    def merge(self, when, subject, files, written=None):
        """The forge puts work on main: a rebase if `written` is given, else a squash."""
        script = (
            f"commit refs/heads/main\nauthor agent <agent@example.com> {written or when} +0000\n"
            f"committer GitHub <noreply@github.com> {when} +0000\n"
            f"data {len(subject)}\n{subject}\nfrom refs/heads/main^0\n"
        ) + "".join(f"M 644 inline {p}\ndata {len(text)}\n{text}\n" for p, text in files.items())
        self.repo.git("fast-import", "--quiet", stdin=script.encode())

    def delete(self, branch):
        self.repo.git("update-ref", "-d", f"refs/heads/{branch}")

    def assert_hours(self, hours):
        """Of the slots from 00:00 on, just these had a run."""
        self.assertEqual([n for n, state in enumerate(self.states()) if state != "missing"], hours)

    def test_a_commit_counts_once_and_outlives_its_branch(self):
        self.repo.commits([{"when": at(hour, 5)} for hour in (1, 2, 3)], "bot/a/b")
        self.repo.git("branch", "bot/twin", "bot/a/b~1")
        self.repo.commit(at(4, 5), branch="robot/x")
        times = [at(hour, 5) for hour in (1, 2, 3)]
        self.assert_reads(times, "git", self.url, branch="bot/*")
        self.watch_git(branch=[*WATCHED, "not-yet"])
        self.tick(at(4, 30))
        self.delete("bot/a/b")
        self.repo.commit(at(5, 5), branch="bot/twin")
        self.repo.commit(at(6, 5), branch="not-yet")
        self.tick(at(7, 30))
        self.assert_hours([0, 1, 2, 3, 5, 6])

    def test_what_a_branch_inherits_is_no_run(self):
        self.watch_git(branch="bot/*")
        for hour, branch in enumerate(("bot/1", "main", "bot/3", "main", "main", "bot/6"), 1):
            self.repo.commit(at(hour, 5), branch=branch)
            self.tick(at(hour, 30))
        self.repo.commit(at(7, 5))
        self.repo.commit(at(8, 5), branch="bot/1", merge="main")
        self.tick(at(8, 30))
        runs = [at(hour, 5) for hour in (1, 3, 6, 8)]
        self.assertEqual(self.states()[-8:].count("missing"), 4)
        self.assert_reads(runs, "git", self.url, branch="bot/*")
        for head in ("bot/6", "unborn"):
            self.repo.git("symbolic-ref", "HEAD", f"refs/heads/{head}")
            self.assert_reads(runs, "git", self.url, branch="bot/*")

    def test_nor_if_it_was_cut_long_ago(self):
        self.watch_git(branch="bot/*")
        self.repo.commit(at(0, 6), branch="bot/0")
        self.repo.commit(at(1, 5))
        self.repo.git("branch", "fork", "main")
        self.repo.commits([{"when": at(2, 5) + second} for second in range(400)])
        self.repo.commit(at(3, 5), branch="bot/3")
        self.tick(at(3, 30))
        self.repo.git("branch", "bot/4", "fork")
        self.repo.commit(at(4, 5), branch="bot/4")
        self.tick(at(4, 30))
        self.assert_hours([0, 3, 4])

    def test_a_branch_counts_though_it_was_merged_unseen(self):
        self.watch_git(branch="bot/*")
        self.repo.commit(at(0, 6), branch="bot/0")
        self.tick(at(0, 30))
        self.repo.commit(at(1, 5), branch="bot/merged")
        self.repo.commit(at(2, 5), branch="bot/merged", author="ann")
        self.repo.commit(at(3, 5), "Merge #1 from me/bot/merged", merge="bot/merged", author="ann")
        self.repo.commits([{"when": at(hour, 5)} for hour in (4, 5)], "bot/fast-forwarded")
        self.repo.git("update-ref", "refs/heads/main", "bot/fast-forwarded")
        self.repo.commit(at(6, 5), author="ann")
        self.tick(at(6, 30))
        self.assert_hours([0, 1, 2, 4, 5])
        runs = [at(0, 6), *(at(hour, 5) for hour in (1, 2, 4, 5))]
        self.assert_reads(runs, "git", self.url, branch="bot/*")

    def test_a_pull_that_turns_main_aside_makes_no_run(self):
        self.repo.commit(at(1, 5), branch="laptop", author="bob")
        self.repo.commit(at(2, 5), author="ann")
        self.repo.commit(at(3, 5), branch="bot/3")
        self.repo.commit(at(4, 5), branch="laptop", merge="main", author="bob")
        self.repo.git("update-ref", "refs/heads/main", "laptop")
        self.assert_reads([at(3, 5)], "git", self.url, branch="bot/*")

    def test_nor_a_pull_after_a_fast_forward(self):
        self.repo.commit(at(1, 5), branch="laptop", author="bob")
        self.repo.commit(at(2, 5), author="ann")
        self.repo.commit(at(3, 5), branch="bot/3")
        self.repo.commit(at(4, 5), "Merge main", branch="laptop", merge="bot/3", author="bob")
        self.repo.git("update-ref", "refs/heads/main", "laptop")
        self.assert_reads([at(3, 5)], "git", self.url, branch="bot/*")

    def test_a_branch_at_a_commit_of_main_counts_only_if_it_follows_at_once(self):
        self.watch_git(branch="bot/*")
        self.repo.commit(at(0, 6), branch="bot/0")
        for hour, minute in ((1, 50), (2, 8)):
            self.repo.commit(at(hour, 5))
            self.tick(at(hour, 6))
            self.repo.git("branch", f"bot/{hour}", "main")
            self.tick(at(hour, minute))
        self.tick(at(2, 30))
        self.assert_hours([0, 2])

    def test_files_come_from_the_first_name(self):
        self.repo.commit(at(1, 5), files={"run.log": log(at(0, 5), at(1, 5))})
        self.repo.commit(at(1, 6), files={"run.log": None, "STOP": ""}, branch="bot/1")
        self.watch_git({"log": {"path": "run.log"}}, branch=WATCHED, stop_file="STOP")
        self.tick(at(2, 30))
        self.assertEqual(self.states(), ["ok", "ok", "missing"])
        self.assert_refuses("must have no *", "git", self.url, branch="bot/*", stop_file="STOP")

    def test_paths_apply_on_every_branch(self):
        self.watch_git(branch=WATCHED, paths=["README", "posts"])
        self.tick(at(0, 30))
        for hour, path in ((1, "posts/a"), (2, "notes"), (3, "posts/b")):
            self.repo.commit(at(hour, 5), files={path: ""}, branch=f"bot/{hour}")
            self.tick(at(hour, 30))
        self.assert_hours([0, 1, 3])

    def test_a_rebase_is_the_same_commit(self):
        self.repo.commit(at(1, 5), "Post", {"a": "1"}, "bot/1")
        self.merge(at(2, 5), "Post", {"a": "1"}, written=at(1, 5))
        self.assert_reads([at(0, 5), at(1, 5)], "git", self.url)
        self.assert_reads([at(0, 5), at(1, 5)], "git", self.url, branch="*")
        self.assert_reads([at(2, 5)], "git", self.url, committer="^GitHub")

    def test_a_squash_is_no_second_run(self):
        self.watch_git(branch=WATCHED, author="^agent")
        for hour in (1, 2, 3):
            self.repo.commit(at(hour, 5), "Draft", {f"posts/{hour}": "1"}, f"bot/{hour}")
            self.tick(at(hour, 30))
        self.merge(at(4, 5), "With the tree of its branch (#1)", {"posts/1": "1"})
        self.tick(at(4, 30))
        self.merge(at(5, 5), "With the changes of its branch (#2)", {"posts/2": "1"})
        self.tick(at(5, 30))
        self.merge(at(6, 5), "Edited, and its branch deleted (#3)", {"posts/3": "2"})
        self.delete("bot/3")
        self.tick(at(6, 30))
        self.assert_hours([0, 1, 2, 3])

    def test_nor_if_the_branch_has_moved_on(self):
        self.watch_git(branch=WATCHED)
        for hour in (1, 3, 5):
            self.repo.commit(at(hour, 5), files={f"posts/{hour}": "1"}, branch="bot/work")
            if hour > 1:
                self.tick(at(hour, 30))
            self.merge(at(hour + 1, 5), f"Post (#{hour})", {f"posts/{hour}": "1"})
        self.tick(at(6, 30))
        self.assert_hours([0, 1, 3, 5])

    def test_nor_is_a_merge(self):
        self.watch_git(branch=WATCHED)
        self.repo.commit(at(1, 5), branch="bot/1")
        self.tick(at(1, 30))
        self.repo.commit(at(2, 5), merge="bot/1", author="ann")
        self.tick(at(2, 30))
        self.assert_hours([0, 1])

    def test_a_first_read_knows_a_squash_too(self):
        for hour in (1, 2):
            self.repo.commit(at(hour, 5), "Draft", {f"posts/{hour}": "1"}, f"bot/{hour}")
        for hour in (1, 2):
            self.merge(at(hour + 2, 5), f"Post (#{hour})", {f"posts/{hour}": "1"})
        self.watch_git(branch=WATCHED)
        self.tick(at(4, 30))
        self.assert_hours([0, 1, 2])

    def test_a_squash_counts_where_its_branch_was_never_seen(self):
        self.watch_git(branch=WATCHED, subject="^(Work|Post)")
        self.repo.commit(at(1, 5), "Post", {"posts/1": "1"}, "bot/abandoned")
        self.repo.commit(at(1, 6), "Draft", {"posts/3": "1"}, "bot/filtered-out")
        self.tick(at(1, 30))
        for hour in (2, 3):
            self.merge(at(hour, 5), f"Post (#{hour})", {f"posts/{hour}": "1"})
            self.tick(at(hour, 30))
        self.assert_hours([0, 1, 2, 3])

    def test_equal_files_and_folders_in_several_places(self):
        names = ("logs", "data/raw", "data/raw2/x", "state")
        self.repo.commit(at(1, 5), files={f"{name}/.gitkeep": "" for name in names})
        self.repo.commit(at(2, 5), files={"data/raw2/y/.gitkeep": "", "logs/x/.gitkeep": ""})
        self.assert_reads([], "git", self.url, paths="*/*/*/none")
        self.assert_reads([at(1, 5), at(2, 5)], "git", self.url, paths="*/*/*/.gitkeep")


class AnyHost(AnyRepository):
    def cost(self, now):
        self.nginx.requests()
        self.tick(now)
        requests = self.nginx.requests()
        return len(requests), sum(request["bytes"] for request in requests)

    def test_a_new_branch_does_not_bring_the_history_or_the_checkout(self):
        self.repo.commit(at(0, 6), files={"media/big": os.urandom(1 << 20)})
        self.repo.commits([{"when": at(0, 7) + second} for second in range(400)])
        self.watch_git(branch=WATCHED)
        self.tick(at(0, 15))
        self.repo.git("branch", "bot/from-long-ago", "main~300")
        self.repo.commits([{"when": at(1, minute)} for minute in (3, 4, 5)], "bot/from-long-ago")
        requests, size = self.cost(at(1, 10))
        self.assertEqual(self.states()[-1], "ok")
        self.assertLessEqual(requests, 5)
        self.assertLess(size, 5000)

    def test_nor_does_an_unwatched_main_cost_anything_until_a_run(self):
        self.repo.commit(at(0, 6), branch="bot/0")
        self.watch_git(branch="bot/*")
        self.tick(at(0, 10))
        self.repo.commit(at(0, 11))
        self.assertEqual(self.cost(at(0, 12))[0], 1)
        self.repo.commit(at(1, 5), branch="bot/1")
        self.repo.commit(at(1, 6))
        self.assertLessEqual(self.cost(at(1, 10))[0], 4)
        self.assert_hours([0, 1])


class Filtered(AnyHost, Served):
    def test_2000_matching_branches(self):
        add_branches(self.repo, (at(0, 5) - n * DAY // 4 for n in range(1, 2001)))
        self.watch_git(branch=WATCHED)
        self.assertLessEqual(self.cost(at(0, 10))[0], 5)
        requests, listing = self.cost(at(0, 11))
        self.assertEqual(requests, 1)
        self.repo.commit(at(1, 5))
        commit = self.cost(at(1, 10))
        self.repo.commit(at(2, 5), branch="bot/new")
        branch = self.cost(at(2, 10))
        self.assertEqual((commit[0], branch[0], self.states()[-3:]), (2, 2, ["ok"] * 3))
        self.assertLess(branch[1] - listing, 2 * (commit[1] - listing))

    def test_20000_other_branches_are_listed_only_for_a_hint(self):
        tip = self.repo.commit(at(0, 6), branch="old", author="ann")
        packed = "".join(f"{tip} refs/heads/other/{n:05}\n" for n in range(20000))
        (self.repo.path / "packed-refs").write_text(packed)
        self.watch_git(author="^agent")
        self.tick(at(0, 10))
        requests, size = self.cost(at(0, 11))
        self.assertEqual(requests, 1)
        self.assertLess(size, 1000)
        self.repo.commit(at(1, 5), branch="quiet-river")
        self.assertIn("quiet-river", self.tick(at(1, 30)))


class Unfiltered(AnyHost, Served):
    filters = False


class Local(AnyRepository, Probing):
    watch_git = Served.watch_git

    def setUp(self):
        Probing.setUp(self)
        self.repo = Repository(self.dir / "agent.git")
        self.url = self.repo.path
        self.repo.commit(at(0, 5), files={"README": ""})
