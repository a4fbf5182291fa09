"""A folder for each run."""

import os
import time
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from figures import count, seconds, show, size
from harness import BRIEF_ROUNDS, DAY, HOUR, MINUTE, START
from harness import Bench, Watch, probe, servers, state_file
from measure import Cost, expect, measure, race

FOLDERS = 100_000
MEMBERS, RUNS_EACH = 1000, 100
SETTLING = 3  # seconds after which noshow trusts a file's time


def write_runs(runs: Iterable[tuple[Path, int]]) -> None:
    """Each is a folder, and when its run began."""
    for folder, began in runs:
        folder.mkdir(parents=True)
        (folder / "state.json").write_text(state_file(began, began + 30))
        os.utime(folder / "state.json", (began + 30, began + 30))


def dispatcher(bench: Bench, runs: Path, old_runs: int) -> Watch:
    """Ten runs of the last hours, and `old_runs` from over a month before."""
    recent = range(START - 10 * HOUR, START, HOUR)
    old = range(START - 40 * DAY - old_runs * MINUTE, START - 40 * DAY, MINUTE)
    write_runs((runs / f"run-{began}", began) for began in (*old, *recent))
    time.sleep(SETTLING)
    watch = Watch(bench, [probe("state", runs / "*/state.json")])
    watch.quiet_tick()
    expect(watch.states() == ["ok"] * len(recent), "the recent runs were not all seen")
    return watch


def old_folders(bench: Bench) -> None:
    """100,000 folders of old runs, against listing them with ls"""
    folder = bench.enter_context(servers.Fixture()).dir
    runs = folder / "many"
    watches = dispatcher(bench, runs, FOLDERS), dispatcher(bench, folder / "few", 0)
    ticks = [partial(watch.quiet_tick, "--all") for watch in watches]
    many, few, listing = race(
        bench.rounds * BRIEF_ROUNDS // 3, *ticks, partial(measure, ["ls", runs])
    )
    added = many.wall - few.wall
    show("wall time added to a tick", seconds, added, {"ls": listing.wall})


def listings(watch: Watch, runs: Path) -> int:
    """How often a tick opens the folder."""
    trace = watch.config.with_name("trace")
    measure(["strace", "--trace=openat", "--output", trace, *watch.command("run", "--all")])
    return trace.read_text().count(f'"{runs}/", ')


def fleet(bench: Bench) -> None:
    """1,000 members with 100 finished daily runs each, against 1,000 jobs with a folder each"""
    root, daily = bench.enter_context(servers.Fixture()).dir, 'schedule = "0 0 * * *";'

    def run_all(day: int) -> None:
        for member in range(MEMBERS):
            shared, own = root / f"runs/{day}-m{member}", root / f"m{member}/{day}"
            write_runs([(shared, day + MINUTE), (own, day + MINUTE)])

    for day in range(START - RUNS_EACH * DAY, START, DAY):
        run_all(day)
    time.sleep(SETTLING)
    members = f'state = {{ url = "{root}/runs/*/state.json"; each = "-(m[0-9]+)/"; }};'
    separate = (daily + probe("state", root / f"m{i}/*/state.json") for i in range(MEMBERS))
    watches = Watch(bench, [daily + members]), Watch(bench, separate)

    def tick(watch: Watch, now: int) -> Cost:
        watch.now = now
        return watch.quiet_tick("--all", peak=True)

    def compare(what: str, rounds: int, now: int) -> None:
        ours, jobs = race(rounds, *(partial(tick, watch, now) for watch in watches))
        show(f"{what}, CPU", seconds, ours.cpu, {"separate jobs": jobs.cpu})
        show(f"{what}, peak memory", size, ours.peak, {"separate jobs": jobs.peak})

    compare("first tick", 1, START - HOUR)
    compare("nothing new", bench.rounds, START - HOUR // 2)
    run_all(START)
    compare("a new run of each", 1, START + 5 * MINUTE)
    for watch in watches:
        seen = watch.states("--since", "1h")
        expect(seen == ["ok"] * MEMBERS, f"{seen.count('ok')} of the new runs were seen")
    show("listings in a tick", count, listings(watches[0], root / "runs"))
