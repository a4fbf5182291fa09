"""Files from a real OpenSSH server."""

import socket

import test_globs
from probing import LONG_AGO, Probing, at, log, state
from servers import Sshd, write_file


class OverSftp(test_globs.AnyPattern, Probing):
    def setUp(self):
        super().setUp()
        self.sshd = self.enterContext(Sshd())
        self.keys = {"key_file": self.sshd.key_file, "known_hosts": self.sshd.known_hosts}

    def put(self, files):
        for path, content in files.items():
            self.sshd.write(path, content)

    def job(self, kind, pattern):
        return {kind: {"url": f"{self.sshd.url}/{pattern}", **self.keys}}

    def test_one_file(self):
        url = self.sshd.write("run.log", log(at(1), at(2)))
        self.assert_reads([at(1), at(2)], "log", url, **self.keys)
        self.assert_refuses("no such file", "log", url + ".1", **self.keys)
        self.assert_refuses("a folder", "log", self.sshd.url + "/", **self.keys)
        self.assert_refuses("a folder", "log", self.sshd.url, **self.keys)
        big = self.sshd.write("big.json", b" " * (5 << 20))
        self.assert_refuses("limit of 4.0", "state", big, **self.keys)

    def test_the_usual_key_hosts_and_user(self):
        write_file(self.dir / ".ssh/id_ed25519", self.sshd.key_file.read_bytes())
        write_file(self.dir / ".ssh/known_hosts", self.sshd.known_hosts.read_bytes())
        url = self.sshd.write("run.log", log(at(1)))
        self.assert_reads([at(1)], "log", url.replace(f"{self.sshd.user}@", ""))

    def test_the_host_key_is_always_checked(self):
        url = self.sshd.write("run.log", log(at(1)))
        other = write_file(self.dir / "other", self.sshd.host_line(self.sshd.make_key("impostor")))
        for hosts in ({}, {"known_hosts": other}, {"known_hosts": write_file(self.dir / "no", "")}):
            self.assert_refuses("host key", "log", url, key_file=self.sshd.key_file, **hosts)
        self.sshd.run("ssh-keygen", "-H", "-f", "known_hosts")
        self.assert_reads([at(1)], "log", url, **self.keys)

    def test_a_key_that_is_not_let_in(self):
        settings = {**self.keys, "key_file": self.sshd.make_key("stranger")}
        self.assert_refuses("login refused", "log", self.sshd.write("run.log", ""), **settings)

    def test_a_server_that_says_nothing(self):
        with socket.create_server(("127.0.0.1", 0)) as silent:
            url = f"sftp://ann@127.0.0.1:{silent.getsockname()[1]}/runs/*"
            self.assert_refuses("timed out", "state", url, timeout="1s", **self.keys)

    def test_an_unchanged_file_costs_no_content(self):
        url = self.sshd.write("s.json", state(at(1, 5)), modified=LONG_AGO)
        self.watch(agent={"state": {"url": url, **self.keys}})
        self.tick(at(1, 30))
        self.assertEqual(self.sshd.activity()["bytes"], len(state(at(1, 5))))
        self.tick(at(2, 30))
        self.assertEqual(self.sshd.activity(), {"listed": 0, "opened": 1, "bytes": 0})
        self.sshd.write("s.json", state(at(3, 5)), modified=LONG_AGO + 1)
        self.tick(at(3, 30))
        self.assertEqual(self.states(), ["ok", "missing", "ok"])

    def test_of_many_finished_runs_the_newest_and_a_few_others_are_looked_at(self):
        for number in range(400):
            self.sshd.write(f"runs/{number}.json", state(at(-9) + number), modified=LONG_AGO)
        self.watch(agent={**self.job("state", "runs/*.json"), "max_runs": "none"})
        self.tick(at(0, 30))
        self.sshd.activity()
        self.tick(at(0, 45))
        activity = self.sshd.activity()
        self.assertEqual((activity["listed"], activity["bytes"]), (1, 0))
        self.assertIn(activity["opened"], range(70, 130))

        self.put({"runs/399.json": state(at(1, 5)), "runs/0.json": state(at(2, 5))})
        self.tick(at(1, 30))
        self.assertEqual(self.states()[-1], "ok")
        for minute in range(10, 59):
            self.tick(at(2, minute))
            if self.states()[-1] == "ok":
                break
        self.put({"runs/0.json": state(at(3, 5))})
        self.tick(at(3, 30))
        self.assertEqual(self.states()[-3:], ["ok", "ok", "ok"])
