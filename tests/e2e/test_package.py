"""The .deb: what it holds, what lintian says, its life under dpkg, and the shells' completion."""

import os
import pty
import re
import shutil
import subprocess
import unittest

from machine import BUILD, Machine
from servers import Fixture, write_file

CONFIG = 'jobs = ( { name = "shop"; log = { url = "/srv/run.log"; }; } );\n'
TIMER_LINK = "/etc/systemd/system/timers.target.wants/noshow.timer"


def output(*command, **options):
    return subprocess.check_output(command, text=True, stderr=subprocess.STDOUT, **options)


def setUpModule():
    global deb, tree
    folder = unittest.enterModuleContext(Fixture()).dir
    output("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder)
    (deb,) = folder.glob("noshow_*.deb")
    tree = folder / "tree"
    output("dpkg-deb", "--extract", deb, tree)


class Contents(unittest.TestCase):
    def test_lintian_misses_only_the_licence(self):
        said = output("lintian", "--fail-on", "none", "--allow-root", deb)
        self.assertEqual(
            re.findall(r"^E: noshow: (\S+)", said, re.MULTILINE), ["no-copyright-file"]
        )

    def manual(self, page):
        env = {"PATH": os.environ["PATH"], "MANWIDTH": "120", "LANG": "C.UTF-8"}
        return output("man", "--local-file", tree / "usr/share/man" / page, env=env)

    def test_the_man_page_has_every_command(self):
        page = self.manual("man1/noshow.1.gz")
        commands = re.findall(r"^  (\w+)  ", output(os.environ["NOSHOW"], "--help"), re.MULTILINE)
        self.assertIn("run", commands)
        for command in commands:
            self.assertRegex(page, rf"\b{command}\b")

    def test_the_config_man_page_has_jobs_and_channels(self):
        page = self.manual("man5/noshow.conf.5.gz")
        for setting in ("max_silence", "ping_url", "routing_key"):
            self.assertIn(setting, page)

    def test_the_example_that_the_manual_starts_from_is_there(self):
        manual = (tree / "usr/share/doc/noshow/docs/install.md").read_text()
        self.assertIn("jobs = (", (tree / re.search(r"cp /(\S+)", manual)[1]).read_text())


class Life(unittest.TestCase):
    def setUp(self):
        self.machine = self.enterContext(Machine())
        self.sh = self.machine.sh
        shutil.copy(deb, self.machine.shared / "noshow.deb")
        # In case this machine has a noshow of its own.
        self.sh("dpkg --purge noshow; rm -rf /etc/noshow /var/lib/noshow /usr/local/bin/noshow")
        self.sh("dpkg --install /mnt/test/noshow.deb")
        self.machine.write("/etc/noshow/noshow.conf", CONFIG)

    def test_root_can_use_it_before_the_service_has_ever_run(self):
        self.sh(f"test -e {TIMER_LINK}; noshow run; test -s /var/lib/noshow/noshow.db")
        self.assertEqual(self.sh("find /var/lib/noshow ! -user noshow"), "")
        self.assertEqual(self.sh("stat -c '%U %a' /etc/noshow/secrets"), "root 700")

    def test_an_upgrade_keeps_the_history_and_a_disabled_timer(self):
        self.sh("noshow run; systemctl disable noshow.timer")
        database = self.sh("cksum /var/lib/noshow/noshow.db")
        self.sh(f"dpkg --install /mnt/test/noshow.deb; test ! -L {TIMER_LINK}")
        self.assertEqual(self.sh("cksum /var/lib/noshow/noshow.db"), database)

    def test_only_a_purge_removes_the_history_and_nothing_removes_the_config(self):
        self.sh("noshow run; dpkg --remove noshow; test -s /var/lib/noshow/noshow.db")
        self.sh(f"dpkg --purge noshow; test ! -e /var/lib/noshow; test ! -L {TIMER_LINK}")
        self.assertEqual(self.sh("cat /etc/noshow/noshow.conf"), CONFIG.strip())


class Completion(unittest.TestCase):
    """Each line is typed into a real shell, followed by a tab."""

    CASES = {
        "noshow mis": "missed",
        "noshow slots --sin": "slots --since",
        "noshow slots --state stu": "slots --state stuck",
        "noshow read tra": "read transcript",
        "noshow -c ot": "-c other.conf",
        "noshow ack sh": "ack shop",
        "noshow pause --for 1h shop sh": "pause --for 1h shop shop",
        "noshow -c other.conf explain ni": "-c other.conf explain night, $(false) shift",
    }

    def setUp(self):
        self.dir = self.enterContext(Fixture()).dir
        write_file(self.dir / "noshow.conf", CONFIG)
        write_file(self.dir / "other.conf", CONFIG.replace("shop", "night, $(false) shift"))

    def check(self, shell, start):
        # Completion asks the real program; the finished line goes to a function that records it.
        record = 'noshow() { if [ -t 1 ]; then echo "$*" >> lines; else command noshow "$@"; fi; }'
        typed = "".join(f"{line}\t\n" for line in self.CASES)
        keyboard, terminal = pty.openpty()
        env = {"PATH": f"{tree}/usr/bin:/usr/bin", "HOME": self.dir, "NOSHOW_CONFIG": "noshow.conf"}
        with subprocess.Popen(
            shell,
            cwd=self.dir,
            env={**env, "TERM": "vt100"},
            stdin=terminal,
            stdout=terminal,
            stderr=terminal,
            start_new_session=True,
        ), open(keyboard, "r+b", buffering=0) as screen:
            os.close(terminal)
            screen.write(f"{start}; {record}\n{typed}exit\n".encode())
            with self.assertRaises(OSError):  # how a terminal says that it has closed
                screen.readall()
        lines = (self.dir / "lines").read_text().splitlines()
        self.assertEqual([line.rstrip("=,") for line in lines], list(self.CASES.values()))

    def test_bash(self):
        start = f"XDG_DATA_DIRS={tree}/usr/share; . /usr/share/bash-completion/bash_completion"
        self.check(["bash", "--norc", "-i"], start)

    def test_zsh(self):
        folder = tree / "usr/share/zsh/vendor-completions"
        self.check(["zsh", "-f", "-i"], f"fpath+=({folder}); autoload compinit; compinit -u -D")
