"""Ticks compared with each other, and with doing nothing."""

from functools import partial

from figures import count, seconds, show, size
from harness import BRIEF_ROUNDS, DAY, HOUR, HOURLY, MINUTE, START
from harness import Bench, Fleet, Watch, hourly_log, iso, log_line, probe, state_file
from measure import Cost, expect, race


def scale(bench: Bench) -> None:
    """10,000 jobs against 1,000, all changed"""
    nginx = bench.nginx()
    fleets = [Fleet(bench, nginx.root, [nginx.url] * jobs).warmed() for jobs in (10_000, 1000)]
    many, few = race(bench.rounds, *(fleet.tick for fleet in fleets))
    show("wall time", seconds, many.wall, {"1,000 jobs": few.wall})
    show("CPU", seconds, many.cpu, {"1,000 jobs": few.cpu})
    show("peak memory", size, many.peak)


def idle(bench: Bench) -> None:
    """a tick with nothing due"""
    nginx = bench.nginx()
    for jobs in 10, 1000:
        watch = Fleet(bench, nginx.root, [nginx.url] * jobs).warmed(1).watch
        watch.now += MINUTE
        nginx.requests()
        ours, floor = race(bench.rounds * BRIEF_ROUNDS, watch.quiet_tick, bench.version)
        what = f"{jobs:,} jobs"
        show(f"wall time, {what}", seconds, ours.wall, {"--version": floor.wall})
        show(f"requests, {what}", count, len(nginx.requests()))


def memory(bench: Bench) -> None:
    """ten jobs over TLS, each with a repository, a run log in it, and a state file"""
    nginx, jobs, repositories = bench.nginx(tls=True), [], []
    hours = range(START - 30 * DAY, START, HOUR)
    state = nginx.write("state.json", state_file(hours[-1], hours[-1] + MINUTE))
    for i in range(10):
        repository = nginx.repository(f"agent{i}")
        repositories.append(repository)
        repository.commits([{"when": hour, "subject": log_line(hour)} for hour in hours])
        repository.commit(hours[-1] + MINUTE, files={"run-log.md": hourly_log(30 * DAY)})
        job = (
            HOURLY + probe("git", repository.url, nginx.ca_file) + 'log = { path = "run-log.md"; };'
        )
        jobs.append(job + probe("state", state, nginx.ca_file))

    def first_tick() -> Cost:
        return Watch(bench, jobs).quiet_tick(peak=True)

    settled = Watch(bench, jobs)
    settled.quiet_tick()
    expect(settled.states().count("ok") == 10 * len(hours), "the runs were not all seen")

    lines = [hourly_log(30 * DAY)]

    def after_a_push(rewrites: bool) -> Cost:
        settled.now += 1
        if rewrites:
            lines.pop()
        lines.append(f"{iso(settled.now)} ok: item {settled.now - START}\n")
        for repository in repositories:
            repository.commit(settled.now, files={"run-log.md": "".join(lines)})
        return settled.quiet_tick("--all", peak=True)

    (first,) = race(bench.rounds, first_tick)
    grown, rewritten, idle = race(
        bench.rounds,
        partial(after_a_push, rewrites=False),
        partial(after_a_push, rewrites=True),
        partial(settled.quiet_tick, "--all", peak=True),
    )
    show("peak memory, nothing new", size, idle.peak)
    show("peak memory, a push adds a line", size, grown.peak)
    show("peak memory, a push rewrites one", size, rewritten.peak)
    show("peak memory, 30 days of history", size, first.peak)
