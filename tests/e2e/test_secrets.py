"""Secrets are planted wherever one can be, and sought in all that noshow prints, sends or keeps.

Each ends in MARK, so that any one of them is found by one search, however it was cut or encoded.
"""

import base64
import itertools
import json
import urllib.parse

from probing import at, iso, log
from servers import Nginx, Scripted, write_file
from services import MailServer
from trouble import Watcher

MARK = "qzjxkvwqzjx"  # letters only, so that nothing but knowing the secret can hide it
FORMS = ("inline", "file", "env", "credential")

# For each type of notifier, the settings that take a secret, and what else it needs.
NOTIFIERS = {
    **dict.fromkeys("slack discord mattermost rocketchat teams googlechat".split(), ([], {})),
    **dict.fromkeys(("webhook", "alertmanager", "ntfy", "gotify"), (["token"], {})),
    "telegram": (["token"], {"chat_id": "1"}),
    "matrix": (["token"], {"room": "!room:example.com"}),
    "pushover": (["token", "user"], {}),
    "pagerduty": (["routing_key"], {}),
}


def echoes(request):
    """The parts of a request, as a server might quote them: as they came, and decoded."""
    credential = request.headers.get("Authorization", " ").split(" ")[-1]
    parts = [credential, request.path, urllib.parse.unquote(request.path)]
    if request.headers.get("Authorization", "").startswith("Basic"):
        parts.append(base64.b64decode(credential).decode())
    parts.append(request.headers.get("X-Key", ""))
    if request.headers["Content-Type"] == "application/x-www-form-urlencoded":
        parts += [pair.split("=")[1] for pair in request.body.decode().split("&") if MARK in pair]
    elif b"routing_key" in request.body:
        parts.append(json.loads(request.body)["routing_key"])
    return " ".join(parts)


class Secrets(Watcher):
    def setUp(self):
        super().setUp()
        self.numbers = itertools.count()
        self.env["CREDENTIALS_DIRECTORY"] = str(self.dir / "credentials")
        self.exposed = []

    def secret(self):
        return "".join(chr(ord("a") + int(digit)) for digit in f"{next(self.numbers):05}") + MARK

    def give(self, name, value, form):
        """The setting `name` in one of its FORMS."""
        place = f"place{next(self.numbers)}"
        if form == "inline":
            return {name: value}
        if form == "env":
            self.env[place] = value
            return {f"{name}_env": place}
        write_file(
            self.dir / ("credentials" if form == "credential" else ".") / place, value + "\n"
        )
        return {f"{name}_file": place}

    def ways_in(self, url):
        """Settings for each way of giving a source a secret."""
        for form in FORMS:
            yield {"url": url, **self.give("token", self.secret(), form)}
            yield {"url": url, "user": "me", **self.give("password", self.secret(), form)}
            for login in ("me:%s", "%s", "me:p%%40%s"):
                yield self.give("url", url.replace("://", f"://{login % self.secret()}@"), form)
            yield self.give("url", f"{url}?sig=%2B{self.secret()}", form)
        for form in FORMS[1:]:
            yield self.give("url", f"{url}/{self.secret()}", form)
        yield {"url": url, "headers": [f"X-Key: {self.secret()}"]}
        yield {"url": url, "headers": [f"Authorization: Custom {self.secret()}"]}

    def expose(self, *arguments):
        output = self.noshow(*arguments, exits=(0, 1, 2, 3))
        self.exposed.append((arguments, output))
        return output

    def run_every_command(self, jobs):
        """Two ticks, and then all that shows what they found. Returns the text of the alerts."""
        self.now = at(1, 30)
        self.expose("run")
        self.now = at(2, 30)
        self.expose("run", "--dry-run")
        self.expose("run")
        for listing in (["status"], ["slots"], ["missed"], *(["explain", job] for job in jobs)):
            for form in ([], ["--json"], ["--csv"]):
                self.expose(*listing, *form)
        self.expose("check")
        self.expose("check", "--notify")
        for option in ("html", "prometheus"):
            self.exposed.append((option, self.noshow("report", f"--{option}", self.dir / option)))
            self.exposed.append((option, (self.dir / option).read_text()))
        return "\n".join(message["text"] for message in self.messages())

    def tearDown(self):
        files = self.database.parent.glob("*")
        self.exposed += [(file.name, file.read_text(errors="replace")) for file in files]
        self.exposed += [("a message", seen["body"].decode()) for seen in self.chat.seen]
        # Three bytes make four letters of base64, so there are three ways that it can fall.
        encoded = [base64.b64encode(MARK[skip : skip + 9].encode()).decode() for skip in range(3)]
        leaks = [
            f"{place}: {text[max(0, text.find(mark) - 80):text.find(mark) + 30]!r}"
            for place, text in self.exposed
            for mark in (MARK[:6], *encoded)
            if mark in text
        ]
        self.assertEqual(leaks, [], "\n".join(leaks))

    def test_sources_that_quote_the_request(self):
        def answer(request):
            said = "ECHO " + echoes(request)
            if request.path.startswith("/git"):
                request.reply(200, f"{len(said) + 8:04x}ERR {said}")
            elif request.path.startswith("/state"):
                request.reply(
                    200, json.dumps({"ts": iso(at(1, 5)), "status": "failed", "error": said})
                )
            elif request.path.startswith("/refusal"):
                request.reply(401, said, {"WWW-Authenticate": said})
            else:
                request.reply(200, said)

        server = self.enterContext(Scripted(answer))
        places = {"git": "git", "state": "state", "log": "text", "transcript": "refusal"}
        jobs = {
            f"{kind}-{number}": {kind: settings}
            for kind, path in places.items()
            for number, settings in enumerate(self.ways_in(f"{server.url}/{path}"))
        }
        self.configure(jobs, heartbeat_file=self.database.with_name("heartbeat"))
        self.assertIn("ECHO", self.run_every_command(["git-0", "state-1", "log-4"]))
        self.assertIn("qzjx", str([seen["path"] for seen in server.seen]))

    def test_a_source_on_the_command_line(self):
        server = self.enterContext(Scripted(lambda request: request.reply(200, echoes(request))))
        nginx = self.enterContext(Nginx(tls=False))
        good = nginx.write("run.log", log(*(at(hour, 5) for hour in range(12))))
        for url in (server.url + "/run.log", good):
            for source, *more in (
                (url.replace("://", f"://me:{self.secret()}@"),),
                (f"{url}?sig={self.secret()}",),
                (url, "--set", f"token={self.secret()}"),
                (url, "--set", f"headers=X-Key: {self.secret()}"),
            ):
                self.expose("read", "log", source, *more)
                config = self.expose("init", source, *more)
                self.assertEqual("schedule" in config, url == good, config)

    def test_channels_that_quote_the_request(self):
        server = self.enterContext(Scripted(lambda r: r.reply(404, "ECHO " + echoes(r))))
        mail = self.enterContext(MailServer())
        notifiers = [{"type": "webhook", "url": f"{self.chat.url}/chat"}]
        for form in FORMS:
            for kind, (secrets, rest) in NOTIFIERS.items():
                url = self.give("url", f"{server.url}/{self.secret()}", form)
                notifiers.append({"type": kind, **url, **rest})
                for name in secrets:
                    notifiers[-1].update(self.give(name, "1:+" + self.secret(), form))
            notifiers += [{"type": "webhook", **way} for way in self.ways_in(server.url + "/hook")]
            notifiers.append(
                {"type": "email", "url": mail.url, "ca_file": mail.ca_file, "user": "me"}
                | {"from": "a@example.com", "to": "b@example.com"}
                | self.give("password", self.secret(), form)
            )
        self.env["KEY"] = key = self.secret()
        self.configure(
            {"shop": self.logged("shop", at(0, 5))},
            [{"name": f"channel-{number}", **rest} for number, rest in enumerate(notifiers)],
            ping_url=f"{server.url}/{key}",
        )
        self.assertIn("ECHO", self.run_every_command(["shop"]))

    def test_a_ping_that_is_refused(self):
        server = self.enterContext(Scripted(lambda request: request.reply(404, echoes(request))))
        for minute, form in enumerate(FORMS):
            ping = self.give("ping_url", f"{server.url}/{self.secret()}", form)
            self.configure({"shop": self.logged("shop", at(0, 5))}, **{"ping_url": None, **ping})
            self.now = at(0, 30 + minute)
            self.assertIn("ping_url: HTTP 404", self.expose("run"))
        self.run_every_command([])

    def test_a_config_that_is_broken_at_a_secret(self):
        job = self.logged("shop", at(0, 5))
        self.configure({"shop": job})
        self.expose("run")
        for probe in (
            {"url": f"htps://me:{self.secret()}@example.com/?sig={self.secret()}"},
            {"url": f"me:{self.secret()}@example.com/log"},
            {"url": f"example.com/log?sig={self.secret()}"},
            {**job["log"], "headers": [self.secret()]},
            {**job["log"], "tokn": self.secret()},
            {**job["log"], "token": [self.secret()]},
            {**job["log"], "token": self.secret() + "\n"},
            self.give("url", f"htps://example.com/{self.secret()}", "file"),
            self.give("url", f"example.com/{self.secret()}", "file"),
        ):
            self.configure({"shop": {"log": probe}})
            self.assertIn("noshow.conf:", self.expose("check"))
            self.assertIn("last good config", self.expose("run"))
            self.expose("status")

    def test_what_the_agent_writes(self):
        nginx = self.enterContext(Nginx(tls=False))
        known = self.secret()
        shaped = [f"ghp_A1{MARK}", f"sk-ant-A1{MARK}", f"API_KEY={MARK}", f"Bearer A1{MARK}"]
        shaped += [f"--password {MARK}", f"-u me:{MARK}", f"/files?key={MARK}"]
        shaped += [f"/bot700100200:AA1{MARK}/getMe", f"https://example.com/hooks/a1b2c3{MARK}"]
        words = [
            known,
            *shaped,
            f"https://me:{MARK}@example.com/",
            f"{known[:3]}\x1b[0m{known[3:]}",
        ]
        jobs, sources = {}, []
        # Each stands twice, the second time across the point at which quotations are cut.
        for number, word in enumerate(words):
            said, name = (
                f"SAID {word} ".ljust(224, ".") + f" {word}",
                word if word.isalnum() or "_" in word else "plain",
            )
            failure = {"ts": iso(at(1, 5)), "status": "failed", "error": said}
            call = {"type": "tool_use", "id": "1", "name": name, "input": {"command": said[-70:]}}
            answer = {"type": "tool_result", "tool_use_id": "1", "content": said}
            events = [
                {"type": "assistant", "timestamp": iso(at(1, 5)), "message": {"content": [call]}},
                {"type": "user", "message": {"content": [answer]}},
            ] * 5
            result = {"type": "result", "subtype": name, "result": said, "errors": [said]}
            result["permission_denials"] = [{"tool_name": name}]
            files = {
                "run.log": f"{iso(at(1, 5))} failed {said}\n",
                "prose.log": said,
                f"runs/{name}.json": json.dumps(failure),
                f"runs/{name} broken.json": "{" + word,
                "asks.json": json.dumps({"status": "blocked", "question": said}),
                "keys.json": json.dumps({word: iso(at(1)), said: iso(at(0))}),
                "loop.jsonl": "".join(json.dumps(event) + "\n" for event in events),
                "ended.jsonl": json.dumps(result),
            }
            repository = nginx.repository(f"agent{number}")
            repository.commit(at(0, 5), said, files, author=name)
            repository.commit(at(1, 5), said, branch=name)
            sources.append(repository.url)
            git = {"url": repository.url, "token": known, "optional": True}
            jobs[f"git-{number}"] = {"git": {"url": repository.url}}
            jobs[f"branch-{number}"] = {"git": {"url": repository.url, "branch": "absent"}}
            for index, path in enumerate(["runs/*.json", *(p for p in files if "/" not in p)]):
                kind = {"log": "log", "json": "state", "jsonl": "transcript"}[path.split(".")[1]]
                jobs[f"{kind}-{number}-{index}"] = {"git": git, kind: {"path": path}}
        self.configure(jobs)
        self.assertIn("SAID", self.run_every_command(["git-0", "state-0-0", "log-2-1"]))
        for source in sources[:2]:
            self.expose("read", "git", source, "--set", f"token={known}")
            self.expose("init", source, "--set", f"token={known}")

    def test_none_reaches_another_origin(self):
        other = self.enterContext(Scripted(lambda request: request.reply(404)))

        def redirect(request):
            place = "/info/refs?service=git-upload-pack" if "/refs" in request.path else "/"
            request.reply(307, headers={"Location": other.url + place})

        first = self.enterContext(Scripted(redirect))
        jobs = {
            f"{kind}-{number}": {kind: settings}
            for kind in ("git", "log")
            for number, settings in enumerate(self.ways_in(f"{first.url}/{kind}"))
        }
        hooks = [{"type": "webhook", **way} for way in self.ways_in(first.url + "/hook")]
        self.configure(
            jobs,
            [{"name": f"hook-{number}", **hook} for number, hook in enumerate(hooks)],
            ping_url=first.url.replace("://", f"://me:{self.secret()}@") + f"/{self.secret()}",
        )
        self.expose("run")
        self.expose("check", "--notify")
        self.assertGreater(len(other.seen), len(jobs))
        self.exposed += [
            ("elsewhere", f"{s['path']} {s['headers']} {s['body']}") for s in other.seen
        ]
