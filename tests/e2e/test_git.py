"""Repositories: through real git http-backend with and without filters, and local ones."""

import os
import random
import socket
import subprocess
import urllib.request

from probing import DAY, HOUR, Probing, at, iso, log, state
from servers import GIT_ENV, Nginx, Repository, Scripted, basic

SECRET = "s3cret-Zq81-value"


class Served(Probing):
    filters = True

    def setUp(self):
        super().setUp()
        self.nginx = self.enterContext(Nginx(tls=False))
        self.repo = self.nginx.repository(filters=self.filters)
        self.url = self.repo.url

    def watch_git(self, others=(), **settings):
        self.watch(agent={"git": {"url": self.url, **settings}, **dict(others)})

    def bytes_sent(self):
        return sum(request["bytes"] for request in self.nginx.requests())


class AnyRepository:
    """What holds however the repository is reached."""

    def test_filters_choose_the_commits(self):
        self.repo.commit(at(1), "Restock", {"posts/2026/a.md": "1"})
        self.repo.commit(at(2), "Tidy", {"posts/b.txt": "1"}, author="ann")
        self.repo.commit(at(3), b"FAILED: caf\xe9\n\nWhy.", {"state/x": "1"})
        self.repo.commit(at(4), "Withdraw", {"posts/2026/a.md": None})
        self.assert_reads([at(1), at(3), at(4)], "git", self.url, author="^agent <agent@")
        self.assert_reads([at(2)], "git", self.url, subject="^Tidy")
        self.assert_reads([at(1), at(2), at(4)], "git", self.url, paths="posts/*")
        self.assert_reads([at(1), at(4)], "git", self.url, paths="posts/*/*.md")
        self.assert_reads([at(3)], "git", self.url, paths="state")
        third = self.read("git", self.url, failed="^FAILED")[2]
        self.assertEqual((third["outcome"], third["text"]), ("failed", "FAILED: caf\ufffd"))

    def test_a_branch_that_is_not_there(self):
        self.assert_reads([], "git", self.url)
        self.repo.commit(at(1), branch="trunk")
        self.assert_refuses("set branch to one of: trunk", "git", self.url)
        self.assert_refuses('did you mean "trunk"', "git", self.url, branch="trunck")
        self.assert_refuses("there are: trunk", "git", self.url, branch="production")
        self.assert_reads([at(1)], "git", self.url, branch="trunk")

    def test_a_first_read_passes_commits_with_a_wrong_clock(self):
        times = [at(-hours) for hours in range(900, 0, -1)]
        wrong = set(times[-105:-100] + times[-2:])
        self.repo.commits([{"when": 1000 + t % 997 if t in wrong else t} for t in times])
        self.watch_git()
        self.tick(at(0, -30))
        self.assertEqual(self.states().count("missing"), 7)
        self.assertEqual(set(self.states()), {"ok", "missing"})
        self.assertGreaterEqual(len(self.states()), 719)

    def test_a_merge_brings_all_its_ancestors(self):
        self.repo.commit(at(1, 5))
        self.repo.commits([{"when": at(2, 5)}, {"when": at(3, 5)}], branch="side")
        self.repo.commit(at(4, 5))
        self.watch_git()
        self.tick(at(4, 30))
        self.assertEqual(self.states(), ["ok", "missing", "missing", "ok"])
        self.repo.commit(at(5, 5), merge="side")
        self.tick(at(5, 30))
        self.assertEqual(self.states(), ["ok"] * 5)

    def test_many_commits_between_two_ticks(self):
        self.repo.commit(at(0, 5))
        self.watch_git()
        self.tick(at(0, 10))
        self.repo.commits([{"when": at(hour, 5)} for hour in range(1, 500)])
        self.tick(at(499, 30))
        self.assertEqual(self.states(), ["ok"] * 500)

    def test_a_force_push_loses_nothing(self):
        first = self.repo.commit(at(1, 5))
        self.repo.commit(at(2, 5))
        self.watch_git()
        self.tick(at(2, 30))
        self.repo.reset(first)
        self.tick(at(2, 31))
        self.repo.commit(at(3, 5))
        self.tick(at(4, 30))
        self.assertEqual(self.states(), ["ok", "ok", "ok", "missing"])

    def test_the_stop_file_by_anyone_until_it_is_forced_away(self):
        first = self.repo.commit(at(1, 5))
        self.repo.commit(at(1, 50), files={"ops/STOP": ""}, author="ann")
        self.repo.commit(at(2, 50), files={"ops/STOP": None}, author="ann")
        self.watch_git(author="^agent", stop_file="ops/STOP")
        self.tick(at(3, 30))
        self.repo.commit(at(3, 50), files={"ops/STOP": ""}, author="ann")
        self.tick(at(4, 30))
        self.repo.reset(first)
        self.tick(at(4, 40))
        self.tick(at(5, 30))
        self.assertEqual(self.states(), ["ok", "stopped", "missing", "stopped", "missing"])

    def test_only_the_agents_unmerged_work_is_named_as_elsewhere(self):
        self.repo.commit(at(1, 5))
        self.watch_git(author="^agent", paths=["work.txt"])
        self.tick(at(1, 30))
        self.repo.commit(at(2, 3), branch="quiet-river")
        self.repo.commit(at(2, 4), branch="by-a-person", author="ann")
        self.repo.commit(at(2, 5), files={"notes": ""}, branch="merged-already")
        self.repo.commit(at(2, 6), files={"notes": ""}, merge="merged-already", author="ann")
        alert = self.tick(at(2, 30))
        self.assertIn("quiet-river", alert)
        self.assertNotRegex(alert, "by-a-person|merged-already")

    def test_files_come_from_the_tip(self):
        self.watch_git({"log": {"path": "state/run.log"}, "state": {"path": "state.json"}})
        for hour, status in ((1, "done"), (2, "failed"), (3, "done")):
            entries = log(*(at(past, 5) for past in range(1, hour + 1)))
            files = {"state/run.log": entries, "state.json": state(at(hour, 6), status)}
            self.repo.commit(at(hour, 7), files=files)
            self.tick(at(hour, 30))
        self.assertEqual(self.states(), ["ok", "failed", "ok"])

    def test_a_log_with_no_times_is_dated_by_the_commit_that_made_it_grow(self):
        self.repo.commit(at(0, 5), files={"logs/run.log": "done\n"})
        self.watch_git(
            {"log": {"path": "logs/run.log", "clock": "watcher"}}, author="nobody", optional=True
        )
        self.tick(at(0, 10))
        self.repo.commit(at(1, 5), files={"logs/run.log": "done\ndone\n"})
        self.repo.commit(at(2, 5), files={"logs/README": ""}, author="ann")
        self.repo.commit(at(2, 6), author="ann")
        self.tick(at(2, 30))
        self.assertEqual(self.states()[-2:], ["ok", "missing"])

    def test_a_file_that_cannot_be_read_blinds_only_its_own_probe(self):
        files = {"big.json": b" " * (5 << 20), "good.json": state(at(1, 5)), "in/x": ""}
        self.repo.commit(at(1, 5), files=files)
        causes = {"big.json": "limit of 4.0", "none.json": "no such file", "in": "a folder"}
        git = {"url": self.url, "optional": True}
        paths = [*causes, "good.json"]
        self.watch(**{p.split(".")[0]: {"git": git, "state": {"path": p}} for p in paths})
        alerts = self.tick(at(1, 10)) + self.tick(at(1, 25))
        for cause in causes.values():
            self.assertIn(cause, alerts)
        self.assertNotIn("good", alerts)

    def test_a_shallow_repository_covers_only_what_it_has(self):
        self.repo.commit(at(1, 5))
        self.watch_git()
        self.tick(at(1, 30))
        self.repo.commits([{"when": at(hour, 5)} for hour in (2, 3)])
        (self.repo.path / "shallow").write_text(self.repo.commit(at(4, 5)) + "\n")
        self.repo.reset(self.repo.commit(at(6, 5)))
        self.tick(at(6, 30))
        self.assertEqual(self.states(), ["ok", "unknown", "unknown", "ok", "missing", "ok"])


class AnyHost(AnyRepository):
    def test_an_unchanged_repository_costs_one_request(self):
        self.repo.commit(at(1, 5), files={"run.log": log(at(1, 5)), "runs/a/s": state(at(1, 5))})
        self.repo.commit(at(1, 6), branch="side")
        files = {"log": {"path": "run.log"}, "state": {"path": "runs/*/s"}}
        self.watch(
            agent={"git": {"url": self.url, "stop_file": "STOP"}, **files},
            twin={"git": {"url": self.url, "branch": "side"}, **files},
        )
        self.tick(at(1, 10))
        self.nginx.requests()
        self.tick(at(1, 11))
        self.assertEqual(len(self.nginx.requests()), 1)

    def test_a_new_commit_does_not_bring_the_checkout(self):
        self.repo.commit(at(0, 1), files={"media/big": os.urandom(1 << 20), "run.log": ""})
        self.repo.commit(at(0, 5), files={"run.log": log(at(0, 5))})
        self.watch_git({"log": {"path": "run.log"}}, stop_file="STOP", paths=["run.log"])
        self.tick(at(0, 10))
        self.assertEqual(self.bytes_sent() > 1 << 20, not self.filters)
        self.repo.commit(at(1, 5), files={"run.log": log(at(0, 5), at(1, 5))})
        self.tick(at(1, 30))
        self.assertLess(self.bytes_sent(), 3000)
        self.assertEqual(self.states(), ["ok", "ok"])


class Filtered(AnyHost, Served):
    def test_jobs_that_are_differently_far_behind_share_the_fetch(self):
        self.repo.commit(at(1, 5))
        self.watch_git()
        self.tick(at(1, 30))
        self.repo.commit(at(2, 5))
        self.watch(**{name: {"git": {"url": self.url}} for name in ("agent", "newcomer")})
        self.nginx.requests()
        self.tick(at(2, 30))
        self.assertEqual(len(self.nginx.requests()), 2)
        self.assertEqual(self.states() + self.states("newcomer"), ["ok"] * 4)

    def test_a_host_that_withdraws_its_filters(self):
        self.watch_git()
        for hour, (setting, value) in enumerate(
            (
                ("uploadpack.allowFilter", "true"),
                ("uploadpackfilter.tree.allow", "false"),
                ("uploadpackfilter.allow", "false"),
                ("uploadpack.allowFilter", "true"),
                ("uploadpackfilter.tree.allow", "true"),
                ("uploadpack.allowFilter", "false"),
            )
        ):
            self.repo.git("config", setting, value)
            self.repo.commit(at(hour, 5))
            self.tick(at(hour, 30))
            self.assertEqual(self.states(), ["ok"] * (hour + 1), setting)

    def test_hundreds_of_branches_cost_a_few_requests(self):
        self.repo.commits([{"when": at(1) + second, "author": "ann"} for second in range(600)])
        commits = self.repo.git("rev-list", "main").split()
        script = "".join(f"create refs/heads/b{n} {id}\n" for n, id in enumerate(commits))
        self.repo.git("update-ref", "--stdin", stdin=script.encode())
        self.repo.reset(commits[-1])
        self.watch_git()
        self.tick(at(1, 30))
        self.assertLessEqual(len(self.nginx.requests()), 5)
        self.tick(at(1, 31))
        self.assertEqual(len(self.nginx.requests()), 1)

    def test_random_histories_read_as_git_log_does(self):
        chance = random.Random(1)
        branches, self.now = ["main", "a", "b"], at(0) + 20 * DAY
        self.repo.commit(at(0))
        for name in branches[1:]:
            self.repo.git("branch", name)
        for step in range(1, 81):
            branch, other = chance.sample(branches, 2)
            when = at(0) + step * 5 * HOUR + chance.randrange(-20, 20) * HOUR + step
            self.repo.commit(when, branch=branch, merge=other if chance.random() < 0.3 else None)
        expected = sorted(map(int, self.repo.git("log", "--format=%ct", "main").split()))
        self.assert_reads(expected, "git", self.url)


class Unfiltered(AnyHost, Served):
    filters = False

    def test_a_checkout_over_the_limit_says_what_to_do(self):
        self.repo.commit(at(1), files={"big": os.urandom(2 << 20)})
        self.assert_refuses("uploadpack.allowFilter", "git", self.url, max_size="1MB")

    def test_several_packs_near_the_limit_fit_the_units_memory(self):
        self.repo.git("config", "core.compression", "0")
        big = os.urandom(60 << 20)
        self.repo.commit(at(0, 5), files={"big": big})
        self.repo.commit(at(1, 5), files={"big": big + b"x"})
        self.repo.git("repack", "-adfq")
        for number in range(3):
            os.symlink(self.repo.path, f"{self.repo.path}{number}")
        self.watch(**{f"job{n}": {"git": {"url": f"{self.url}{n}"}} for n in range(3)})
        self.now = at(1, 30)
        tick = ["run", "--config", self.dir / "noshow.conf", "--now", iso(self.now)]
        capped = ["prlimit", f"--data={768 << 20}", os.environ["NOSHOW_PLAIN"], *tick]
        subprocess.run(capped, env=self.env, check=True)
        self.assertEqual([self.states(f"job{n}") for n in range(3)], [["ok", "ok"]] * 3)

    def test_a_small_pack_that_inflates_hugely(self):
        self.repo.commit(at(1), files={"zeros": bytes(100 << 20)})
        self.assert_refuses("inflates to more than the limit of 64.0", "git", self.url)


class Local(AnyRepository, Probing):
    watch_git = Served.watch_git

    def setUp(self):
        super().setUp()
        self.repo = Repository(self.dir / "agent.git")
        self.url = self.repo.path

    def test_a_working_tree_and_a_file_url(self):
        self.repo.commit(at(1))
        subprocess.run(["git", "clone", "-q", self.url, self.dir / "work"], env=GIT_ENV, check=True)
        self.assert_reads([at(1)], "git", self.dir / "work")
        self.assert_reads([at(1)], "git", f"file://{self.url}")
        self.assert_refuses("git repository", "git", self.temp)

    def test_extensions_of_the_format(self):
        self.env["ASAN_OPTIONS"] = "detect_leaks=0"  # libgit2 1.5 leaks as it looks for them
        self.repo.commit(at(1))
        self.repo.git("config", "core.repositoryFormatVersion", "1")
        self.repo.git("config", "extensions.worktreeConfig", "true")
        self.assert_reads([at(1)], "git", self.url)
        self.repo.git("config", "extensions.refStorage", "reftable")
        self.assert_refuses("git refs migrate", "git", self.url)

    def test_libgit2_is_not_given_the_memory_for_a_huge_commit(self):
        self.repo.commit(at(1), b"x" * (150 << 20))
        self.assert_refuses("more memory than max_size", "git", self.url, max_size="1MB")


class Hosts(Served):
    def setUp(self):
        super().setUp()
        self.repo.commit(at(1, 5))

    def relay(self, request, alter=lambda body: body):
        """Answers with what the real host says."""
        names = ("Git-Protocol", "Content-Type")
        headers = {name: request.headers[name] for name in names if name in request.headers}
        onward = urllib.request.Request(
            self.nginx.url + request.path, request.body or None, headers
        )
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(onward) as reply:
            request.reply(200, alter(reply.read()))

    def test_a_private_repository_over_tls(self):
        nginx = self.enterContext(Nginx(login=("x-access-token", SECRET)))
        repo = nginx.repository()
        repo.commit(at(1))
        trust = {"ca_file": nginx.ca_file}
        self.assert_reads([at(1)], "git", repo.url + "/", token=SECRET, **trust)
        self.assert_refuses("HTTP 401 Unauthorized; set token", "git", repo.url, **trust)
        self.assert_refuses("is wrong", "git", repo.url, token="wrong-token", **trust)
        self.assert_refuses("HTTP 404", "git", repo.url + "x", token=SECRET, **trust)

    def test_no_credentials_go_to_the_host_that_it_moved_to(self):
        new = self.enterContext(Scripted(self.relay))
        moved = Scripted(
            lambda request: request.reply(301, "", {"Location": new.url + request.path})
        )
        self.url = self.enterContext(moved).url + "/git/agent.git"
        self.watch_git(token=SECRET, headers=[f"Private-Token: {SECRET}"])
        self.tick(at(1, 30))
        self.repo.commit(at(2, 5))
        self.tick(at(2, 30))
        self.assertEqual(self.states(), ["ok", "ok"])
        self.assertEqual(moved.seen[0]["headers"]["Authorization"], basic("x-access-token", SECRET))
        for request in new.seen:
            self.assertNotRegex(str(request["headers"]), "Authorization|Private-Token")

    def test_a_host_that_adds_dot_git_only_on_discovery(self):
        def answer(request):
            if ".git/" in request.path:
                self.relay(request)
            elif "/info/refs" in request.path:
                request.reply(301, "", {"Location": request.path.replace("/info", ".git/info")})
            else:
                request.reply(404)

        host = self.enterContext(Scripted(answer))
        self.url = f"{host.url}/git/agent"
        self.watch_git()
        self.tick(at(1, 30))
        host.seen.clear()
        self.tick(at(2, 30))
        self.assertEqual((self.states(), len(host.seen)), (["ok", "missing"], 1))

    def test_replies_that_are_not_whole_or_not_git(self):
        def packs(change):
            return lambda request: self.relay(request, lambda b: change(b) if b"PACK" in b else b)

        def old_protocol(request):
            del request.headers["Git-Protocol"]
            self.relay(request)

        def flip(body, back):
            return body[:-back] + bytes([body[-back] ^ 1]) + body[-back + 1 :]

        for answer, words in (
            (packs(lambda body: body[:-4]), "cut off"),
            (packs(lambda body: flip(body, 60)), "damaged"),
            (packs(lambda body: flip(body, 15)), "cannot unpack"),
            (old_protocol, "protocol v2"),
            (lambda request: request.reply(200, "<html>Sign in</html>"), "clone URL"),
            (lambda request: request.connection.shutdown(socket.SHUT_RDWR), "hung up"),
            (lambda request: request.server.closing.wait(), "timed out"),
        ):
            with self.subTest(words), Scripted(answer) as host:
                self.assert_refuses(words, "git", f"{host.url}/git/agent.git", timeout="2s")

    def test_a_file_whose_fetch_is_cut_off_is_fetched_again(self):
        self.repo.commit(at(2, 5), files={f"runs/{h}": state(at(h, 5)) for h in (1, 2)})
        failing = [self.repo.git("rev-parse", "main:runs/2").encode()]

        def answer(request):
            cut = any(blob in request.body for blob in failing)
            self.relay(request, lambda body: body[:-9] if cut else body)

        self.url = self.enterContext(Scripted(answer)).url + "/git/agent.git"
        self.watch_git({"state": {"path": "runs/*"}}, author="nobody", optional=True)
        self.tick(at(2, 30))
        self.assertNotIn("missing", self.states())
        failing.clear()
        self.tick(at(2, 31))
        self.assertEqual(self.states(), ["ok", "ok"])

    def test_a_host_that_leaves_out_even_wanted_folders(self):
        spared = [b"blob:none", b"ls-refs", b"deepen"]

        def answer(request):
            if not request.body or any(word in request.body for word in spared):
                self.relay(request)
            else:
                request.reply(200, b"000dpackfile\n0025\1PACK\0\0\0\2" + bytes(24) + b"0000")

        url = self.enterContext(Scripted(answer)).url + "/git/agent.git"
        self.assert_reads([at(1, 5)], "git", url, paths="work.txt")
        del spared[0]
        self.assert_refuses("left out an object", "git", url, paths="work.txt")

    def test_trouble_with_another_branch_does_not_fail_the_read(self):
        side = self.repo.commit(at(1, 6), branch="side").encode()

        def answer(request):
            request.reply(500) if side in request.body else self.relay(request)

        host = self.enterContext(Scripted(answer))
        self.assert_reads([at(1, 5)], "git", f"{host.url}/git/agent.git")
        self.assertIn(side, host.seen[-1]["body"])
