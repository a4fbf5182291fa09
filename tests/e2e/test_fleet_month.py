"""A month of a dispatcher's agents, watched as one fleet over real sftp.

SHOW=1 prints every message, to be read as its recipient would.
"""

import json
import os
import sys

from probing import DAY, HOUR, START, iso
from servers import Sshd
from trouble import Watcher

MINUTE = 60
AGENTS = (
    "draft-post seo-report translate link-audit make-images "
    "price-check fact-check tidy-tags site-map weekly-mail"
).split()
STAGGER, RUNTIME, HEARTBEAT = 18 * MINUTE, 11 * MINUTE, 2 * MINUTE

# The days of October on which something happens.
ERROR, SIGKILL, QUESTION, AWAY, VANISHED, NEWCOMER = 4, 8, 12, (16, 17, 18), 23, 27


def on(day, hour, minute=0):
    return START + (day - 1) * DAY + hour * HOUR + minute * MINUTE


def versions(start, status="done", runtime=RUNTIME, **last_words):
    """Yields each version of a run's file, with its time. With no status, the run is killed."""
    for beat in range(start, start + runtime, HEARTBEAT):
        yield beat, {"status": "running", "started_at": iso(start), "heartbeat": iso(beat)}
    if status:
        end = start + runtime
        yield end, {"status": status, "started_at": iso(start), "heartbeat": iso(end), **last_words}


def month():
    """Yields each run as its agent, its start and how it goes."""
    faults = {
        (ERROR, "seo-report"): {"status": "error", "error": "the search API's quota is used up"},
        (SIGKILL, "make-images"): {"status": None},
        (QUESTION, "translate"): {"status": "blocked", "blocked_on": "Into which language?"},
        (NEWCOMER + 2, "newsletter"): {"status": "error", "error": "no recipients"},
    }
    for day in range(1, 31):
        for number, agent in enumerate(AGENTS + ["newsletter"] * (day >= NEWCOMER)):
            if day != VANISHED and not (agent == "link-audit" and day in AWAY):
                yield agent, on(day, 1) + number * STAGGER, faults.get((day, agent), {})
    yield "seo-report", on(ERROR, 1, 20), {}  # beside the one that fails, and ends after it
    yield "translate", on(QUESTION, 9, 30), {}  # dispatched again, with the answer


# Each tick is an SSH session, so there is one each noon and otherwise only these. Each has the
# alerts that it must send, and words that its message must have.
EXPECTED = {
    on(ERROR, 1, 25): None,
    on(ERROR, 1, 32): (["opened failed seo-report"], "the search API's quota is used up"),
    on(ERROR + 1, 1, 25): None,
    on(ERROR + 1, 1, 30): (["resolved failed seo-report"], "Mon 5 Oct 01:18"),
    on(SIGKILL, 2, 36): None,
    on(SIGKILL, 2, 38): (["opened stuck make-images"], "last heartbeat was at Thu 8 Oct 02:22"),
    on(SIGKILL + 1, 2, 25): (["resolved stuck make-images"], "Fri 9 Oct 02:12"),
    on(QUESTION, 1, 48): (["opened stuck translate"], "Into which language?"),
    on(QUESTION, 9, 35): None,
    on(QUESTION, 9, 42): (["resolved stuck translate"], "Mon 12 Oct 09:30"),
    on(AWAY[0], 8, 4): None,
    on(AWAY[0], 8, 6): (["opened missing link-audit"], "after Thu 15 Oct 02:05"),
    on(AWAY[1], 12): (["reminder missing link-audit"], "noshow ack crew/link-audit"),
    on(AWAY[2], 12): (["reminder missing link-audit"], "after Thu 15 Oct 02:05"),
    on(AWAY[2] + 1, 12): (["resolved missing link-audit"], "Mon 19 Oct 02:05"),
    # One is told at once, and the others together, once an hour.
    on(VANISHED, 7, 12): (["opened missing draft-post"], "after Thu 22 Oct 01:11"),
    on(VANISHED, 7, 50): None,
    on(VANISHED, 8, 12): ([f"opened missing {name}" for name in AGENTS[1:4]], "crew"),
    on(VANISHED, 8, 45): None,
    on(VANISHED, 9, 12): ([f"opened missing {name}" for name in AGENTS[4:7]], "crew"),
    on(VANISHED, 10, 12): ([f"opened missing {name}" for name in AGENTS[7:]], "crew"),
    on(VANISHED + 1, 1, 12): (["resolved missing draft-post"], "Sat 24 Oct 01:11"),
    on(VANISHED + 1, 1, 50): None,
    on(VANISHED + 1, 4): ([f"resolved missing {name}" for name in AGENTS[1:]], "crew"),
    on(NEWCOMER + 2, 4, 15): (["opened failed newsletter"], "no recipients"),
    on(NEWCOMER + 3, 4, 15): (["resolved failed newsletter"], "Fri 30 Oct 04:00"),
}
TICKS = sorted({*EXPECTED, *(on(day, 12) for day in range(1, 31))})


def writes():
    """Each version of each file, as its time, its path and its text; the newest first."""
    found = []
    for agent, start, course in month():
        stamp = iso(start).translate(str.maketrans("T", "-", "-:Z"))
        path = f"runs/{stamp}-{agent}/state.json"
        found += [(when, path, json.dumps(text)) for when, text in versions(start, **course)]
    return sorted(found, reverse=True)


class FleetMonth(Watcher):
    def setUp(self):
        super().setUp()
        self.sshd, self.unwritten = self.enterContext(Sshd()), writes()
        state = {
            "url": f"{self.sshd.url}/runs/*/state.json",
            "each": r"-\d{6}-([^/]+)/",
            "key_file": self.sshd.key_file,
            "known_hosts": self.sshd.known_hosts,
        }
        crew = {"schedule": "none", "max_silence": "30h", "state": state}
        self.configure({"crew": crew}, digest="0 12 28 * *")

    def let_agents_run(self, until):
        while self.unwritten and self.unwritten[-1][0] <= until:
            when, path, text = self.unwritten.pop()
            self.sshd.write(path, text)
            os.utime(self.sshd.root / path, (when, when))

    def test_each_fault_is_told_once_and_nothing_else(self):
        for now in TICKS:
            self.let_agents_run(now)
            messages = self.tick(now)
            for message in messages if "SHOW" in os.environ else []:
                print(f"\n--- {iso(now)}\n{message['text']}", file=sys.stderr)
            with self.subTest(at=iso(now)):
                self.assertTrue(self.pinged, self.output)
                self.assert_expected(now, messages)

        status = json.loads(self.noshow("status", "--json"))
        self.assertCountEqual(
            [job["job"] for job in status["jobs"]],
            [f"crew/{name}" for name in AGENTS + ["newsletter"]],
        )

    def assert_expected(self, now, messages):
        if now == on(NEWCOMER + 1, 12):
            self.assert_told(messages, words="digest")
            self.assertRegex(messages[0]["text"], "crew/newsletter.*New")
        elif EXPECTED.get(now):
            alerts, words = EXPECTED[now]
            in_full = [" crew/".join(alert.rsplit(" ", 1)) for alert in alerts]
            self.assert_told(messages, *in_full, words=words)
        else:
            self.assertEqual(messages, [])
