"""What the benchmark needs: Debian's packages, an optimised noshow, and the floor."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build-bench"
FLOOR = BUILD / "floor"
SEARCH_PATH = os.environ["PATH"] + ":/usr/sbin"

NAMESAKES = "monit prometheus-blackbox-exporter nginx fcgiwrap git curl openssl time strace".split()
PACKAGES = {name: name for name in NAMESAKES} | {"sshd": "openssh-server"}  # by their programs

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
    missing = [PACKAGES[name] for name in PACKAGES if not shutil.which(name, path=SEARCH_PATH)]
    if missing:
        sudo = ["sudo"] if os.geteuid() else []
        subprocess.run([*sudo, "sh", "-c", INSTALL, "sh", *missing], check=True, stdout=sys.stderr)


def optimised_program() -> Path:
    """Builds the floor, and noshow too unless $NOSHOW names one."""
    given = os.environ.get("NOSHOW")
    for command in (
        ["-S", str(ROOT), "-B", str(BUILD), "-DNOSHOW_TESTS=ON", "-DNOSHOW_WERROR=OFF"],
        ["--build", str(BUILD), "--parallel", "2", "--target", "floor", *["noshow"] * (not given)],
    ):
        subprocess.run(["cmake", *command], check=True, stdout=subprocess.DEVNULL)
    return Path(given).resolve() if given else BUILD / "noshow"
