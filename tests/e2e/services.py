"""The services that alerts go to: real ones where Debian has them, and stand-ins for the rest."""

import email
import email.policy
import json
import logging
import queue
import re
import ssl
import urllib.parse

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from servers import Fixture, Scripted, free_port, program

SECRET = "s3cr3tKey"
PATIENCE = 60  # seconds to wait for what must come, so that a failure ends the test
logging.getLogger("mail.log").disabled = True


def units(text):
    return len(text.encode("utf-16-le")) // 2


# Each takes a request and its parsed body, asserts what the service documents, and returns the
# status and body of its reply to success.


def slack(request, body):
    blocks = [block for part in body.get("attachments", []) for block in part["blocks"]]
    assert 0 < units(body["text"]) <= 4000 and len(blocks) <= 50
    for text in (block["text"] for block in blocks):
        assert 0 < units(text["text"]) <= 3000
        assert text["type"] == "plain_text" or re.fullmatch(
            r"(<http[^|<>]+\|[\w ]+>\n?)+", text["text"]
        )
    return 200, "ok"


def discord(request, body):
    assert request.headers["User-Agent"] and request.path.endswith("?wait=true")
    assert body["allowed_mentions"] == {"parse": []} and units(body.get("content", "")) <= 2000
    assert body.get("content") or body["embeds"]
    for embed in body.get("embeds", []):
        assert units(embed["title"]) <= 256 and units(embed["description"]) <= 4096
        assert 0 <= embed["color"] <= 0xFFFFFF
    return 200, '{"id":"1"}'


def telegram(request, body):
    assert request.path == f"/telegram/bot1:{SECRET}/sendMessage" and body["chat_id"]
    assert 0 < len(body["text"]) <= 4096 and "parse_mode" not in body
    for entity in body.get("entities", []):
        assert entity["offset"] + entity["length"] == units(body["text"].split("\n")[0])
    return 200, '{"ok":true}'


def ntfy(request, body):
    assert request.path == "/ntfy/" and body["topic"] == SECRET and len(request.body) <= 8192
    assert len(body["message"].encode()) <= 4095 and body["priority"] in range(1, 6)
    assert len(body.get("actions", [])) <= 3
    assert all(set(action) == {"action", "label", "url"} for action in body.get("actions", []))
    return 200, "{}"


def matrix(request, body):
    path = r"/matrix/_matrix/client/v3/rooms/%21room%3Aexample.com/send/m.room.message/[^/]+"
    assert request.command == "PUT" and re.fullmatch(path, request.path)
    assert request.headers["Authorization"] == f"Bearer {SECRET}" and len(request.body) <= 64000
    assert body["msgtype"] == "m.text" and body["body"] and body["m.mentions"] == {}
    return 200, '{"event_id":"$1"}'


def mattermost(request, body):
    assert all(len(part["text"]) <= 16383 for part in [body, *body.get("attachments", [])])
    return 200, "ok"


def rocketchat(request, body):
    assert all(units(part["text"]) <= 5000 for part in [body, *body.get("attachments", [])])
    assert body["parseUrls"] is False
    return 200, '{"success":true}'


def teams(request, body):
    (attachment,) = body["attachments"]
    assert body["type"] == "message" and len(request.body) <= 28000
    assert attachment["contentType"] == "application/vnd.microsoft.card.adaptive"
    assert attachment["content"]["type"] == "AdaptiveCard" and attachment["content"]["body"]
    return 202, ""


def googlechat(request, body):
    assert body["text"] and len(request.body) <= 32000
    return 200, "{}"


def pushover(request, body):
    assert request.path == "/pushover/1/messages.json"
    assert body["token"] == SECRET and body["user"] and "html" not in body
    assert units(body["message"]) <= 1024 and units(body["title"]) <= 250
    assert units(body.get("url", "")) <= 512 and units(body.get("url_title", "")) <= 100
    return 200, '{"status":1}'


def gotify(request, body):
    assert request.path == "/gotify/message"
    assert request.headers["Authorization"] == f"Bearer {SECRET}"
    assert body["message"] and isinstance(body["priority"], int)
    return 200, "{}"


def pagerduty(request, body):
    assert request.path == "/pagerduty/v2/enqueue" and body["routing_key"] == SECRET
    assert body["event_action"] in ("trigger", "resolve") and 0 < len(body["dedup_key"]) <= 255
    if body["event_action"] == "trigger":
        assert 0 < units(body["payload"]["summary"]) <= 1024 and body["payload"]["source"]
        assert body["payload"]["severity"] in ("critical", "error", "warning", "info")
        assert all(set(link) == {"href", "text"} for link in body.get("links", []))
    return 202, '{"status":"success"}'


def webhook(request, body):
    assert set(body) == {"text", "alerts"} and request.headers["X-Key"] == SECRET
    for alert in body["alerts"]:
        assert set(alert) == {"id", "event", "kind", "job", "slot", "summary", "link", "page_link"}
    return 200, ""


# Each service's rules, and its settings after the stand-in's address.
HOOK = f'/{SECRET}";'
STAND_INS = {
    rules.__name__: (rules, settings)
    for rules, settings in [
        (slack, HOOK),
        (discord, HOOK),
        (telegram, f'"; token = "1:{SECRET}"; chat_id = "-1001234567890";'),
        (ntfy, HOOK),
        (matrix, f'"; token = "{SECRET}"; room = "!room:example.com";'),
        (mattermost, HOOK),
        (rocketchat, HOOK),
        (teams, f'/invoke?sig={SECRET}";'),
        (googlechat, f'/messages?token={SECRET}";'),
        (pushover, f'"; token = "{SECRET}"; user = "someUserKey";'),
        (gotify, f'"; token = "{SECRET}";'),
        (pagerduty, f'"; routing_key = "{SECRET}";'),
        (webhook, f'"; headers = ["X-Key: {SECRET}"];'),
    ]
}


class StandIns(Scripted):
    """Every stand-in, each under its own name.

    Accepted bodies gather in `taken[name]`, and broken rules in `faults`. If `interfere(name,
    body)` returns the arguments of a reply, that is given in place of the service's own.
    """

    def __init__(self):
        super().__init__(self.serve)
        self.taken, self.faults = {name: [] for name in STAND_INS}, []
        self.interfere = lambda name, body: None

    def notifier(self, name):
        settings = STAND_INS[name][1]
        return f'{{ name = "{name}"; type = "{name}"; url = "{self.url}/{name}{settings} }}'

    def serve(self, request):
        name = request.path.split("/")[1]
        try:
            if name == "pushover":
                body = dict(urllib.parse.parse_qsl(request.body.decode(), errors="strict"))
            else:
                assert request.headers["Content-Type"] == "application/json"
                body = json.loads(request.body)
            success = STAND_INS[name][0](request, body)
        except (AssertionError, KeyError, ValueError) as fault:
            self.faults.append((name, repr(fault), request.path, request.body[:300]))
            return request.reply(400, "invalid_payload")
        other = self.interfere(name, body)
        if not other:
            self.taken[name].append(body)
        request.reply(*(other or success))


class Alertmanager(Fixture):
    """Prometheus Alertmanager at `url`, which passes its notifications on to next_notice()."""

    def __init__(self):
        super().__init__()
        self.notices, self.receiver, port = queue.Queue(), Scripted(self.receive), free_port()
        self.url = f"http://127.0.0.1:{port}"
        config = {
            "route": {"receiver": "test", "group_wait": "0s", "group_interval": "1s"},
            "receivers": [{"name": "test", "webhook_configs": [{"url": self.receiver.url}]}],
        }
        (self.dir / "config.yml").write_text(json.dumps(config))
        options = ["--config.file=config.yml", "--storage.path=.", "--cluster.listen-address="]
        listen = f"--web.listen-address=127.0.0.1:{port}"
        self.start([program("prometheus-alertmanager"), *options, listen], port)

    def receive(self, request):
        request.reply(200)
        self.notices.put(json.loads(request.body)["alerts"])

    def next_notice(self):
        return self.notices.get(timeout=PATIENCE)

    def close(self):
        super().close()
        self.receiver.__exit__()


class MailServer(Fixture):
    """aiosmtpd at `url`. With `tls` it demands STARTTLS, certified by `ca_file`, and a login.

    Mails gather in `mails`. `refusals` holds replies to give to the next ones instead.
    """

    def __init__(self, tls=True):
        super().__init__()
        self.mails, self.refusals, self.ca_file, port = [], [], self.dir / "cert.pem", free_port()
        self.url, self.unknown_users = f"smtp://127.0.0.1:{port}", []
        strict = dict(require_starttls=True, auth_required=True, authenticator=self.authenticate)
        options = dict(strict, tls_context=self.certify()) if tls else {}
        self.controller = Controller(self, "127.0.0.1", port, server_hostname="mail", **options)
        self.controller.start()

    def certify(self):
        command = (
            "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes"
            " -subj /CN=mail -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem"
        )
        self.run(*command.split())
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.ca_file, self.dir / "key.pem")
        return context

    @staticmethod
    def authenticate(server, session, envelope, mechanism, login):
        return AuthResult(success=login.password == SECRET.encode(), handled=False)

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address in self.unknown_users:
            return "550 no such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        if self.refusals:
            return self.refusals.pop(0)
        mail = email.message_from_bytes(envelope.content, policy=email.policy.strict)
        mail.envelope, mail.encrypted = envelope, session.ssl is not None
        self.mails.append(mail)
        return "250 OK"

    def close(self):
        self.controller.stop()
        super().close()
