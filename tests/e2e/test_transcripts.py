"""Transcripts as they grow from tick to tick, and the verdicts and alerts that follow."""

import json

from probing import at, iso
from servers import Scripted, write_file
from trouble import Watcher

INIT = {"type": "system", "subtype": "init", "session_id": "one"}


def result(**more):
    return {"type": "result", "subtype": "success", "session_id": "one", "num_turns": 3, **more}


def call(command):
    block = {"type": "tool_use", "id": "1", "name": "Bash", "input": {"command": command}}
    return {"type": "assistant", "message": {"content": [block]}}


def answer(text):
    block = {"type": "tool_result", "tool_use_id": "1", "content": text}
    return {"type": "user", "message": {"content": [block]}}


class Transcripts(Watcher):
    def watch(self, pattern, **job):
        (self.dir / "out").mkdir()
        url = f"{self.dir}/out/{pattern}"
        self.configure({"shop": {"transcript": {"url": url}, **job}})

    def append(self, name, *events):
        with open(self.dir / "out" / name, "a") as file:
            file.writelines(json.dumps(event) + "\n" for event in events)

    def alerts_at(self, *times):
        """Ticks at those times, and returns the text of the new messages."""
        return "\n".join(message["text"] for now in times for message in self.tick(now))

    def runs(self, *keys):
        rows = json.loads(self.noshow("runs", "--json"))
        return [tuple(row[key] for key in keys) for row in rows]

    def test_a_run_that_hangs_names_its_tool(self):
        self.watch("*.jsonl", heartbeat_timeout="10m")
        self.append("1.jsonl", {**INIT, "timestamp": iso(at(1))})
        self.tick(at(1, 1))
        self.append("1.jsonl", call("ssh shop"))
        self.assertIn("waits on Bash (ssh shop)", self.alerts_at(at(1, 5), at(1, 20)))

    def test_a_file_that_stays_empty_until_the_result(self):
        self.watch("*.json", heartbeat_timeout="10m")
        name = iso(at(1)).replace(":", "-") + ".json"
        write_file(self.dir / "out" / name, "")
        self.assertEqual(self.alerts_at(at(1, 1), at(1, 15), at(1, 30)), "")
        self.append(name, result(duration_ms=1_860_000))
        self.assertEqual(self.alerts_at(at(1, 32)), "")
        self.assertEqual(self.runs("start", "end", "outcome"), [(iso(at(1)), iso(at(1, 31)), "ok")])

    def test_a_resumed_session_is_a_new_run_with_its_own_cost(self):
        self.watch("all.jsonl")
        self.append("all.jsonl")
        self.alerts_at(at(0, 50))
        for hour, total in ((1, 2.0), (2, 2.5)):
            self.append("all.jsonl", INIT)
            self.alerts_at(at(hour, 6))
            self.append("all.jsonl", result(total_cost_usd=total))
            self.alerts_at(at(hour, 8))
        self.assertEqual(
            self.runs("slot", "outcome", "cost"), [(iso(at(1)), "ok", 2), (iso(at(2)), "ok", 0.5)]
        )

    def test_a_loop_that_is_left_is_resolved(self):
        self.watch("*.jsonl")
        self.append("1.jsonl", {**INIT, "timestamp": iso(at(1))}, *[call("make"), answer("no")] * 5)
        self.assertIn("same calls, same results", self.alerts_at(at(1, 2)))
        self.append("1.jsonl", call("make"), answer("yes"), result())
        self.alerts_at(at(1, 4))
        self.assertEqual(self.states("shop"), ["ok"])

    def test_a_success_of_unknown_age_proves_nothing(self):
        server = self.enterContext(
            Scripted(lambda request: request.reply(200, json.dumps(result())))
        )
        self.configure({"shop": {"transcript": {"url": f"{server.url}/out.json"}}})
        self.alerts_at(at(1, 5), at(1, 25))
        self.assertNotIn("ok", self.states("shop"))
        self.assert_told(self.tick(at(2, 25)), "opened missing shop")
