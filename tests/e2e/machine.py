"""Throwaway systems in private namespaces, so that noshow is installed and run as it would be on
a server while this machine stays as it is. Both need root, and skip the test without it."""

import ctypes
import os
import re
import subprocess
import time
import unittest
from pathlib import Path

from servers import Fixture, write_file

BUILD = Path(os.environ["NOSHOW_PLAIN"]).parent
PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin"
CLONE_NEWNET = 0x40000000

# Each script starts in the fixture's folder, and ends in the new root at `root`.
BASICS = """
mount -t proc proc root/proc
mount --bind -o ro root/proc/sys root/proc/sys
mount -t sysfs -o ro sysfs root/sys
mount -t tmpfs -o mode=755 tmpfs root/dev
mkdir root/dev/shm root/dev/pts
for device in null zero full random urandom tty; do
    touch root/dev/$device && mount --bind /dev/$device root/dev/$device
done
mount -t devpts -o newinstance devpts root/dev/pts
ln -s pts/ptmx root/dev/ptmx && ln -s /proc/self/fd root/dev/fd
mkdir root/mnt/test root/.old && mount --bind shared root/mnt/test
cd root && pivot_root . .old && umount --lazy /.old
"""

COPY_ON_WRITE = f"""
mkdir root layers && mount -t tmpfs tmpfs layers && mkdir layers/upper layers/work
mount -t overlay -o lowerdir=/,upperdir=layers/upper,workdir=layers/work overlay root
mount -t tmpfs -o mode=755 tmpfs root/run
{BASICS}
touch /mnt/ready && exec sleep infinity
"""

BOOT = f"""
mkdir root && mount -t tmpfs -o mode=755 tmpfs root
(cd root && mkdir -p usr etc proc sys dev run home mnt srv var/lib && mkdir -m 1777 tmp var/tmp)
cp -a /bin /sbin /lib* root/
for file in alternatives ld.so.cache manpath.config nsswitch.conf os-release; do
    cp -a /etc/$file root/etc/
done
grep -E '^(root|nobody|www-data):' /etc/passwd > root/etc/passwd
grep -E '^(root|nogroup|www-data):' /etc/group > root/etc/group
# Without an id this would be a first boot, at which systemd enables the timer.
systemd-id128 new > root/etc/machine-id
mount --bind -o ro /usr root/usr
mount --bind -o ro installed/usr/local root/usr/local
cp -a units root/
{BASICS}
# Credentials reach a service by propagation, which systemd leaves to a container to set up.
mount --make-rshared /
mount -t cgroup2 cgroup2 /sys/fs/cgroup
touch /mnt/ready
units=/etc/systemd/system:/usr/local/lib/systemd/system:/units
exec env -i container=test SYSTEMD_UNIT_PATH=$units /lib/systemd/systemd --unit=timers.target
"""

TARGETS = "timers sysinit basic shutdown time-sync network-online local-fs".split()
UNITS = {
    **{f"{name}.target": "[Unit]\nDefaultDependencies=no\n" for name in TARGETS},
    "systemd-journald.service": "[Unit]\nDefaultDependencies=no\n"
    "[Service]\nType=notify\nExecStart=/lib/systemd/systemd-journald\nStandardOutput=null\n",
}


def install(folder):
    """Installs the build under `folder`, which stands for /."""
    command = ["cmake", "--install", BUILD, "--prefix", "/usr/local"]
    subprocess.run(command, env={**os.environ, "DESTDIR": folder}, check=True, capture_output=True)


class Machine(Fixture):
    """A copy-on-write view of this machine, with no network. It sees `shared` as /mnt/test."""

    def __init__(self):
        if os.geteuid() != 0:
            raise unittest.SkipTest("private namespaces need root")
        super().__init__()
        self.shared = self.dir / "shared"
        self.shared.mkdir()
        try:
            self.boot()
        except BaseException:
            self.close()
            raise

    def boot(self):
        self.enter(COPY_ON_WRITE)

    def enter(self, script, before=""):
        spaces = "--pid --fork --kill-child --mount --net --uts --ipc --cgroup"
        # The machine dies with the test, even one that is interrupted.
        start = f"setpriv --pdeathsig KILL unshare {spaces}"
        with open(self.dir / "output", "wb") as output:
            process = subprocess.Popen(
                ["sh", "-ec", f'{before}\nexec {start} sh -ec "$0"', script],
                cwd=self.dir,
                env={"PATH": PATH},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        self.processes.append(process)
        while process.poll() is None:
            children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
            if children and os.path.exists(f"/proc/{children[0]}/root/mnt/test"):
                self.pid, self.root = children[0], Path(f"/proc/{children[0]}/root")
                if (self.root / "mnt/ready").exists():
                    return
            time.sleep(0.02)
        said = (self.dir / "output").read_text().strip()
        if re.match("unshare:|mount:|pivot_root:", said):
            raise unittest.SkipTest(f"private namespaces were refused: {said}")
        raise RuntimeError(f"the machine did not start: {said}")

    def close(self):
        # unshare ignores SIGTERM. Its death takes the namespaces' processes with it.
        for process in self.processes:
            process.kill()
        super().close()

    def attempt(self, script):
        """Runs shell as the machine's root. Standard error is mixed into `stdout`."""
        return subprocess.run(
            ["nsenter", "--all", "--target", self.pid, "sh", "-ec", script],
            env={"PATH": PATH, "LANG": "C.UTF-8", "HOME": "/root"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def sh(self, script):
        done = self.attempt(script)
        if done.returncode != 0:
            raise AssertionError(f"`{script}` exited with {done.returncode}:\n{done.stdout}")
        return done.stdout.strip()

    def write(self, path, content):
        return write_file(self.root / path.lstrip("/"), content)


class Systemd(Machine):
    """An empty system with noshow under /usr/local, and real systemd as process 1. That knows only
    noshow's units, a journal and empty targets. This thread joins its network until close()."""

    cgroup = network = None

    def boot(self):
        install(self.dir / "installed")
        for name, text in UNITS.items():
            write_file(self.dir / "units" / name, text)
        self.make_cgroup()
        self.enter(BOOT, before=f"echo $$ > {self.cgroup}/cgroup.procs")
        while self.attempt("systemctl is-active timers.target").returncode != 0:
            if self.processes[0].poll() is not None:
                raise RuntimeError(f"systemd died: {(self.dir / 'output').read_text()}")
            time.sleep(0.05)
        self.sh("systemctl start systemd-journald")
        self.network = open("/proc/thread-self/ns/net")
        with open(f"/proc/{self.pid}/ns/net") as inside:
            self.join(inside)

    def make_cgroup(self):
        mounts = [line.split() for line in Path("/proc/mounts").read_text().splitlines()]
        own = Path("/proc/self/cgroup").read_text().split("0::")[-1].strip()
        try:
            top = next(mount[1] for mount in mounts if mount[2] == "cgroup2")
            (Path(top + own) / self.dir.name).mkdir()
        except (StopIteration, OSError) as refusal:
            raise unittest.SkipTest(f"no cgroup could be made for systemd: {refusal!r}")
        self.cgroup = Path(top + own) / self.dir.name

    @staticmethod
    def join(namespace):
        if ctypes.CDLL(None, use_errno=True).setns(namespace.fileno(), CLONE_NEWNET) != 0:
            raise OSError(ctypes.get_errno(), "setns")

    def close(self):
        if self.network:
            with self.network:
                self.join(self.network)
        super().close()
        if self.cgroup:
            while "populated 1" in (self.cgroup / "cgroup.events").read_text():
                time.sleep(0.02)
            for folder, _, _ in os.walk(self.cgroup, topdown=False):
                os.rmdir(folder)
