"""What the benchmark needs: Debian's packages, and an optimised noshow."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build-bench"
SEARCH_PATH = os.environ["PATH"] + ":/usr/sbin"

# Each is also the name of its program.
PACKAGES = "monit prometheus-blackbox-exporter nginx fcgiwrap git curl openssl time".split()

# Debian starts a service on installing it, unless this hook forbids that.
INSTALL = """
hook=/usr/sbin/policy-rc.d
if [ ! -e $hook ]; then
    trap 'rm $hook' EXIT
    printf '#!/bin/sh\\nexit 101\\n' >$hook && chmod +x $hook
fi
apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends "$@" ||
    exit
for unit in "$@"; do
    systemctl disable "$unit.service" "$unit.socket" 2>/dev/null ||
        systemctl disable "$unit.service" 2>/dev/null || true
done
"""


def install_packages() -> None:
    missing = [name for name in PACKAGES if not shutil.which(name, path=SEARCH_PATH)]
    if missing:
        sudo = ["sudo"] if os.geteuid() else []
        subprocess.run([*sudo, "sh", "-c", INSTALL, "sh", *missing], check=True, stdout=sys.stderr)


def optimised_program() -> Path:
    if "NOSHOW" in os.environ:
        return Path(os.environ["NOSHOW"]).resolve()
    for command in (
        ["-S", str(ROOT), "-B", str(BUILD)],
        ["--build", str(BUILD), "--parallel", "2"],
    ):
        subprocess.run(["cmake", *command], check=True, stdout=subprocess.DEVNULL)
    return BUILD / "noshow"
