"""How many requests a workflow costs, against the tests' stand-in for GitHub."""

import importlib
from typing import Any

from figures import count, show
from harness import DAY, HOUR, MINUTE, START, Bench, Watch
from measure import expect

forges: Any = importlib.import_module("forges")  # from tests/e2e, which harness has put on the path

ANONYMOUS_LIMIT = 60


def requests_in_a_day(bench: Bench, runtime: int) -> list[int]:
    """When they were made, with a tick a minute. Each run begins 30 s after its slot."""
    github = bench.enter_context(forges.GitHub(limit=ANONYMOUS_LIMIT))
    for day in range(-30, 0):
        github.put(START + day * DAY + 2 * HOUR + 30, minutes=runtime // MINUTE)
    workflow = f'workflow = {{ url = "{github.repository}"; file = "nightly.yml"; }};'
    watch = Watch(bench, [f'schedule = "0 2 * * *"; {workflow}'])
    created = START + 2 * HOUR + 30
    for now in range(START, START + DAY, MINUTE):
        if now >= created:
            state = "success" if now >= created + runtime else "in_progress"
            github.put(created, state, minutes=runtime // MINUTE)
        watch.now = github.now = now
        watch.quiet_tick()
    expect(set(watch.states()) == {"ok"}, f"the runs were judged {watch.states()}")
    expect(all(status != 403 for _, _, status in github.asked), "the rate limit was spent")
    return [time for time, _, _ in github.asked]


def daily(bench: Bench) -> None:
    """a simulated day of a punctual daily workflow, read with no token"""
    for minutes in (10, 45, 120):
        times = requests_in_a_day(bench, minutes * MINUTE)
        worst_hour = max(sum(first <= time < first + HOUR for time in times) for first in times)
        show(f"{minutes} min run: requests a day", count, len(times))
        show(f"{minutes} min run: in any hour", count, worst_hour)
