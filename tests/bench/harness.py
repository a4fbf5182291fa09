"""What the cases share: servers, a noshow with its config, and agents that leave evidence."""

import importlib
import json
import shutil
import sys
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from measure import Cost, expect, measure
from provision import ROOT

sys.path.append(str(ROOT / "tests/e2e"))
servers: Any = importlib.import_module("servers")  # the tests' own, which have no annotations

MINUTE, HOUR, DAY = 60, 3600, 86400
START = 1767225600  # 2026-01-01, where the simulated clock begins
HOURLY = 'schedule = "0 * * * *";'
BRIEF_ROUNDS = 10  # times as many, for what takes milliseconds
SETTLING_TICKS = 24

TOPICS = "prices stock orders reviews sitemap backups invoices links images tickets feeds".split()


def iso(time: int) -> str:
    return f"{datetime.fromtimestamp(time, timezone.utc):%Y-%m-%dT%H:%M:%SZ}"


def state_file(started: int, beat: int, status: str = "done") -> str:
    return json.dumps({"status": status, "started_at": iso(started), "heartbeat": iso(beat)})


def log_line(time: int) -> str:
    return f"{iso(time)} ok: refreshed the {TOPICS[time // HOUR % len(TOPICS)]}\n"


def hourly_log(span: int) -> str:
    """A run a few minutes past each hour, up to START."""
    return "".join(log_line(hour + hour % 7 * MINUTE) for hour in range(START - span, START, HOUR))


def probe(kind: str, url: str | Path, ca_file: Path | None = None) -> str:
    trust = f' ca_file = "{ca_file}";' if ca_file else ""
    return f'{kind} = {{ url = "{url}";{trust} }};'


class Bench(ExitStack):
    """One case's folder and servers, which last until it ends."""

    def __init__(self, program: Path, folder: Path, rounds: int, keep: bool) -> None:
        super().__init__()
        self.program, self.folder, self.rounds = program, folder, rounds
        self.watches = 0
        if not keep:
            self.callback(shutil.rmtree, folder)

    def nginx(self, tls: bool = False) -> Any:
        return self.enter_context(servers.Nginx(tls=tls))

    def hosts(self, number: int, tls: bool) -> tuple[Any, list[str], Path | None]:
        """One nginx at so many addresses: it, its origins, and the certificate to trust."""
        addresses = [f"127.1.{i // 250}.{i % 250 + 1}" for i in range(number)]
        port, certificate = servers.free_port(), None
        extra = "".join(f"listen {address}:{port} {'ssl' * tls};" for address in addresses)
        if tls:
            fixture = self.enter_context(servers.Fixture())
            names = ",".join(f"IP:{address}" for address in addresses)
            request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes"
            request += f" -subj /CN=hosts -addext subjectAltName={names} -keyout key -out hosts.pem"
            fixture.run(*request.split())
            certificate = fixture.dir / "hosts.pem"
            extra += f"ssl_certificate {certificate}; ssl_certificate_key {fixture.dir}/key;"
        nginx = self.enter_context(servers.Nginx(tls=False, extra=extra))
        return nginx, [f"http{'s' * tls}://{address}:{port}" for address in addresses], certificate

    def version(self) -> Cost:
        return measure([self.program, "--version"])


class Watch:
    """A config and its database. Each job is the text of its settings, and is named job0, job1…"""

    def __init__(self, bench: Bench, jobs: Iterable[str], preamble: str = "") -> None:
        bench.watches += 1
        self.program, self.now = bench.program, START
        self.config = bench.folder / f"watch{bench.watches}/noshow.conf"
        self.database = self.config.with_name("noshow.db")
        self.configure(jobs, preamble)

    def configure(self, jobs: Iterable[str], preamble: str = "") -> None:
        rows = ",\n".join(f'{{ name = "job{i}"; {job} }}' for i, job in enumerate(jobs))
        servers.write_file(self.config, f"{preamble}\njobs = (\n{rows}\n);\n")

    def command(self, *arguments: str | Path) -> list[str | Path]:
        return [self.program, "-c", self.config, "--now", iso(self.now), *arguments]

    def run(self, *arguments: str | Path, peak: bool = False) -> Cost:
        return measure(self.command(*arguments), peak)

    def quiet_tick(self, *options: str, peak: bool = False) -> Cost:
        cost = self.run("run", *options, peak=peak)
        expect(not cost.output, f"a healthy job raised an alert: {cost.output[:1000]}")
        return cost

    def states(self, *arguments: str) -> list[str]:
        return [row["state"] for row in json.loads(self.run("slots", "--json", *arguments).output)]


class Fleet:
    """Hourly agents that each publish a state file under `root`, and a noshow that watches them."""

    def __init__(
        self, bench: Bench, root: Path, origins: Sequence[str], ca_file: Path | None = None
    ) -> None:
        """There is an agent for each of the `origins`, all of which serve `root`."""
        paths = [f"fleet{bench.watches}/{i}.json" for i in range(len(origins))]
        self.files = [root / path for path in paths]
        self.urls = [f"{origin}/{path}" for origin, path in zip(origins, paths)]
        self.watch = Watch(bench, (HOURLY + probe("state", url, ca_file) for url in self.urls))
        self.hour = START

    def tick(self) -> Cost:
        """Every agent runs once more, and noshow reads them all."""
        for file in self.files:
            servers.write_file(file, state_file(self.hour, self.hour + MINUTE), self.hour + MINUTE)
        self.watch.now = self.hour + 2 * MINUTE
        self.hour += HOUR
        cost = self.watch.quiet_tick("--all", peak=True)
        seen = self.watch.states(f"job{len(self.files) - 1}", "--since", "30m")
        expect(seen == ["ok"], f"the newest run was judged {seen}")
        return cost

    def warmed(self, ticks: int = SETTLING_TICKS) -> "Fleet":
        """A job's first ticks are cheaper than the rest, until its recent rows have built up."""
        for _ in range(ticks):
            self.tick()
        return self
