"""Each command on a usual input and on one ten times larger."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from evidence import chatty_log
from figures import seconds, show
from harness import DAY, HOUR, HOURLY, START, Bench, Watch, hourly_log, log_line, probe, servers
from measure import Cost, race


def commands_on(bench: Bench, times: int) -> dict[str, Callable[[], Cost]]:
    """Usual are ten hourly jobs with 30 days of history, a 1 MB log, and 1,000 commits."""
    folder = Path(tempfile.mkdtemp(dir=bench.folder))
    run_log = servers.write_file(folder / "run.log", hourly_log(30 * DAY))
    long_log = servers.write_file(folder / "long.log", chatty_log(times * 1_000_000))
    repository = servers.Repository(folder / "agent.git")
    slots = range(START - times * 1000 * HOUR, START, HOUR)
    repository.commits([{"when": slot, "subject": log_line(slot)[21:]} for slot in slots])
    watch = Watch(bench, [HOURLY + probe("log", run_log)] * 10 * times)
    watch.quiet_tick()
    lines = {
        "init": ["init", repository.path],
        "read log": ["read", "log", long_log, "--json"],
        "read git": ["read", "git", repository.path, "--json"],
        "check": ["check"],
        "status": ["status"],
        "slots --json": ["slots", "--json"],
        "report --html": ["report", "--html", "-"],
        "report --prometheus": ["report", "--prometheus", "-"],
    }
    return {name: partial(watch.run, *line) for name, line in lines.items()}


def growth(bench: Bench) -> None:
    """the other commands on ten times their usual input (CPU)"""
    larger, usual = commands_on(bench, 10), commands_on(bench, 1)
    for name in usual:
        large, small = race(bench.rounds, larger[name], usual[name])
        show(name, seconds, large.cpu, {"usual": small.cpu})
