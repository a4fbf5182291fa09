"""Large files that grow: only their tails are fetched, and any other change is still read right."""

import json
import re

from probing import LONG_AGO, Probing, at, iso, log
from servers import Nginx, Scripted, Sshd

MOST_BYTES = 64_000
OLD_LOG = log(*range(at(-20_000, 5), at(1), 3600))  # half a megabyte, up to 00:05


class Growing:
    """A subclass gives put(content), which returns the probe, and fetched()."""

    def setUp(self):
        super().setUp()
        self.versions = 0

    def publish(self, content):
        self.versions += 1
        return self.put(content, LONG_AGO + self.versions)

    def begin(self, content=OLD_LOG, kind="log"):
        self.watch(agent={kind: self.publish(content), "backfill": "2h"})
        self.tick(at(0, 30))
        self.fetched()

    def assert_then(self, content, states):
        self.publish(content)
        self.tick(at(2, 30))
        self.assertEqual(self.states()[-2:], states)

    def test_one_more_line(self):
        self.begin()
        self.assert_then(OLD_LOG + log(at(2, 5)), ["missing", "ok"])
        self.assertIn(self.fetched(), range(1, MOST_BYTES))
        self.tick(at(3, 30))
        self.assertEqual((self.fetched(), self.states()[-1]), (0, "missing"))

    def test_one_more_line_of_a_transcript(self):
        def line(when, **fields):
            return json.dumps({"timestamp": iso(when), "session_id": "s", **fields}) + "\n"

        text = line(at(0, 5), type="system", subtype="init")
        for number in range(2000):
            content = [{"type": "text", "text": f"Step {number}. " * 20}]
            text += line(at(0, 25), type="assistant", message={"content": content})
        self.begin(text, "transcript")
        self.publish(text + line(at(0, 31), type="result", subtype="success", num_turns=9))
        self.tick(at(0, 32))
        self.assertEqual(self.states()[-1], "ok")
        self.assertIn(self.fetched(), range(1, MOST_BYTES))

    def test_rotated(self):
        self.begin()
        self.assert_then(log(at(2, 5)), ["unknown", "ok"])

    def test_tails_go_on_after_the_file_was_emptied(self):
        self.begin()
        for minute, content in (31, ""), (32, OLD_LOG):
            self.publish(content)
            self.tick(at(0, minute))
        self.fetched()
        self.assert_then(OLD_LOG + log(at(2, 5)), ["missing", "ok"])
        self.assertIn(self.fetched(), range(1, 20_000))

    def test_trimmed_at_the_top(self):
        self.begin()
        self.assert_then(OLD_LOG[len(log(0)) :] + log(at(1, 5), at(2, 5)), ["ok", "ok"])

    def test_rewritten_in_place(self):
        self.begin()
        self.assert_then(log(at(1, 5)) + OLD_LOG[len(log(0)) :], ["ok", "missing"])

    def test_newest_first(self):
        backwards = "".join(reversed(OLD_LOG.splitlines(keepends=True)))
        self.begin(backwards)
        self.assert_then(log(at(2, 5)) + backwards, ["missing", "ok"])


class FromNginx(Growing, Probing):
    def setUp(self):
        super().setUp()
        self.nginx = self.enterContext(Nginx(tls=False, extra="gzip on; gzip_types *;"))

    def put(self, content, modified):
        return {"url": self.nginx.write("run.log", content, modified)}

    def fetched(self):
        return sum(request["bytes"] for request in self.nginx.requests())


class OverSftp(Growing, Probing):
    def setUp(self):
        super().setUp()
        self.sshd = self.enterContext(Sshd())

    def put(self, content, modified):
        url = self.sshd.write("run.log", content, modified)
        return {"url": url, "key_file": self.sshd.key_file, "known_hosts": self.sshd.known_hosts}

    def fetched(self):
        return self.sshd.activity()["bytes"]


class FromServersThatMishandleRanges(Probing):
    def test_the_whole_is_read_and_ranges_are_given_up(self):
        def partial(start, body, total=None, **headers):
            end = start + len(body)
            return (
                206,
                body,
                {"Content-Range": f"bytes {start}-{end - 1}/{total or end}", **headers},
            )

        for name, mishandle in {
            "ignores": lambda text, start: (200, text),
            "refuses": lambda text, start: (501,),
            "cuts": lambda text, start: partial(start, text[start:-26], len(text)),
            "shifts": lambda text, start: partial(start + 26, text[start + 26 :]),
            "compresses": lambda text, start: partial(
                start, text[start:], **{"Content-Encoding": "gzip"}
            ),
        }.items():

            def answer(request):
                asked = re.match(r"bytes=(\d+)-", request.headers.get("Range", ""))
                request.reply(*(mishandle(text, int(asked[1])) if asked else (200, text)))

            with self.subTest(name), Scripted(answer) as server:
                self.watch(**{name: {"log": {"url": server.url}, "backfill": "2h"}})
                text = OLD_LOG
                for hour in 1, 2, 3:
                    text += log(at(hour, 5))
                    self.tick(at(hour, 30))
                self.assertEqual(set(self.states(name)), {"ok"})
                self.assertEqual(sum("Range" in seen["headers"] for seen in server.seen), 1)
