"""noshow and its peers check the same state files, all of which have changed."""

import time
from pathlib import Path
from typing import Any

from harness import Bench, Fleet, servers
from measure import Cost, race
from peers import Blackbox, Monit
from scoreboard import count, seconds, size

FILES = 1000
DELAY = 0.1
MOST_CONNECTIONS = 50


def contest(
    bench: Bench,
    root: Path,
    origins: list[str],
    ca_file: Path | None = None,
    most_cpu: float | None = None,
    most_memory: float | None = None,
) -> None:
    scheme = "TLS" if ca_file else "HTTP"
    fleet = Fleet(bench, root, origins, ca_file).warmed()
    checks = Monit(bench, fleet.urls, ca_file).check, Blackbox(bench, fleet.urls, ca_file).check
    ours, monit, blackbox = race(bench.rounds, fleet.tick, *checks)
    cpu = {"Monit": monit.cpu, "blackbox": blackbox.cpu}
    memory = {"Monit": monit.peak, "blackbox": blackbox.peak}
    bench.board.compare(f"CPU, {scheme}", seconds, ours.cpu, cpu, most_cpu)
    bench.board.compare(f"peak memory, {scheme}", size, ours.peak, memory, most_memory)


def http(bench: Bench) -> None:
    """1,000 state files on one host, over HTTP"""
    nginx = bench.nginx()
    contest(bench, nginx.root, [nginx.url] * FILES, most_cpu=0.5)


def tls(bench: Bench) -> None:
    """1,000 state files on one host, over TLS"""
    nginx = bench.nginx(tls=True)
    contest(bench, nginx.root, [nginx.url] * FILES, nginx.ca_file, most_cpu=0.2, most_memory=0.75)


def ten(bench: Bench) -> None:
    """ten state files, where starting a process weighs most"""
    plain, secure = bench.nginx(), bench.nginx(tls=True)
    contest(bench, plain.root, [plain.url] * 10)
    contest(bench, secure.root, [secure.url] * 10, secure.ca_file)


def certify(bench: Bench, addresses: list[str]) -> Path:
    """A folder with hosts.pem, a self-signed certificate for all the addresses, and key.pem."""
    fixture = bench.enter_context(servers.Fixture())
    names = ",".join(f"IP:{address}" for address in addresses)
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes"
    request += f" -subj /CN=hosts -addext subjectAltName={names} -keyout key.pem -out hosts.pem"
    fixture.run(*request.split())
    return Path(fixture.dir)


def hosts(bench: Bench) -> None:
    """a host for each file, so that no connection is used twice: 1,000 over HTTP, 200 over TLS"""
    everywhere = [f"127.1.{i // 250}.{i % 250 + 1}" for i in range(FILES)]
    folder = certify(bench, everywhere[:200])
    for scheme, ssl, addresses in ("http", "", everywhere), ("https", "ssl", everywhere[:200]):
        port = servers.free_port()
        extra = "".join(f"listen {address}:{port} {ssl};" for address in addresses)
        extra += f"ssl_certificate {folder}/hosts.pem; ssl_certificate_key {folder}/key.pem;"
        nginx = bench.enter_context(servers.Nginx(tls=False, extra=extra))
        origins = [f"{scheme}://{address}:{port}" for address in addresses]
        contest(bench, nginx.root, origins, folder / "hosts.pem" if ssl else None)


def slow(bench: Bench) -> None:
    """1,000 state files on one host, with each reply 100 ms late"""
    clients: set[object] = set()

    def answer(request: Any) -> None:
        clients.add(request.client_address)
        time.sleep(DELAY)
        request.reply(200, (bench.folder / request.path.lstrip("/")).read_bytes())

    server = bench.enter_context(servers.Scripted(answer))
    fleet = Fleet(bench, bench.folder, [server.url] * FILES).warmed()
    connections = []

    def tick() -> Cost:
        clients.clear()
        cost = fleet.tick()
        connections.append(len(clients))
        return cost

    exporter = Blackbox(bench, fleet.urls, None, at_once=MOST_CONNECTIONS)
    ours, blackbox = race(bench.rounds, tick, exporter.check)
    # Monit checks one at a time, so a whole round would take it 100 s.
    monit = Monit(bench, fleet.urls[: FILES // 50], None).check()
    others = {"Monit (50 x 20)": monit.wall * 50, "blackbox": blackbox.wall}
    bench.board.compare("wall time", seconds, ours.wall, others, 1)
    bench.board.limit("connections", count, max(connections), MOST_CONNECTIONS)
