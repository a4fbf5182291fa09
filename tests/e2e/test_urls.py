"""Files over HTTP: from real nginx, and from a server that misbehaves."""

import email.utils
import gzip
import socket
import time

from probing import HOUR, Probing, at, log, state
from servers import Nginx, Scripted, basic, free_port

SECRET = "s3cret-Zq81-value"


class RealServer(Probing):
    def test_a_private_authority_is_trusted_only_when_named(self):
        nginx, other = self.enterContext(Nginx()), self.enterContext(Nginx())
        url = nginx.write("state.json", state(at(1)))
        self.assert_reads([at(1)], "state", url, ca_file=nginx.ca_file)
        self.assert_refuses("set ca_file", "state", url)
        self.assert_refuses("certificate", "state", url, ca_file=other.ca_file)
        by_name = url.replace("127.0.0.1", "localhost")
        self.assert_refuses("certificate", "state", by_name, ca_file=nginx.ca_file)

    def test_an_expired_certificate(self):
        nginx = self.enterContext(Nginx(expired=True))
        url = nginx.write("state.json", state(at(1)))
        self.assert_refuses("expired", "state", url, ca_file=nginx.ca_file)

    def test_logins_survive_a_redirect_within_the_origin(self):
        moved = "location = /old { return 301 /state.json; }"
        nginx = self.enterContext(Nginx(tls=False, login=("ann", SECRET), extra=moved))
        nginx.write("state.json", state(at(1)))
        url = f"{nginx.url}/old"
        self.assert_reads([at(1)], "state", url, user="ann", password=SECRET)
        self.assert_reads([at(1)], "state", url, user="ann", token=SECRET)
        self.assert_reads([at(1)], "state", url.replace("//", f"//ann:{SECRET}@"))
        self.assert_reads([at(1)], "state", url.replace("//", "//ann@"), token=SECRET)
        self.assert_refuses("HTTP 401 Unauthorized; set token", "state", url)
        said = self.assert_refuses("is wrong", "state", url.replace("//", f"//bob:{SECRET}@"))
        self.assertNotIn(SECRET, said)

    def test_what_is_not_the_file_is_a_failed_read(self):
        nginx = self.enterContext(Nginx(tls=False))
        self.assert_refuses("HTTP 404", "log", f"{nginx.url}/absent.log")
        self.assert_refuses("HTML", "log", nginx.write("in.html", "Please <a>sign in</a>"))
        self.assert_refuses("HTML", "log", nginx.write("run.log", "\n<!DOCTYPE html><p>Sign in"))
        self.assert_reads([at(1)], "log", nginx.write("mislabelled.html", log(at(1))))
        self.assert_refuses("cannot connect", "log", f"http://127.0.0.1:{free_port()}/run.log")

    def test_an_unchanged_file_is_asked_for_once_and_not_sent(self):
        nginx = self.enterContext(Nginx(tls=False))
        job = {"log": {"url": nginx.write("run.log", log(at(1, 5)), modified=time.time() - 60)}}
        self.watch(agent=job)
        self.tick(at(1, 10))
        self.watch(agent=job, newcomer=job)
        self.tick(at(1, 11))
        self.tick(at(2, 30))
        self.assertEqual([request["status"] for request in nginx.requests()], [200, 200, 304])
        self.assertEqual(self.states(), ["ok", "missing"])
        self.assertEqual(self.states("newcomer"), ["ok", "missing"])

    def test_a_change_that_keeps_the_time_and_size_is_seen(self):
        nginx = self.enterContext(Nginx(tls=False))
        unsettled = time.time() + HOUR
        self.watch(agent={"state": {"url": nginx.write("s.json", state(at(1, 5)), unsettled)}})
        self.tick(at(1, 10))
        nginx.write("s.json", state(at(2, 5)), unsettled)
        self.tick(at(2, 30))
        self.assertEqual(self.states(), ["ok", "ok"])


class Credentials(Probing):
    def test_a_token_alone_is_a_bearer_token(self):
        server = self.enterContext(Scripted(lambda request: request.reply(200, state(at(1)))))
        self.read("state", server.url, token=SECRET)
        self.read("state", server.url, user="ann", token=SECRET)
        sent = [request["headers"]["Authorization"] for request in server.seen]
        self.assertEqual(sent, [f"Bearer {SECRET}", basic("ann", SECRET)])

    def test_none_follow_to_another_origin_or_back_from_it(self):
        def bounce(request):
            onward = {"/start": f"{away.url}/away", "/away": f"{home.url}/back"}.get(request.path)
            request.reply(*((302, "", {"Location": onward}) if onward else (401,)))

        home, away = self.enterContext(Scripted(bounce)), self.enterContext(Scripted(bounce))
        for url, settings in (
            (home.url, {"token": SECRET}),
            (home.url, {"user": "ann", "password": SECRET}),
            (home.url, {"headers": f"Private-Token: {SECRET}"}),
            (home.url.replace("//", f"//ann:{SECRET}@"), {}),
        ):
            self.assert_refuses("credentials do not follow", "state", f"{url}/start", **settings)
        self.assertEqual(len(away.seen), 4)
        for request in home.seen + away.seen:
            has_any = "Authorization" in request["headers"] or "Private-Token" in request["headers"]
            self.assertEqual(has_any, request["path"] == "/start")

    def test_none_follow_to_plain_http(self):
        plain = self.enterContext(Scripted(lambda request: request.reply(200, state(at(1)))))
        nginx = self.enterContext(Nginx(extra=f"return 307 {plain.url}/s.json;"))
        self.assert_reads([at(1)], "state", nginx.url, token=SECRET, ca_file=nginx.ca_file)
        self.assertNotIn("Authorization", plain.seen[0]["headers"])

    def test_jobs_with_different_tokens_share_no_reply(self):
        def answer(request):
            allowed = request.headers["Authorization"] == f"Bearer {SECRET}"
            request.reply(200 if allowed else 403, log(at(1, 5)))

        url = self.enterContext(Scripted(answer)).url
        self.watch(
            agent={"log": {"url": url, "token": SECRET}},
            other={"log": {"url": url, "token": "another-token"}},
        )
        self.tick(at(1))
        self.tick(at(1, 30))
        self.assertEqual(self.states()[-1], "ok")
        self.assertEqual(self.states("other")[-1], "unknown")

    def test_a_proxy_is_used(self):
        proxy = self.enterContext(Scripted(lambda request: request.reply(200, state(at(1)))))
        self.env["http_proxy"] = proxy.url
        url = f"http://127.0.0.1:{free_port()}/state.json"
        self.assert_reads([at(1)], "state", url)
        self.assertEqual(proxy.seen[0]["path"], url)


class Coverage(Probing):
    def test_a_cached_reply_covers_only_up_to_its_age(self):
        cache = Scripted(lambda request: request.reply(200, log(at(1, 5)), {"Age": 280}))
        self.watch(agent={"log": {"url": self.enterContext(cache).url}})
        self.tick(at(1, 10))
        self.tick(at(2, 22))
        self.assertEqual(self.states(), ["ok", "unknown"])
        self.tick(at(2, 25))
        self.assertEqual(self.states(), ["ok", "missing"])

    def test_nothing_is_covered_past_the_date_of_the_reply(self):
        last_run = int(time.time()) // HOUR * HOUR - 4 * HOUR + 60
        date = {"Date": email.utils.formatdate(last_run + 90 * 60, usegmt=True)}
        server = self.enterContext(
            Scripted(lambda request: request.reply(200, log(last_run), date))
        )
        self.watch(agent={"log": {"url": server.url}})
        self.tick(None)
        self.assertEqual(self.states()[:4], ["ok", "missing", "unknown", "unknown"])


def cut_off(request):
    request.reply(200, log(at(1)), {"Content-Length": 1000})
    request.connection.shutdown(socket.SHUT_RDWR)


def endless(request):
    request.wfile.write(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n")
    while True:
        request.wfile.write(b"10000\r\n" + b" " * 0x10000 + b"\r\n")


def redirect_to(location):
    return lambda request: request.reply(302, "", {"Location": location})


class Faults(Probing):
    def test_each_is_named(self):
        local = self.dir / "run.log"
        local.write_text(log(at(1)))
        for answer, words in (
            (cut_off, "cut off"),
            (lambda request: request.connection.shutdown(socket.SHUT_RDWR), "hung up"),
            (redirect_to("/again"), "loop"),
            (redirect_to(f"file://{local}"), "other than an http"),
            (lambda request: request.reply(304), "HTTP 304"),
            (lambda request: request.reply(503), "HTTP 503"),
        ):
            with self.subTest(words), Scripted(answer) as server:
                self.assert_refuses(words, "log", server.url)

    def test_sizes_are_counted_as_inflated(self):
        def compressed(size):
            body = gzip.compress(state(at(1)).encode().ljust(size), 1)
            return lambda request: request.reply(200, body, {"Content-Encoding": "gzip"})

        with Scripted(compressed(4 << 20)) as server:
            self.assert_reads([at(1)], "state", server.url)
        with Scripted(compressed((4 << 20) + 1)) as server:
            self.assert_refuses("limit of 4.0", "state", server.url)
            self.assert_reads([at(1)], "state", server.url, max_size="5MB")
        with Scripted(compressed(200 << 20)) as server:
            self.assert_refuses("limit of 64.0", "log", server.url)
        with Scripted(endless) as server:
            self.assert_refuses("limit of 4.0", "state", server.url)

    def test_retry_after_is_obeyed_for_an_hour_at_most(self):
        busy = Scripted(lambda request: request.reply(429, "", {"Retry-After": 999_999}))
        self.watch(agent={"log": {"url": self.enterContext(busy).url}})
        for minute, requests in (0, 1), (30, 1), (59, 1), (61, 2):
            self.now = at(1, minute)
            self.succeed("run")
            self.assertEqual(len(busy.seen), requests)
