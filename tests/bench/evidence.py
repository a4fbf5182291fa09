"""Evidence that has piled up: a long log, and the folders of old runs."""

import os
from functools import partial
from pathlib import Path

from harness import BRIEF_ROUNDS, DAY, HOUR, HOURLY, MINUTE, START, TOPICS
from harness import Bench, Watch, iso, log_line, probe, servers, state_file
from measure import Cost, expect, measure, median, race
from scoreboard import seconds

LOG_SIZE, FOLDERS = 50_000_000, 100_000


def chatty_log(size: int) -> str:
    """A line of 100 bytes for each minute up to START."""
    return "".join(
        f"{iso(time)} ok: checked the {TOPICS[time // MINUTE % len(TOPICS)]} ".ljust(99, ".") + "\n"
        for time in range(START - size // 100 * MINUTE, START, MINUTE)
    )


def read_twice(bench: Bench, file: Path, url: str) -> tuple[Cost, Cost]:
    os.truncate(file, LOG_SIZE)
    watch = Watch(bench, [HOURLY + probe("log", url)])
    watch.now = START - 1
    first = watch.quiet_tick()
    with file.open("a") as log:
        log.write(log_line(START))
    watch.now = START + MINUTE
    again = watch.quiet_tick("--all")
    expect(set(watch.states()) == {"ok"}, "the log was not read to its end")
    return first, again


def large_log(bench: Bench) -> None:
    """a log of 50 MB, then the same with one more line"""
    nginx = bench.nginx()
    served, file = nginx.write("run.log", chatty_log(LOG_SIZE)), nginx.root / "run.log"
    for where, url in ("local", str(file)), ("HTTP", served):
        first, again = map(
            median, zip(*(read_twice(bench, file, url) for _ in range(bench.rounds)))
        )
        bench.board.limit(f"first read, wall time, {where}", seconds, first.wall, 1)
        whole = {"first read": first.cpu}
        bench.board.compare(f"one more line, CPU, {where}", seconds, again.cpu, whole, 0.2)


def dispatcher(bench: Bench, runs: Path, old_runs: int) -> Watch:
    """A folder for each run: ten of the last hours, and `old_runs` from over a month before."""
    recent = range(START - 10 * HOUR, START, HOUR)
    old = range(START - 40 * DAY - old_runs * MINUTE, START - 40 * DAY, MINUTE)
    for time in (*old, *recent):
        file = runs / f"run-{time}/state.json"
        file.parent.mkdir(parents=True)
        file.write_text(state_file(time, time + 30))
        for path in file, file.parent:
            os.utime(path, (time + 30, time + 30))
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
    bench.board.compare("wall time added to a tick", seconds, added, {"ls": listing.wall}, 1)
