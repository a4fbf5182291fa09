"""Large files: what one more line costs, and how much memory the largest take."""

import json
import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from figures import seconds, show, size
from harness import DAY, HOURLY, MINUTE, START, TOPICS
from harness import Bench, Watch, iso, log_line, probe, servers
from measure import Cost, expect, median

SMALLER, LARGER = 5_000_000, 50_000_000


def chatty_log(size: int) -> str:
    """A line of 100 bytes for each minute up to START."""
    return "".join(
        f"{iso(time)} ok: checked the {TOPICS[time // MINUTE % len(TOPICS)]} ".ljust(99, ".") + "\n"
        for time in range(START - size // 100 * MINUTE, START, MINUTE)
    )


def event(time: int, **fields: object) -> str:
    return json.dumps({"timestamp": iso(time), "session_id": "bench", **fields}) + "\n"


def tool_call(time: int, number: int) -> str:
    """Two events, of 2 kB together."""
    use = {"type": "tool_use", "id": f"t{number}", "name": "Read", "input": {"path": f"f{number}"}}
    result = {"type": "tool_result", "tool_use_id": use["id"], "content": f"{number:9}" * 180}
    asked = event(time, type="assistant", message={"content": [use]})
    return asked + event(time, type="user", message={"content": [result]})


def transcript(size: int) -> str:
    """Of a run that began ten minutes before START, and is going on."""
    calls = (tool_call(START - MINUTE, number) for number in range(size // len(tool_call(0, 0))))
    return event(START - 10 * MINUTE, type="system", subtype="init") + "".join(calls)


@dataclass
class Place:
    name: str
    file: Path
    settings: str  # of a probe that reads it
    traffic: Callable[[], int]  # bytes since the last call


def places(bench: Bench) -> list[Place]:
    nginx, sshd = bench.nginx(), bench.enter_context(servers.Sshd())
    keys = f'key_file = "{sshd.key_file}"; known_hosts = "{sshd.known_hosts}";'

    def served() -> int:
        return sum(request["bytes"] for request in nginx.requests())

    return [
        Place("local", nginx.root / "file", f'url = "{nginx.root}/file";', lambda: 0),
        Place("HTTP", nginx.root / "file", f'url = "{nginx.url}/file";', served),
        Place(
            "sftp",
            sshd.root / "file",
            f'url = "{sshd.url}/file"; {keys}',
            lambda: int(sshd.activity()["bytes"]),
        ),
    ]


def follow(bench: Bench, place: Place, kind: str, content: str) -> tuple[Cost, Cost, Cost]:
    """The first read, one after the file has grown, and one when it has not."""
    servers.write_file(place.file, content, START - 1)
    schedule = HOURLY if kind == "log" else ""
    watch = Watch(bench, [f"{schedule} {kind} = {{ {place.settings} }};"])
    watch.now = START - 1

    def tick() -> Cost:
        place.traffic()
        return replace(watch.quiet_tick("--all", peak=True), traffic=place.traffic())

    first, grown = tick(), []
    for time in range(START, START + bench.rounds):
        with place.file.open("a") as file:
            file.write(log_line(time) if kind == "log" else tool_call(time, time))
        os.utime(place.file, (time, time))
        watch.now = time + 1
        grown.append(tick())
    unchanged = tick()

    failure = event(time + 1, type="result", subtype="error_during_execution", num_turns=9)
    with place.file.open("a") as file:
        file.write(f"{iso(time + 1)} failed\n" if kind == "log" else failure)
    expect("fail" in watch.run("run", "--all").output, "a failure at the end was not seen")
    return first, median(grown), unchanged


def tails(bench: Bench) -> None:
    """a log and a transcript of 50 MB, then the same with one more line, against those of 5 MB"""
    everywhere = places(bench)
    for kind, make in ("log", chatty_log), ("transcript", transcript):
        contents = make(LARGER), make(SMALLER)
        for place in everywhere:
            (first, grown, same), smaller = (follow(bench, place, kind, text) for text in contents)
            what = f"{kind}, {place.name}"
            show(f"{what}: first read, CPU", seconds, first.cpu, {"5 MB": smaller[0].cpu})
            show(f"{what}: one more line, CPU", seconds, grown.cpu, {"5 MB": smaller[1].cpu})
            if place.name != "local":
                show(f"{what}: one more line, content", size, grown.traffic)
                show(f"{what}: unchanged, content", size, same.traffic)


def largest(bench: Bench) -> None:
    """the first read of a log of 1,000,000 entries within backfill, and of ten at once"""
    nginx, entries = bench.nginx(), 1_000_000
    times = (START - 29 * DAY + 29 * DAY * number // entries for number in range(entries))
    url = nginx.write("run.log", "".join(f"{iso(t)} ok: item {t % 99991}\n" for t in times))
    for what, logs in ("one log", 1), ("ten logs", 10):
        watch = Watch(bench, [HOURLY + probe("log", f"{url}?{i}") for i in range(logs)])
        watch.now = START - 1
        ticks: list[Cost] = []
        while not ticks or watch.states("--since", "2h").count("ok") < 2 * logs:
            expect(len(ticks) <= logs, "the logs were not all read")
            ticks.append(watch.run("run", "--all", peak=True))
        show(f"{what}: peak memory", size, max(tick.peak for tick in ticks))
        show(f"{what}: CPU, in {len(ticks)} ticks", seconds, sum(tick.cpu for tick in ticks))
