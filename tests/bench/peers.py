"""Monit, the blackbox exporter and floor.c, each checking state files that say "done".

The first two run as the daemons that they are meant to be, so a round costs them no start-up and no
reading of a config, as it does noshow. All verify certificates, against the one authority alone.
"""

import json
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote, urlsplit

from harness import Bench, servers
from measure import Cost, cpu_so_far, expect, measure, peak_so_far
from provision import FLOOR


class Floor:
    def __init__(self, bench: Bench, urls: Sequence[str], ca_file: Path | None) -> None:
        folder = Path(tempfile.mkdtemp(dir=bench.folder))
        (folder / "urls").write_text("".join(f"{url}\n" for url in urls))
        self.command = [FLOOR, folder / "urls", folder / "floor.db", *filter(None, [ca_file])]
        self.targets = len(urls)
        self.check()

    def check(self) -> Cost:
        cost = measure(self.command, peak=True)
        expect(int(cost.output) == self.targets, f"the floor stored {cost.output} states")
        return cost


class Monit:
    def __init__(self, bench: Bench, urls: Sequence[str], ca_file: Path | None) -> None:
        folder = bench.enter_context(servers.Fixture()).dir
        # Monit checks in order, so a connection to this port marks the end of a round.
        self.finish = bench.enter_context(socket.create_server(("127.0.0.1", 0)))
        self.finish.settimeout(120)
        self.log, config = folder / "log", folder / "monitrc"
        lines = ["set daemon 3600"]
        lines += [
            f"set {name} {folder / name}" for name in ("log", "pidfile", "idfile", "statefile")
        ]
        if ca_file:
            lines += [f"set ssl {{ verify: enable, cacertificatefile: {ca_file} }}"]
        for i, url in enumerate(map(urlsplit, urls)):
            lines += [
                f"check host job{i} with address {url.hostname} if failed port {url.port}"
                f' protocol {url.scheme} request "{url.path}" content = "done" then alert'
            ]
        port = self.finish.getsockname()[1]
        lines += [f"check host finish with address 127.0.0.1 if failed port {port} then alert\n"]
        config.write_text("\n".join(lines))
        config.chmod(0o600)

        command = [servers.program("monit"), "-I", "-c", config]
        # Without this, Monit also parses the system's whole bundle for each connection.
        env = {"SSL_CERT_FILE": str(ca_file)} if ca_file else {}
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, env=env)
        self.process = bench.enter_context(process)
        bench.callback(self.process.terminate)
        self._await_round()

    def _await_round(self) -> float:
        self.finish.accept()[0].close()
        ended = time.perf_counter()
        time.sleep(0.1)  # for it to go back to sleep
        said = self.log.read_text()
        expect("failed" not in said, f"Monit's checks failed: {said[:1000]}")
        return ended

    def check(self) -> Cost:
        pid = self.process.pid
        cpu, began = cpu_so_far(pid), time.perf_counter()
        self.process.send_signal(signal.SIGUSR1)
        return Cost(self._await_round() - began, cpu_so_far(pid) - cpu, peak_so_far(pid))


class Blackbox:
    """curl stands in for Prometheus, `at_once` scrapes at a time. Its CPU is not counted."""

    def __init__(
        self, bench: Bench, urls: Sequence[str], ca_file: Path | None, at_once: int = 4
    ) -> None:
        fixture, port = bench.enter_context(servers.Fixture()), servers.free_port()
        http = {
            "preferred_ip_protocol": "ip4",
            "fail_if_body_not_matches_regexp": ["done"],
            "tls_config": {"ca_file": str(ca_file or "")},
        }
        modules = {"state": {"prober": "http", "timeout": "30s", "http": http}}
        (fixture.dir / "config.yml").write_text(json.dumps({"modules": modules}))
        options = ["--config.file=config.yml", f"--web.listen-address=127.0.0.1:{port}"]
        fixture.start([servers.program("prometheus-blackbox-exporter"), *options], port)

        self.pid, self.targets = fixture.processes[0].pid, len(urls)
        self.scrape = ["curl", "--silent", "--parallel", "--parallel-immediate"]
        self.scrape += ["--parallel-max", str(at_once)]
        self.scrape += [f"127.0.0.1:{port}/probe?module=state&target={quote(url)}" for url in urls]
        self.check()

    def check(self) -> Cost:
        cpu = cpu_so_far(self.pid)
        scraped = measure(self.scrape)
        passed = scraped.output.count("\nprobe_success 1")
        expect(passed == self.targets, f"the exporter passed {passed} of {self.targets} probes")
        return Cost(scraped.wall, cpu_so_far(self.pid) - cpu, peak_so_far(self.pid))
