"""noshow and its peers check the same state files, all of which have changed."""

import time
from pathlib import Path
from typing import Any

from figures import count, seconds, show, size
from harness import Bench, Fleet, servers
from measure import Cost, race
from peers import Blackbox, Floor, Monit

FILES = 1000
DELAY = 0.1
MOST_CONNECTIONS = 50


def contest(bench: Bench, root: Path, origins: list[str], ca_file: Path | None = None) -> None:
    scheme = "TLS" if ca_file else "HTTP"
    fleet = Fleet(bench, root, origins, ca_file).warmed()
    checks = {
        "floor": Floor(bench, fleet.urls, ca_file).check,
        "Monit": Monit(bench, fleet.urls, ca_file).check,
        "blackbox": Blackbox(bench, fleet.urls, ca_file).check,
    }
    ours, *others = race(bench.rounds, fleet.tick, *checks.values())
    costs = dict(zip(checks, others))
    show(f"CPU, {scheme}", seconds, ours.cpu, {name: costs[name].cpu for name in costs})
    show(f"peak memory, {scheme}", size, ours.peak, {name: costs[name].peak for name in costs})


def http(bench: Bench) -> None:
    """1,000 state files on one host, over HTTP"""
    nginx = bench.nginx()
    contest(bench, nginx.root, [nginx.url] * FILES)


def tls(bench: Bench) -> None:
    """1,000 state files on one host, over TLS"""
    nginx = bench.nginx(tls=True)
    contest(bench, nginx.root, [nginx.url] * FILES, nginx.ca_file)


def ten(bench: Bench) -> None:
    """ten state files, where starting a process weighs most"""
    plain, secure = bench.nginx(), bench.nginx(tls=True)
    contest(bench, plain.root, [plain.url] * 10)
    contest(bench, secure.root, [secure.url] * 10, secure.ca_file)


def hosts(bench: Bench) -> None:
    """a host for each file, so that no connection is used twice: 1,000 over HTTP, 200 over TLS"""
    for number, secure in (FILES, False), (200, True):
        nginx, origins, ca_file = bench.hosts(number, secure)
        contest(bench, nginx.root, origins, ca_file)


def slow(bench: Bench) -> None:
    """1,000 state files on one host, with each reply 100 ms late"""
    clients: set[object] = set()

    def answer(request: Any) -> None:
        clients.add(request.client_address)
        time.sleep(DELAY)
        request.reply(200, (bench.folder / request.path.lstrip("/")).read_bytes())

    server = bench.enter_context(servers.Scripted(answer))
    fleet = Fleet(bench, bench.folder, [server.url] * FILES).warmed(1)
    connections = []

    def tick() -> Cost:
        clients.clear()
        cost = fleet.tick()
        connections.append(len(clients))
        return cost

    exporter = Blackbox(bench, fleet.urls, None, at_once=MOST_CONNECTIONS)
    ours, blackbox = race(min(bench.rounds, 3), tick, exporter.check)
    # Monit checks one at a time, so a whole round would take it 100 s.
    monit = Monit(bench, fleet.urls[: FILES // 50], None).check()
    others = {"Monit (50 x 20)": monit.wall * 50, "blackbox": blackbox.wall}
    show("wall time", seconds, ours.wall, others)
    show("connections", count, max(connections))
