"""What running something costs."""

import os
import statistics
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Cost:
    wall: float  # seconds
    cpu: float  # seconds, user and system
    peak: float = 0  # resident bytes
    traffic: float = 0  # bytes of replies
    output: str = field(default="", repr=False)


def expect(condition: object, otherwise: str) -> None:
    """A figure is worth nothing if the work behind it was not done."""
    if not condition:
        raise RuntimeError(otherwise)


def measure(command: Command, peak: bool = False, env: Mapping[str, str] = os.environ) -> Cost:
    """Runs a command, which must succeed.

    A child's peak memory starts at its parent's, so for `peak` GNU time stands in as a small
    parent. That adds about a millisecond, which the shortest commands are spared.
    """
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        words = ["time", "--format=%M"] * peak + [str(word) for word in command]
        streams = [(os.POSIX_SPAWN_DUP2, output.fileno(), 1)]
        streams += [(os.POSIX_SPAWN_DUP2, errors.fileno(), 2)]
        began = time.perf_counter()
        _, status, usage = os.wait4(os.posix_spawnp(words[0], words, env, file_actions=streams), 0)
        wall = time.perf_counter() - began
        output.seek(0)
        errors.seek(0)
        said, complained = output.read(), errors.read()
    expect(status == 0, f"{' '.join(words)} failed: {complained[-2000:]}{said[-2000:]}")
    resident = int(complained.split()[-1]) * 1024 if peak else 0
    return Cost(wall, usage.ru_utime + usage.ru_stime, resident, output=said)


def cpu_so_far(pid: int) -> float:
    """Of a live process and all its threads: the clock that clock_getcpuclockid(3) names."""
    return time.clock_gettime(~pid << 3 | 2)


def peak_so_far(pid: int) -> int:
    return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) * 1024


def median(costs: Iterable[Cost]) -> Cost:
    figures = ((cost.wall, cost.cpu, cost.peak, cost.traffic) for cost in costs)
    wall, cpu, peak, traffic = (statistics.median(column) for column in zip(*figures))
    return Cost(wall, cpu, peak, traffic)


def race(rounds: int, *contenders: Callable[[], Cost]) -> list[Cost]:
    """The median cost of each. They take turns, so that other load falls on all alike."""
    turns = [[contender() for contender in contenders] for _ in range(rounds)]
    return [median(costs) for costs in zip(*turns)]
