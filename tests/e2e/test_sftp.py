"""Files from a real OpenSSH server."""

import socket

import test_globs
from probing import Probing, at, log, state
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

    def test_a_finished_run_is_fetched_once(self):
        self.put({"runs/a.json": state(at(1, 5))})
        self.watch(agent=self.job("state", "runs/*.json"))
        self.tick(at(1, 30))
        self.put({"runs/a.json": state(at(2, 5))})
        self.tick(at(2, 30))
        self.assertEqual(self.states(), ["ok", "missing"])
