"""A simulated day with a tick a minute, against polling each minute."""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from figures import count, seconds, show
from harness import DAY, HOUR, MINUTE, START, Bench, Watch, probe, servers, state_file
from measure import expect
from peers import Blackbox, Monit

GRACE = 30 * MINUTE
TICKS = DAY // MINUTE
PEER_ROUNDS = 40


def plan_day(jobs: int, has_faults: bool) -> tuple[dict[int, dict[int, str]], dict[str, int]]:
    """What each agent writes at each minute, and when each fault is there for a peer to see.

    A run takes ten minutes. With faults, one agent in ten skips a run and another fails one.
    """
    writes: dict[int, dict[int, str]] = defaultdict(dict)
    faults = {}
    for job in range(jobs):
        first = START + job % 5 * HOUR + job % 60 * MINUTE
        writes[START][job] = state_file(first - 6 * HOUR, first - 6 * HOUR + 10 * MINUTE)
        for run, slot in enumerate(range(first, START + DAY, 6 * HOUR)):
            skips, fails = (has_faults and run == 1 and job % 10 == fault for fault in (0, 1))
            end = slot + 10 * MINUTE
            if skips or fails:
                faults[f"job{job}"] = slot + GRACE if skips else end
            if not skips:
                writes[slot][job] = state_file(slot, slot, "running")
                writes[end][job] = state_file(slot, end, "failed" if fails else "done")
    return writes, faults


def play_day(
    bench: Bench, nginx: Any, origins: Sequence[str], ca_file: Path | None, has_faults: bool
) -> tuple[float, dict[str, int]]:
    """Returns the CPU time of all ticks, and how many minutes each fault's alert was late."""
    writes, faults = plan_day(len(origins), has_faults)
    hook = bench.enter_context(servers.Scripted(lambda request: request.reply(200)))
    settings = (
        f'schedule = "{job % 60} {job % 5}-23/6 * * *"; grace = "{GRACE}s";'
        + probe("state", f"{origin}/{job}.json", ca_file)
        for job, origin in enumerate(origins)
    )
    notifier = f'notifiers = ({{ name = "hook"; type = "webhook"; url = "{hook.url}/hook"; }});'
    watch, delays, cpu = Watch(bench, settings, notifier), {}, 0.0
    for minute in range(START, START + DAY, MINUTE):
        for job, content in writes[minute].items():
            nginx.write(f"{job}.json", content, minute)
        watch.now = minute + 30
        cpu += watch.run("run").cpu
        while hook.seen:
            for alert in json.loads(hook.seen.pop()["body"])["alerts"]:
                expect(alert["job"] in faults, f"a false alert: {alert}")
                if alert["event"] == "opened":
                    delays[alert["job"]] = (minute - faults[alert["job"]]) // MINUTE
    expect(delays.keys() == faults.keys(), f"no alert for {faults.keys() - delays.keys()}")
    return cpu, delays


def requests(bench: Bench) -> None:
    """the requests of a day of 100 jobs at four runs each, 20 of which go wrong once"""
    jobs, nginx = 100, bench.nginx()
    _, delays = play_day(bench, nginx, [nginx.url] * jobs, None, has_faults=True)
    asked = [f"job{request['path'].strip('/.json')}" for request in nginx.requests()]
    for title, number, made in (
        ("requests", jobs, len(asked)),
        ("those of the healthy jobs", jobs - len(delays), sum(job not in delays for job in asked)),
    ):
        show(title, count, made, {"polling each minute": number * TICKS})
    show("minutes later, worst of 20 alerts", count, max(delays.values()))


def ten_jobs(bench: Bench) -> None:
    """a day of ten such jobs on ten hosts over TLS; the peers' CPU is scaled from 40 polls"""
    nginx, origins, ca_file = bench.hosts(10, tls=True)
    days = {"all is well": False, "two go wrong for six hours": True}
    cpu = {day: play_day(bench, nginx, origins, ca_file, days[day])[0] for day in days}
    urls = [f"{origin}/{job}.json" for job, origin in enumerate(origins)]
    checks = {
        "Monit": Monit(bench, urls, ca_file).check,
        "blackbox": Blackbox(bench, urls, ca_file).check,
    }
    polling = {
        name: sum(check().cpu for _ in range(PEER_ROUNDS)) * TICKS / PEER_ROUNDS
        for name, check in checks.items()
    }
    for day in days:
        show(f"CPU, {day}", seconds, cpu[day], polling)
