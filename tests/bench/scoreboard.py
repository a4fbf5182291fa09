"""Prints each figure beside what it is compared with, and its target."""

from collections.abc import Callable

MIB = 1 << 20

Unit = Callable[[float], str]


def seconds(value: float) -> str:
    return f"{value:.2f} s" if abs(value) >= 1 else f"{value * 1000:.1f} ms"


def size(value: float) -> str:
    return f"{value / MIB:.1f} MiB" if value >= MIB else f"{value / 1024:.1f} KiB"


def count(value: float) -> str:
    return f"{value:,.0f}"


class Scoreboard:
    def __init__(self) -> None:
        self.met = self.missed = 0

    def heading(self, text: str) -> None:
        print(f"\n{text}", flush=True)

    def compare(
        self, what: str, unit: Unit, ours: float, others: dict[str, float], most: float | None
    ) -> None:
        """`most` is the highest ratio to the least of the others that meets the target."""
        ratio = ours / min(others.values())
        against = ", ".join(f"{name} {unit(value)}" for name, value in others.items())
        verdict = "" if most is None else self._judge(ratio <= most, f"{most:g} x")
        self._print(what, unit(ours), against, f"{ratio:.2f} x", verdict)

    def limit(self, what: str, unit: Unit, ours: float, most: float) -> None:
        self._print(what, unit(ours), "", "", self._judge(ours <= most, unit(most)))

    def _judge(self, is_met: bool, target: str) -> str:
        self.met += is_met
        self.missed += not is_met
        return f"{'met' if is_met else 'MISSED':6} (at most {target})"

    @staticmethod
    def _print(what: str, ours: str, against: str, ratio: str, verdict: str) -> None:
        print(f"  {what:32} {ours:>10}  {against:38} {ratio:>8}  {verdict}".rstrip(), flush=True)
