"""Ticks compared with each other, and with doing nothing."""

import json
from collections import defaultdict

from harness import BRIEF_ROUNDS, DAY, HOUR, HOURLY, MINUTE, START
from harness import Bench, Fleet, Watch, hourly_log, iso, log_line, probe, servers, state_file
from measure import Cost, expect, race
from scoreboard import MIB, count, seconds, size


def scale(bench: Bench) -> None:
    """10,000 jobs against 1,000, all changed"""
    nginx = bench.nginx()
    fleets = [Fleet(bench, nginx.root, [nginx.url] * jobs).warmed() for jobs in (10_000, 1000)]
    many, few = race(bench.rounds, *(fleet.tick for fleet in fleets))
    bench.board.compare("wall time", seconds, many.wall, {"1,000 jobs": few.wall}, 11)
    bench.board.compare("CPU", seconds, many.cpu, {"1,000 jobs": few.cpu}, 11)
    bench.board.limit("peak memory", size, many.peak, 100 * MIB)


def idle(bench: Bench) -> None:
    """a tick with nothing due"""
    nginx = bench.nginx()
    for jobs, most in (10, 1.5), (1000, 3):
        watch = Fleet(bench, nginx.root, [nginx.url] * jobs).warmed().watch
        watch.now += MINUTE
        nginx.requests()
        ours, floor = race(bench.rounds * BRIEF_ROUNDS, watch.quiet_tick, bench.version)
        what = f"{jobs:,} jobs"
        bench.board.compare(
            f"wall time, {what}", seconds, ours.wall, {"--version": floor.wall}, most
        )
        bench.board.limit(f"requests, {what}", count, len(nginx.requests()), 0)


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

    def after_a_push() -> Cost:
        settled.now += 1
        for repository in repositories:
            log = hourly_log(30 * DAY) + f"{iso(settled.now)} ok: item {settled.now - START}\n"
            repository.commit(settled.now, files={"run-log.md": log})
        return settled.quiet_tick("--all", peak=True)

    (first,) = race(bench.rounds, first_tick)
    pushed, idle = race(bench.rounds, after_a_push, lambda: settled.quiet_tick("--all", peak=True))
    bench.board.limit("peak memory, nothing new", size, idle.peak, 20 * MIB)
    bench.board.limit("peak memory, a push to each", size, pushed.peak, 20 * MIB)
    bench.board.limit("peak memory, 30 days of history", size, first.peak, 20 * MIB)


def plan_day(jobs: int, grace: int) -> tuple[dict[int, dict[int, str]], dict[str, int]]:
    """What each agent writes at each minute, and when each fault is there for a peer to see.

    A run takes ten minutes. One agent in ten skips its second run, and another fails it.
    """
    writes: dict[int, dict[int, str]] = defaultdict(dict)
    faults = {}
    for job in range(jobs):
        first = START + job % 5 * HOUR + job % 60 * MINUTE
        writes[START][job] = state_file(first - 6 * HOUR, first - 6 * HOUR + 10 * MINUTE)
        for run, slot in enumerate(range(first, START + DAY, 6 * HOUR)):
            skips, fails = run == 1 and job % 10 == 0, run == 1 and job % 10 == 1
            end = slot + 10 * MINUTE
            if skips or fails:
                faults[f"job{job}"] = slot + grace if skips else end
            if not skips:
                writes[slot][job] = state_file(slot, slot, "running")
                writes[end][job] = state_file(slot, end, "failed" if fails else "done")
    return writes, faults


def day(bench: Bench) -> None:
    """a simulated day of 100 jobs at four runs each, with a tick a minute"""
    jobs, grace, nginx = 100, 30 * MINUTE, bench.nginx()
    writes, faults = plan_day(jobs, grace)
    hook = bench.enter_context(servers.Scripted(lambda request: request.reply(200)))
    settings = (
        f'schedule = "{job % 60} {job % 5}-23/6 * * *"; grace = "{grace}s";'
        + probe("state", f"{nginx.url}/{job}.json")
        for job in range(jobs)
    )
    notifier = f'notifiers = ({{ name = "hook"; type = "webhook"; url = "{hook.url}/hook"; }});'
    watch, delays = Watch(bench, settings, notifier), {}
    for minute in range(START, START + DAY, MINUTE):
        for job, content in writes[minute].items():
            nginx.write(f"{job}.json", content, minute)
        watch.now = minute + 30
        watch.run("run")
        while hook.seen:
            for alert in json.loads(hook.seen.pop()["body"])["alerts"]:
                expect(alert["job"] in faults, f"a false alert: {alert}")
                if alert["event"] == "opened":
                    delays[alert["job"]] = (minute - faults[alert["job"]]) // MINUTE
    expect(delays.keys() == faults.keys(), f"no alert for {faults.keys() - delays.keys()}")
    asked = [f"job{request['path'].strip('/.json')}" for request in nginx.requests()]
    for title, number, requests in (
        ("requests", jobs, len(asked)),
        ("those of the healthy jobs", jobs - len(faults), sum(job not in faults for job in asked)),
    ):
        polled = {"polling each minute": float(number * DAY // MINUTE)}
        bench.board.compare(title, count, requests, polled, 0.1)
    bench.board.limit("minutes later, worst of 20 alerts", count, max(delays.values()), 0)
