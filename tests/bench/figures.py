"""Prints each figure beside what it is compared with."""

from collections.abc import Callable, Mapping

MIB = 1 << 20

Unit = Callable[[float], str]


def seconds(value: float) -> str:
    return f"{value:.2f} s" if abs(value) >= 1 else f"{value * 1000:.1f} ms"


def size(value: float) -> str:
    if value < 1024:
        return f"{value:.0f} B"
    return f"{value / MIB:.1f} MiB" if value >= MIB else f"{value / 1024:.1f} KiB"


def count(value: float) -> str:
    return f"{value:,.0f}"


def show(what: str, unit: Unit, ours: float, others: Mapping[str, float] | None = None) -> None:
    """Each of the others is followed by the ratio of ours to it."""
    against = "; ".join(
        f"{name} {unit(value)}" + (f" ({ours / value:.2f} x)" if value else "")
        for name, value in (others or {}).items()
    )
    print(f"  {what:44} {unit(ours):>10}  {against}".rstrip(), flush=True)
