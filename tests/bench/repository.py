"""Reading repositories: a large one, one with many branches, and one over SSH."""

import importlib
import random
import tempfile
from dataclasses import replace
from typing import Any

from figures import count, seconds, show, size
from harness import DAY, HOUR, HOURLY, MINUTE, START, TOPICS
from harness import Bench, Watch, hourly_log, iso, log_line, probe, servers, state_file
from measure import Cost, expect, measure, median

COMMITS, COMMIT_SIZE = 20_000, 5000
FILES = 'log = { path = "state/run-log.md"; }; state = { path = "state/state.json"; };'
WEEK_AGO = iso(START - 7 * DAY)

CLONES = {
    "partial clone": ["--filter=blob:none"],
    "shallow, treeless clone": ["--filter=tree:0", f"--shallow-since={WEEK_AGO}"],
}


class Agent:
    """Two commits an hour, of data that does not compress."""

    def __init__(self, nginx: Any) -> None:
        self.repository, self.log = nginx.repository(), hourly_log(30 * DAY)
        self.hour, noise = START - HOUR, random.Random(1)
        rows = [
            {
                "when": START - (COMMITS - i) * HOUR // 2,
                "subject": f"Refresh the {TOPICS[i % len(TOPICS)]}",
                "files": {f"data/{i % 40}/{i % 999}.bin": noise.randbytes(COMMIT_SIZE)},
            }
            for i in range(COMMITS)
        ]
        self.repository.commits(rows)
        self._commit(self.hour + 40 * MINUTE)
        self.repository.git("repack", "-adq", "--write-bitmap-index")
        self.repository.git("commit-graph", "write", "--reachable")

    def _commit(self, when: int) -> None:
        files = {"state/run-log.md": self.log, "state/state.json": state_file(self.hour, when)}
        self.repository.commit(when, log_line(self.hour), files)

    def run_again(self) -> None:
        self.hour += HOUR
        self.log += log_line(self.hour)
        self._commit(self.hour + MINUTE)


class Reader:
    """noshow if `clone` is None, else git. Each read after the first fetches only what is new."""

    def __init__(self, bench: Bench, nginx: Any, agent: Agent, clone: list[str] | None) -> None:
        self.nginx, self.agent, self.clone = nginx, agent, clone
        git = probe("git", agent.repository.url, nginx.ca_file)
        self.watch = Watch(bench, [f'{HOURLY} backfill = "7d"; {git} {FILES}'])
        self.folder, self.is_cloned = tempfile.mkdtemp(dir=bench.folder), False

    def _noshow(self) -> list[Cost]:
        self.watch.now = self.agent.hour + 45 * MINUTE
        cost, states = self.watch.quiet_tick("--all"), self.watch.states()
        expect(len(states) >= 7 * 24 and set(states) == {"ok"}, f"the week was judged {states}")
        return [cost]

    def _git(self, options: list[str]) -> list[Cost]:
        url, env = self.agent.repository.url, {"GIT_SSL_CAINFO": str(self.nginx.ca_file)}
        steps = [
            ["fetch", "origin", "main:main"]
            if self.is_cloned
            else ["clone", "--bare", "--single-branch", "--template=", *options, url, "."],
            ["log", f"--since={WEEK_AGO}", "--format=%ct %an %s", "main"],
            ["show", "main:state/run-log.md", "main:state/state.json"],
        ]
        self.is_cloned = True
        return [measure(["git", "-C", self.folder, *s], env=servers.GIT_ENV | env) for s in steps]

    def read(self) -> Cost:
        self.nginx.requests()
        steps = self._noshow() if self.clone is None else self._git(self.clone)
        cost = Cost(sum(step.wall for step in steps), sum(step.cpu for step in steps))
        return replace(cost, traffic=sum(request["bytes"] for request in self.nginx.requests()))


def large_repository(bench: Bench) -> None:
    """20,000 commits and 100 MB: a week of commits and two files, then one new commit"""
    nginx = bench.nginx(tls=True)
    agent, first, later = Agent(nginx), [], []
    for _ in range(bench.rounds):
        readers = [Reader(bench, nginx, agent, clone) for clone in (None, *CLONES.values())]
        first.append([reader.read() for reader in readers])
        agent.run_again()
        later.append([reader.read() for reader in readers])

    for what, turns in ("first read", first), ("one new commit", later):
        ours, *clones = map(median, zip(*turns))
        for name, git in zip(CLONES, clones):
            show(f"{what}, bytes", size, ours.traffic, {name: git.traffic})
            show(f"{what}, wall time", seconds, ours.wall, {name: git.wall})


def many_branches(bench: Bench) -> None:
    """an hourly agent with 2,000 or 20,000 branches, which match its pattern or do not"""
    add_branches = importlib.import_module("test_git_branches").add_branches
    nginx = bench.nginx()
    for number, folder in (2000, "bot"), (20_000, "bot"), (20_000, "other"):
        repository = nginx.repository(f"{folder}{number}")
        repository.commit(START - (number + 1) * HOUR)
        add_branches(repository, range(START - number * HOUR, START, HOUR), folder)
        repository.commits([{"when": START - HOUR + MINUTE}, {"when": START + MINUTE}])
        git = f'git = {{ url = "{repository.url}"; branch = ["main", "bot/*"]; }};'
        watch = Watch(bench, [f'{HOURLY} backfill = "{"7d" if folder == "bot" else "1h"}"; {git}'])

        def read(what: str) -> None:
            watch.now += 2 * MINUTE
            nginx.requests()
            cost, requests = watch.quiet_tick("--all", peak=True), nginx.requests()
            expect(set(watch.states()) == {"ok"}, f"{what} was judged {watch.states()}")
            what = f"{number:,} {folder}/*, {what}"
            show(f"{what}, requests", count, len(requests))
            show(f"{what}, bytes", size, sum(request["bytes"] for request in requests))
            show(f"{what}, CPU", seconds, cost.cpu)

        read("first read")
        read("unchanged")
        for hour, (what, branch) in enumerate((("new commit", "main"), ("new branch", "bot/a")), 1):
            watch.now = START + hour * HOUR
            repository.commit(watch.now + MINUTE, branch=branch)
            read(what)


def over_ssh(bench: Bench) -> None:
    """an hourly agent's repository through sshd: the CPU of noshow and its ssh together"""
    sshd = bench.enter_context(importlib.import_module("test_git_ssh").GitSshd())
    repository = servers.Repository(sshd.root / "agent.git")
    repository.commits([{"when": hour} for hour in range(START - 30 * DAY, START + 1, HOUR)])
    url = f"ssh://{sshd.user}@127.0.0.1:{sshd.port}{repository.path}"
    keys = f'key_file = "{sshd.key_file}"; known_hosts = "{sshd.known_hosts}";'
    watch = Watch(bench, [f'{HOURLY} git = {{ url = "{url}"; {keys} }};'])
    for what, rounds in ("first read", 1), ("unchanged", bench.rounds):
        watch.now += 2 * MINUTE
        show(f"{what}, CPU", seconds, median(watch.quiet_tick("--all") for _ in range(rounds)).cpu)
        expect(set(watch.states()) == {"ok"}, f"it was judged {watch.states()}")
