"""The installed units: checked by systemd-analyze, and run by real systemd."""

import re
import subprocess
import threading
import time
import unittest
from pathlib import Path

from machine import Systemd, install
from probing import HOUR, iso
from servers import Fixture, Nginx, Repository, Scripted
from test_git_ssh import GitSshd

ROOT = Path(__file__).resolve().parents[2]
SERVICES = ("noshow.service", "noshow-alarm.service")
NOTIFIER = 'notifiers = ( { type = "webhook"; url_file = "secrets/hook-url"; } );\n'
DROP_IN = "/etc/systemd/system/noshow.service.d/test.conf"


def job(probe):
    return f'jobs = ( {{ name = "agent"; max_silence = "1h"; {probe} }} );\n'


class Analysis(unittest.TestCase):
    def test_the_services_are_rated_2_or_better(self):
        folder = self.enterContext(Fixture()).dir
        install(folder)
        for name in SERVICES:
            unit = folder / "usr/local/lib/systemd/system" / name
            command = ["systemd-analyze", "security", "--offline=true", "--threshold=20", unit]
            done = subprocess.run(command, capture_output=True, text=True)
            self.assertEqual(done.returncode, 0, done.stdout + done.stderr)


class Booted(unittest.TestCase):
    def setUp(self):
        self.machine = self.enterContext(Systemd())
        self.sh, self.write = self.machine.sh, self.machine.write
        self.sh("systemd-sysusers noshow.conf; systemd-tmpfiles --create noshow.conf")
        self.hook = self.enterContext(Scripted(lambda request: request.reply(200)))
        self.write("/etc/noshow/secrets/hook-url", f"{self.hook.url}/hook\n")
        self.write("/srv/run.log", f"{iso(time.time() - 2 * HOUR)} done\n")
        self.local_job = job('log = { url = "/srv/run.log"; };')

    def configure(self, text):
        self.write("/etc/noshow/noshow.conf", text)

    def drop_in(self, text):
        self.write(DROP_IN, text)
        self.sh("systemctl daemon-reload")

    def journal(self):
        return self.sh("journalctl --sync; journalctl --quiet -o cat -u noshow -u noshow-alarm")

    def show(self, name, unit="noshow.service"):
        return self.sh(f"systemctl show --value --property {name} {unit}")

    def tick(self, status=0):
        self.machine.attempt("systemctl start noshow.service")
        self.assertEqual(self.show("ExecMainStatus"), str(status), self.journal())

    def wait_for(self, condition):
        """Gives up only so that a fault cannot hang the suite."""
        for _ in range(2400):
            if condition():
                return
            time.sleep(0.05)
        self.fail(f"it never happened. The journal:\n{self.journal()}")

    def wait_for_alert(self, words):
        self.wait_for(lambda: any(words in each["body"].decode() for each in self.hook.seen))

    def test_the_units_are_valid(self):
        units = " ".join(f"/usr/local/lib/systemd/system/{n}" for n in (*SERVICES, "noshow.timer"))
        self.assertEqual(self.sh(f"systemd-analyze verify --recursive-errors=no {units}"), "")

    def test_the_timer_waits_for_a_config_then_probes_with_a_credential_and_alerts(self):
        self.write("/etc/systemd/system/noshow.timer.d/t.conf", "[Timer]\nOnUnitActiveSec=1s\n")
        self.sh("systemctl enable --now noshow.timer")
        self.wait_for(lambda: self.show("ConditionTimestampMonotonic") != "0")
        self.assertEqual((self.show("ConditionResult"), self.show("Result")), ("no", "success"))

        nginx = self.enterContext(Nginx(login=("watch", "letmein-4711")))
        repository = nginx.repository()
        repository.commit(int(time.time()) - 2 * HOUR, "The last sign of life")
        self.write("/etc/noshow/ca.pem", nginx.ca_file.read_bytes())
        self.write("/etc/noshow/secrets/password", "letmein-4711\n")
        access = 'user = "watch"; password_file = "secrets/password"; ca_file = "ca.pem";'
        self.configure(NOTIFIER + job(f'git = {{ url = "{repository.url}"; {access} }};'))
        self.wait_for_alert("The last sign of life")
        denied = self.machine.attempt("setpriv --reuid noshow cat /etc/noshow/secrets/password")
        self.assertIn("Permission denied", denied.stdout)

    def test_a_repository_over_ssh_with_its_key_among_the_secrets(self):
        sshd = self.enterContext(GitSshd())
        repository = Repository(sshd.root / "agent.git")
        repository.commit(int(time.time()) - 2 * HOUR, "The last sign of life")
        self.write("/etc/noshow/known_hosts", sshd.known_hosts.read_bytes())
        self.write("/etc/noshow/secrets/deploy-key", sshd.key_file.read_bytes())
        url = f"ssh://{sshd.user}@127.0.0.1:{sshd.port}{repository.path}"
        access = 'key_file = "secrets/deploy-key"; known_hosts = "known_hosts";'
        self.configure(NOTIFIER + job(f'git = {{ url = "{url}"; {access} }};'))
        self.tick()
        self.assertIn(b"The last sign of life", self.hook.seen[-1]["body"])

        repository.commit(int(time.time()) - 600, "Back at work")
        self.assertEqual(self.sh("noshow run --all"), "")
        self.assertIn(b"resolved", self.hook.seen[-1]["body"], self.journal())

    def test_with_no_secrets_alerts_reach_the_journal_and_little_else_does(self):
        self.configure(self.local_job)
        self.sh("rm /etc/noshow/secrets/*")
        self.tick()
        self.sh("rmdir /etc/noshow/secrets")
        self.tick()
        self.assertRegex(self.journal(), r"^\[noshow\] agent: ")
        self.assertNotRegex(self.journal(), "Starting|Finished")

    def test_a_config_that_vanishes_runs_on_and_is_alerted_once(self):
        self.configure(NOTIFIER + self.local_job)
        self.tick()
        self.hook.seen.clear()
        self.sh("rm /etc/noshow/noshow.conf")
        self.tick(status=2)
        self.wait_for(lambda: self.show("ExecMainCode", "noshow-alarm.service") == "1")
        (alert,) = self.hook.seen
        self.assertIn(b"cannot read /etc/noshow/noshow.conf", alert["body"])

    def start_a_tick_that_hangs(self, notifier=NOTIFIER):
        asked = threading.Event()
        source = self.enterContext(Scripted(lambda each: (asked.set(), each.server.closing.wait())))
        self.configure(notifier + job(f'log = {{ url = "{source.url}"; timeout = "none"; }};'))
        self.sh("systemctl start --no-block noshow.service")
        return asked

    def test_a_killed_tick_raises_the_alarm(self):
        self.wait_for(self.start_a_tick_that_hangs().is_set)
        self.sh(f"kill -9 {self.show('MainPID')}")
        self.wait_for_alert("a tick failed (signal KILL)")

    def test_a_hung_tick_raises_the_alarm_with_the_settings_of_the_drop_in(self):
        self.drop_in(f"[Service]\nEnvironment=HOOK={self.hook.url}/hook\nTimeoutStartSec=3s\n")
        self.start_a_tick_that_hangs('notifiers = ( { type = "webhook"; url_env = "HOOK"; } );\n')
        self.wait_for_alert("a tick did not finish in time")

    def test_a_web_server_can_read_what_is_published_but_not_the_database(self):
        example = (ROOT / "etc/examples/noshow.conf").read_text()
        settings = re.findall(r'^#(\w+ = "(/var/.*)";)', example, re.MULTILINE)
        self.assertEqual(len(settings), 3)
        self.configure("".join(line for line, _ in settings) + self.local_job)
        self.tick()
        read = "setpriv --reuid www-data --regid www-data --clear-groups cat"
        for _, path in settings:
            self.assertTrue(self.sh(f"{read} {path}"))
        self.assertIn("denied", self.machine.attempt(f"{read} /var/lib/noshow/noshow.db").stdout)

    def test_the_documented_drop_ins_open_a_private_home_and_a_web_root(self):
        self.sh(
            "groupadd agent; install -d -m 750 -g agent /home/agent; cd /home/agent; git init -q;"
            "git -c user.name=A -c user.email=a@example.com commit -q --allow-empty -m Work;"
            "install -d -o noshow /var/www/noshow"
        )
        publish = 'heartbeat_file = "/var/www/noshow/state.json";\n'
        self.configure(publish + job('git = { url = "/home/agent"; };'))
        self.tick()
        self.assertIn("Read-only file system", self.journal())
        self.assertNotIn('"ok"', self.sh("noshow slots --json"))

        page = (ROOT / "docs/install.md").read_text()
        lines = re.findall(r"`((?:SupplementaryGroups|ReadWritePaths)=.+?)`", page)
        self.drop_in("\n".join(["[Service]", *lines, ""]))
        self.tick()
        self.assertIn('"ok"', self.sh("cat /var/www/noshow/state.json"))
        self.assertIn('"ok"', self.sh("noshow slots --json"))

    def test_root_leaves_nothing_that_the_service_cannot_write(self):
        publish = 'heartbeat_file = "/var/cache/noshow/state.json";\n'
        self.configure(NOTIFIER + publish + self.local_job)
        self.sh("umask 077; noshow run; noshow ack agent; noshow pause agent --for 1h")
        self.wait_for_alert("agent")
        self.assertEqual(self.sh("find /var/lib/noshow /var/cache/noshow ! -user noshow"), "")
        self.tick()

    def test_check_accepts_secrets_that_only_root_can_read(self):
        self.configure(NOTIFIER + self.local_job)
        self.assertIn("is valid", self.sh("noshow check --notify"))
        self.wait_for_alert("A test from noshow")
