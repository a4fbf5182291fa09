"""The limits of docs/limits.md, under a cap on memory and CPU time."""

import gzip
import hashlib
import json
import os
import random
import re
import struct
import zlib
from pathlib import Path

from probing import DAY, at, iso, log, state
from servers import Nginx, Repository, Scripted, write_file
from trouble import MEGABYTE, Watcher, capped, describe

CAP = capped(megabytes=400, seconds=20)


def packet(data):
    return b"%04x%s" % (len(data) + 4, data)


def pack(*blobs):
    """A git pack of blobs of zeros, of those sizes."""
    objects = {}
    for size in set(blobs):
        header = [0x30 | size & 15] + [size >> bit & 127 for bit in range(4, size.bit_length(), 7)]
        objects[size] = bytes([0x80 | byte for byte in header[:-1]] + header[-1:])
        objects[size] += zlib.compress(bytes(size), 1)
    body = b"PACK" + struct.pack(">II", 2, len(blobs)) + b"".join(map(objects.get, blobs))
    return body + hashlib.sha1(body).digest()


class Sources(Watcher):
    """Each source is read in one tick with that of a job which is missing."""

    def tick_beside_another(self, **probes):
        self.database.unlink(missing_ok=True)
        self.database.with_name(".noshow.db.lock").unlink(missing_ok=True)
        self.configure({"big": probes, "small": self.logged("s", at(0, 5))})
        self.assert_told(self.tick(at(1, 30), **CAP), "opened missing small")

    def assert_refused(self, words, **probes):
        self.tick_beside_another(**probes)
        self.assertIn(words, self.noshow("status", "big", "--json", exits=(0, 1), plain=True))

    def assert_read(self, **probes):
        """The source shows a run at 01:05."""
        self.tick_beside_another(**probes)
        self.assertEqual(self.states("big")[-1], "ok")

    def file(self, content, size=None):
        path = write_file(self.dir / "file", content)
        if size:
            os.truncate(path, size)
        return path

    def serve(self, body, **headers):
        return self.enterContext(Scripted(lambda request: request.reply(200, body, headers))).url

    def serve_pack(self, content):
        def answer(request):
            if request.command == "GET":
                lines = [b"version 2\n", b"ls-refs\n", b"fetch=shallow filter\n"]
            elif b"ls-refs" in request.body:
                lines = [b"1" * 40 + b" HEAD\n", b"1" * 40 + b" refs/heads/main\n"]
            else:
                pieces = range(0, len(content), 60000)
                lines = [b"packfile\n", *(b"\1" + content[at : at + 60000] for at in pieces)]
            request.reply(200, b"".join(map(packet, lines)) + b"0000")

        return self.enterContext(Scripted(answer)).url

    def test_the_size_of_a_file(self):
        for kind, limit in (("state", 4), ("log", 64), ("transcript", 64)):
            for size in (limit * MEGABYTE + 1, 100_000 * MEGABYTE):
                with self.subTest(kind, size=size):
                    self.assert_refused("max_size", **{kind: {"url": self.file("", size)}})
        self.assert_read(state={"url": self.file(state(at(1, 5)).ljust(4 * MEGABYTE))})
        self.assert_read(log={"url": self.file(log(at(1, 5)).ljust(64 * MEGABYTE, "x"))})

    def test_a_reply_that_never_ends(self):
        def flood(request):
            request.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            while True:
                request.wfile.write(bytes(MEGABYTE))

        url = self.enterContext(Scripted(flood)).url
        for kind in ("git", "log", "state"):
            with self.subTest(kind):
                self.assert_refused("larger than the limit", **{kind: {"url": url}})

    def test_a_reply_that_inflates(self):
        url = self.serve(gzip.compress(bytes(70 * MEGABYTE), 1), **{"Content-Encoding": "gzip"})
        self.assert_refused("limit of 64.0 MiB (max_size)", log={"url": url})

    def test_many_large_replies_at_once(self):
        url = self.serve(gzip.compress(bytes(70 * MEGABYTE), 1), **{"Content-Encoding": "gzip"})
        jobs = {f"big-{number}": {"log": {"url": f"{url}/{number}"}} for number in range(30)}
        self.configure({**jobs, "small": self.logged("s", at(0, 5))})
        self.assert_told(self.tick(at(1, 30), **CAP), "opened missing small")

    def test_packs(self):
        for words, content in (
            ("a file in the repository inflates", pack(64 * MEGABYTE + 1)),
            ("the pack inflates", pack(*[60 * MEGABYTE] * 9)),
            ("a million objects", pack(*[0] * 1_000_001)),
        ):
            with self.subTest(words):
                self.assert_refused(words, git={"url": self.serve_pack(content)})

    def test_the_fetches_of_one_read(self):
        repository = self.enterContext(Nginx(tls=False)).repository()
        path = "d/" * 150 + "state.json"
        repository.commit(at(1, 5), files={path: state(at(1, 5))})
        git = {"url": repository.url, "optional": True}
        self.assert_refused("more than 100 fetches", git=git, state={"path": path})

    def test_files_past_the_bytes_of_one_read_follow_in_the_next(self):
        repository = self.enterContext(Nginx(tls=False)).repository()
        filler, files = random.Random(1), {}
        for hour in range(12):
            run = json.loads(state(at(hour, 5))) | {"more": filler.randbytes(450_000).hex()}
            files[f"{hour}.json"] = json.dumps(run)
        repository.commit(at(11, 5), files=files)
        git = {"url": repository.url, "optional": True, "max_size": "1MB"}
        self.configure({"big": {"git": git, "state": {"path": "*.json", "max_size": "1MB"}}})
        self.assertEqual(self.tick(at(11, 30)), [])
        self.assertNotEqual(self.states("big"), ["ok"] * 12)
        self.assertNotIn("missing", self.states("big"))
        self.assertEqual(self.tick(at(11, 31), "--all"), [])
        self.assertEqual(self.states("big"), ["ok"] * 12)

    def test_the_entries_of_a_log(self):
        self.assert_refused(
            "4000000 entries", log={"url": self.file("1790816700 ok\n" * 4_000_001)}
        )

    def test_the_rest_of_a_long_line_is_not_looked_at(self):
        line = f"{iso(at(1, 5))} done {'x' * 4096} boom\n"
        self.assert_read(log={"url": self.file(line), "failed": "boom"})

    def test_the_columns_of_a_table(self):
        for columns, verdict in (64, "failed"), (65, "ok"):
            rows = (
                ["time", *(f"c{number}" for number in range(columns - 2)), "exit_code"],
                [iso(at(1, 5)), *["7"] * (columns - 2), "1"],
            )
            name, url = f"of-{columns}", self.file("\n".join(map(",".join, rows)))
            self.configure({name: {"log": {"url": url}}})
            self.tick(at(1, 30))
            self.assertEqual(self.states(name), [verdict])

    def test_history_past_the_commits_of_one_read_is_not_judged(self):
        repository = Repository(self.dir / "repository")
        repository.commit(at(0, 5))
        self.configure({"big": {"git": {"url": repository.path, "author": "^agent"}}})
        self.tick(at(0, 30))
        repository.commits([{"when": at(2, 5), "author": "ann", "files": {}}] * 100_001)
        self.tick(at(3, 30), **CAP)
        self.assertEqual(self.states("big"), ["ok", "unknown", "unknown", "missing"])

    def test_branches_that_give_no_hint(self):
        for branches, is_named in (100_000, True), (100_001, False):
            repository = Repository(self.dir / f"repository-{branches}")
            tip = repository.commit(at(0, 5))
            repository.commit(at(1, 5), branch="quiet-river")
            refs = "".join(f"{tip} refs/heads/b{number}\n" for number in range(branches - 2))
            write_file(repository.path / "packed-refs", refs)
            name = f"of-{branches}"
            self.configure({name: {"git": {"url": repository.path}}})
            self.tick(at(1, 30), **CAP)
            self.assertEqual("quiet-river" in self.noshow("explain", name), is_named)

    def test_nesting(self):
        self.assert_refused("depth", state={"url": self.file("[" * 100_000)})
        self.assert_refused("not the output", transcript={"url": self.file("[" * 100_000)})
        self.assert_read(log={"url": self.file(log(at(1, 5)) + '{"a":\n' * 200_000)})

    def test_json_of_very_many_values(self):
        def crowded(size, **members):
            text = json.dumps(members)
            return text[:-1] + ',"more":[' + "{}," * ((size - 200) // 3) + "{}]}\n"

        text = crowded(4 * MEGABYTE, heartbeat=iso(at(1, 5)))
        self.assert_refused("too many values", state={"url": self.file(text)})
        result = {"type": "result", "subtype": "success", "timestamp": iso(at(1, 5))}
        text = crowded(8 * MEGABYTE, type="assistant") + json.dumps(result)
        self.assert_read(transcript={"url": self.file(text)})

    def test_a_regex_that_explodes_on_one_line(self):
        text, pattern = "a" * 60 + "!", "(a|aa)+$"
        url = self.file(f"{iso(at(1, 5))} {text}\n")
        self.assert_refused("too much work", log={"url": url, "match": pattern})
        repository = Repository(self.dir / "repository")
        repository.commit(at(1, 5), text)
        self.assert_refused("too much work", git={"url": repository.path, "subject": pattern})

    def test_a_regex_that_is_slow_on_every_line(self):
        url = self.file(f"{iso(at(1, 5))} {'a' * 22}!\n" * 100_000)
        self.assert_refused("too much work", log={"url": url, "match": "(a|aa)+$"})

    def test_the_names_that_a_pattern_matches(self):
        repository = Repository(self.dir / "repository")
        tree, kind = repository.git("hash-object", "-w", "--stdin", stdin=b"{}"), "100644 blob"
        for _ in range(3):
            listing = "".join(f"{kind} {tree}\t{number}\n" for number in range(1000))
            tree, kind = repository.git("mktree", stdin=listing.encode()), "040000 tree"
        identity = ("-c", "user.name=agent", "-c", "user.email=agent@example.com")
        repository.reset(repository.git(*identity, "commit-tree", "-m", "A billion files", tree))
        git = {"url": repository.path, "optional": True}
        self.assert_refused("500,000 names", git=git, state={"path": "*/*/*"})


class UnitsMemory(Watcher):
    """The dearest sources within the limits are read under the MemoryMax of the systemd unit."""

    def assert_all_are_read(self, jobs, most_ticks=1):
        """The jobs have a run at 01:05, and none holds up the alert of a small one."""
        unit = (Path(__file__).parents[2] / "systemd/sandbox.conf").read_text()
        cap = capped(int(re.search(r"MemoryMax=(\d+)M", unit)[1]), seconds=120)
        self.configure({"small": self.logged("s", at(0, 5)), **jobs})
        told = [describe(a) for message in self.tick(at(1, 30), **cap) for a in message["alerts"]]
        self.assertIn("opened missing small", told)
        for tick in range(1, most_ticks + 1):
            if "the next goes on" not in self.noshow("status", "--json", exits=(0, 1), **cap):
                break
            self.assertLess(tick, most_ticks)
            self.tick(at(1, 30 + tick), **cap)
        states = [slot["state"] for slot in self.slots(*jobs, "--since", "45m", **cap)]
        self.assertEqual(len(states), len(jobs))
        self.assertFalse({"missing", "unknown"} & set(states))

    @staticmethod
    def dense_log(entries, words):
        times = (at(1, 5) - 29 * DAY * left // entries for left in reversed(range(entries)))
        return "".join(
            f"{when} {words[number % len(words)]}\n" for number, when in enumerate(times)
        )

    def test_the_most_entries(self):
        url = write_file(self.dir / "big.log", self.dense_log(3_900_000, ["ok", "start", "failed"]))
        self.assert_all_are_read({"big": {"log": {"url": url}}})

    def test_many_large_logs_in_one_tick(self):
        nginx = self.enterContext(Nginx(tls=False))
        words = ["started " + "x" * 140, "failed: " + "y" * 140]
        url = nginx.write("big.log", self.dense_log(400_000, words))
        self.assert_all_are_read({f"j{n}": {"log": {"url": f"{url}?{n}"}} for n in range(8)})

    def test_many_small_logs_in_one_tick(self):
        url = write_file(self.dir / "big.log", self.dense_log(3000, ["ok"]))
        self.assert_all_are_read({f"j{n}": {"log": {"url": url}} for n in range(1000)}, 10)

    def test_many_large_state_files_in_one_tick(self):
        nginx = self.enterContext(Nginx(tls=False))
        url = nginx.write("s.json", state(at(1, 5))[:-1] + ',"more":[' + "{}, " * 490_000 + "{}]}")
        self.assert_all_are_read({f"j{n}": {"state": {"url": f"{url}?{n}"}} for n in range(20)})

    def test_the_most_matches(self):
        repository = Repository(self.dir / "repository")
        run = state(at(1, 5)).encode()
        tree, kind = repository.git("hash-object", "-w", "--stdin", stdin=run), "100644 blob"
        for count in 1000, 499:
            listing = "".join(f"{kind} {tree}\t{number:040}\n" for number in range(count))
            tree, kind = repository.git("mktree", stdin=listing.encode()), "040000 tree"
        identity = ("-c", "user.name=agent", "-c", "user.email=agent@example.com")
        repository.reset(repository.git(*identity, "commit-tree", "-m", "Many runs", tree))
        git = {"url": repository.path, "optional": True}
        self.assert_all_are_read({"big": {"git": git, "state": {"path": "*/*"}}}, 6)


class Configs(Watcher):
    def test_past_a_limit_the_last_good_one_runs(self):
        self.configure({"shop": self.logged("shop", at(0, 5))})
        good = self.config.read_text()
        self.tick(at(0, 30))
        for words, text in (
            ("larger than 16384 kB", good + "#" * 16 * MEGABYTE),
            ("more than 16 deep", "a = " + "(" * MEGABYTE),
            ("more than 200 settings", "".join(f"a{number} = 1;" for number in range(500_000))),
            ("longer than 2000", good.replace("0 * * * *", "0," * MEGABYTE + "0 * * * *")),
            ("100", good.replace('"shop"', '"%s"' % ("a" * 101))),
            (
                "longer than 16000",
                good.replace("log = {", 'log = { match = "%s";' % ("ab" * MEGABYTE)),
            ),
        ):
            with self.subTest(words):
                self.config.write_text(text)
                self.assertIn(words, self.noshow("check", exits=(2,), **CAP))
        messages = self.tick(at(1, 30), exits=(2,), **CAP)
        self.assert_told(messages, "opened watcher", "opened missing shop")

    def test_a_secret_that_is_too_large_blinds_only_its_job(self):
        token = write_file(self.dir / "token", "a" * 65537)
        probe = {"url": self.chat.url, "token_file": token}
        self.configure({"big": {"log": probe}, "small": self.logged("s", at(0, 5))})
        self.assert_told(self.tick(at(1, 30), **CAP), "opened missing small")
        self.assert_told(self.tick(at(1, 40), **CAP), "opened blind big", words="64 kB")
