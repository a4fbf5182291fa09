"""What a year of history adds to a tick and to the commands."""

import hashlib
import os
import shutil
from functools import partial
from pathlib import Path

from figures import seconds, show
from harness import BRIEF_ROUNDS, DAY, HOURLY, Bench, Fleet, Watch, hourly_log, probe
from measure import expect, race
from provision import BUILD, ROOT

JOBS, DAYS = 1000, 365
JOBS_AT_ONCE = 25  # whose year is read by one tick


def year_of_history(bench: Bench) -> Path:
    """A database that noshow filled from a year's log, kept until its schema changes."""
    schema = hashlib.sha256((ROOT / "monitor/store/schema.c").read_bytes()).hexdigest()
    kept = BUILD / f"year-{schema[:12]}.db"
    if kept.exists():
        return kept
    print(f"  (making {kept}, once)", flush=True)
    log = bench.folder / "year.log"
    log.write_text(hourly_log(DAYS * DAY))
    watch = Watch(bench, [])
    for jobs in range(JOBS_AT_ONCE, JOBS + 1, JOBS_AT_ONCE):
        watch.configure([f'{HOURLY} backfill = "{DAYS + 1}d"; {probe("log", log)}'] * jobs)
        watch.quiet_tick()
    BUILD.mkdir(exist_ok=True)
    for outdated in BUILD.glob("year-*"):
        outdated.unlink()
    return Path(shutil.move(watch.database, kept.with_suffix(".draft"))).rename(kept)


def year(bench: Bench) -> None:
    """1,000 hourly jobs with a year of history, against the same with a day"""
    nginx = bench.nginx()
    old, new = (Fleet(bench, nginx.root, [nginx.url] * JOBS) for _ in range(2))
    shutil.copyfile(year_of_history(bench), old.watch.database)
    os.sync()  # or the ticks would wait for the copy to reach the disk
    behind, fresh = race(bench.rounds, old.warmed().tick, new.warmed().tick)
    kept = old.watch.states("job500", "--since", "400d").count("ok")
    expect(kept > DAYS * 24, f"only {kept} slots are left of the year")
    show("tick, wall time", seconds, behind.wall, {"a day": fresh.wall})
    show("tick, CPU", seconds, behind.cpu, {"a day": fresh.cpu})

    for name in "missed", "status", "explain":
        command = partial(old.watch.run, name, "job500")
        ours, floor = race(bench.rounds * BRIEF_ROUNDS, command, bench.version)
        show(f"{name} JOB", seconds, ours.wall, {"--version": floor.wall})
