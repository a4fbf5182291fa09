"""Repositories through a real sshd."""

import json
import os
import shutil
import socket
import sys

from probing import Probing, at
from servers import Repository, Sshd, free_port
from test_git import AnyRepository


class GitSshd(Sshd):
    """Passes on the variable by which a client asks for protocol v2."""

    settings = ["AcceptEnv=GIT_PROTOCOL"]

    def start(self, command, *rest):
        super().start([*command, *(f"-o{setting}" for setting in self.settings)], *rest)


class OverSsh(Probing):
    filters = True

    def setUp(self):
        super().setUp()
        self.sshd = self.enterContext(GitSshd())
        self.repo = Repository(self.sshd.root / "it's a $(repo).git", self.filters)
        self.url = self.address(self.sshd)
        self.keys = {"key_file": self.sshd.key_file, "known_hosts": self.sshd.known_hosts}

    def address(self, sshd, port=None):
        return f"ssh://{sshd.user}@127.0.0.1:{port or sshd.port}{self.repo.path}"

    def _read_command(self, kind, source, settings):
        return super()._read_command(kind, source, {**self.keys, **settings})

    def watch(self, **jobs):
        super().watch(
            **{name: {**job, "git": {**self.keys, **job["git"]}} for name, job in jobs.items()}
        )

    def watch_git(self, others=(), **settings):
        self.watch(agent={"git": {"url": self.url, **settings}, **dict(others)})


class Filtered(AnyRepository, OverSsh):
    pass


class Sessions(OverSsh):
    def setUp(self):
        super().setUp()
        self.repo.commit(at(1, 5))

    def assert_fails(self, words, url=None, **settings):
        return self.assert_refuses(words, "git", url or self.url, **settings)

    def server_that_runs(self, command):
        class Forced(GitSshd):
            settings = [*GitSshd.settings, f"ForceCommand={command}"]

        sshd = self.enterContext(Forced())
        self.keys = {"key_file": sshd.key_file, "known_hosts": sshd.known_hosts}
        return self.address(sshd)

    def wrap_ssh(self, script):
        """Puts a Python script before ssh, which then runs with the script's `words`."""
        wrapper = self.dir / "bin/ssh"
        wrapper.parent.mkdir()
        real = shutil.which("ssh")
        wrapper.write_text(
            f"#!{sys.executable}\nimport os, sys\nwords = sys.argv[1:]\n{script}\n"
            f"os.execv({real!r}, ['ssh', *words])\n"
        )
        wrapper.chmod(0o755)
        self.env["PATH"] = f"{wrapper.parent}:{self.env['PATH']}"

    def test_the_short_form_of_address(self):
        self.wrap_ssh(f"words[:0] = ['-p', '{self.sshd.port}']")
        self.assert_reads([at(1, 5)], "git", f"{self.sshd.user}@127.0.0.1:{self.repo.path}")

    def test_a_short_address_that_is_a_secret_is_not_shown(self):
        self.wrap_ssh(f"words[:0] = ['-p', '{self.sshd.port}']")
        self.env["PLACE"] = f"{self.sshd.user}@127.0.0.1:/no/such-4711-place"
        self.watch(agent={"git": {"url_env": "PLACE"}})
        said = self.tick(at(1, 30)) + self.noshow("status").stdout
        self.assertIn("127.0.0.1:…: the server says", said)
        self.assertNotIn("4711", said)

    def test_the_login_is_no_secret(self):
        self.repo.commit(at(2), f"Work as {self.sshd.user}")
        self.assertEqual(self.read("git", self.url)[-1]["text"], f"Work as {self.sshd.user}")

    def test_an_account_that_has_only_gits_shell(self):
        url = self.server_that_runs('git-shell -c "$SSH_ORIGINAL_COMMAND"')
        self.assert_reads([at(1, 5)], "git", url)

    def test_keys_as_they_are_pasted(self):
        for name, path in self.keys.items():
            copy = self.dir / f"my %h {name}"
            copy.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().strip().replace(b"\n", b"\r\n"))
            copy.chmod(0o644)
            self.keys[name] = copy
        self.assert_reads([at(1, 5)], "git", self.url)

    def test_keys_that_do_not_let_it_in(self):
        self.assert_fails("the server refused the key", key_file=self.sshd.make_key("other"))
        self.assert_fails("holds no private key", key_file=f"{self.sshd.key_file}.pub")
        self.assert_fails("No such file or directory; set key_file", key_file=self.dir / "none")
        self.sshd.run("ssh-keygen", "-qp", "-N", "a passphrase", "-f", self.sshd.key_file)
        self.assert_fails("has no passphrase")

    def test_the_host_key_is_verified_and_never_learned(self):
        hosts = self.dir / "hosts"
        scan = f"`ssh-keyscan -p {self.sshd.port} 127.0.0.1 >> {hosts}`"
        self.assert_fails(scan, known_hosts=hosts)
        self.assertFalse(hosts.exists())
        hosts.write_text(self.sshd.host_line(self.sshd.make_key("other")))
        self.assert_fails("the host key is not the one in", known_hosts=hosts)

    def test_a_server_that_falls_back_to_protocol_v0(self):
        sshd = self.enterContext(Sshd())
        self.keys = {"key_file": sshd.key_file, "known_hosts": sshd.known_hosts}
        self.assert_fails("add `AcceptEnv GIT_PROTOCOL`", self.address(sshd))
        self.repo.git("update-ref", "-d", "refs/heads/main")
        self.assert_fails("add `AcceptEnv GIT_PROTOCOL`", self.address(sshd))

    def test_wrong_addresses(self):
        self.assert_fails("does not appear to be a git repository", self.url + "x")
        self.assert_fails("Connection refused", self.address(self.sshd, free_port()))
        self.assert_fails("an SSH address reads", "git@127.0.0.1:--help")
        self.assert_fails("an SSH address reads", "ssh://git@127.0.0.1:me/shop.git")
        self.env["PATH"] = str(self.dir)
        self.assert_fails("install OpenSSH's client")

    def test_servers_that_do_not_speak_git(self):
        for command, words in (
            ("echo Welcome; cat", "but it says: Welcome"),
            ("echo; echo No such repository >&2", "the server says: No such repository"),
            ("printf '000aERR no'", "the git server says: no"),
            ("true", "hung up"),
            ("yes 0005", "max_size"),
        ):
            with self.subTest(command):
                self.assert_fails(words, self.server_that_runs(command), max_size="1MB")

    def test_a_hang_fails_that_source_alone(self):
        silent = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        hung = {"url": self.address(self.sshd, silent.getsockname()[1]), "timeout": "1s"}
        self.watch(hung={"git": hung}, agent={"git": {"url": self.url}})
        self.tick(at(1, 30))
        self.assertEqual(self.states(), ["ok"])
        self.assertIn("timed out: no reply within 1 s", self.noshow("status").stdout)

    def test_a_refused_fetch_is_tried_another_way_in_a_new_session(self):
        self.repo.git("config", "uploadpackfilter.tree.allow", "false")
        self.assert_reads([at(1, 5)], "git", self.url)
        self.repo.git("config", "uploadpack.allowFilter", "false")
        self.assert_reads([at(1, 5)], "git", self.url)

    def test_a_request_that_is_larger_than_a_pipe(self):
        self.repo.commit(at(1, 6), files={f"runs/{n}/a": str(n) for n in range(3000)})
        self.assert_reads([at(1, 6)], "git", self.url, paths="runs/*/a")
        self.assert_reads([], "git", self.url, paths="runs/*/b")

    def test_a_host_gets_four_sessions_at_once_and_none_gets_the_environment(self):
        self.env["SOME_SECRET"] = "x"
        self.wrap_ssh(
            "import json\n"
            "siblings = open('/proc/{0}/task/{0}/children'.format(os.getppid())).read().split()\n"
            f"with open({str(self.dir / 'seen')!r}, 'a') as seen:\n"
            "    print(json.dumps([len(siblings), 'SOME_SECRET' in os.environ]), file=seen)"
        )
        for number in range(7):
            os.symlink(self.repo.path, f"{self.repo.path}{number}")
        self.watch(**{f"job{n}": {"git": {"url": f"{self.url}{n}"}} for n in range(7)})
        self.tick(at(1, 30))
        self.assertEqual([self.states(f"job{n}") for n in range(7)], [["ok"]] * 7)
        seen = [json.loads(line) for line in (self.dir / "seen").read_text().splitlines()]
        self.assertEqual((len(seen), max(seen)), (7, [4, False]))
        self.assertFalse(any(has_secret for _, has_secret in seen))
