"""Runs, lists of probes and fleets, through the commands that show and change them."""

import json

from probing import DAY, at, iso
from servers import write_file
from trouble import Watcher


def entry(time, **fields):
    return json.dumps({"time": iso(time), **fields}) + "\n"


class Runs(Watcher):
    def setUp(self):
        super().setUp()
        text = entry(at(1), status="started", run_id="a")
        text += entry(at(1, 12), status="ok", run_id="a", cost_usd=0.62, tokens=4810)
        text += entry(at(2), status="started", run_id="b")
        self.job = {"log": {"url": write_file(self.dir / "runs.jsonl", text)}}
        self.configure({"shop": self.job}, digest="0 3 * * *")
        self.tick(at(2, 5))

    def test_json_has_what_the_evidence_states_and_no_more(self):
        ended, going = json.loads(self.noshow("runs", "--json"))
        stated = {"job": "shop", "slot": iso(at(1)), "start": iso(at(1)), "end": iso(at(1, 12))}
        stated |= {"outcome": "ok", "duration": 720, "cost": 0.62, "tokens": 4810, "link": None}
        self.assertEqual({key: ended[key] for key in stated}, stated)
        self.assertEqual((going["outcome"], going["end"], going["cost"]), ("running", None, None))

    def test_text_and_csv_and_the_options_of_slots(self):
        self.assertRegex(
            self.noshow("runs"), r"shop +Thu 1 Oct 01:00 UTC +ok +12 min +\$0.62 +4810"
        )
        self.assertIn(",720,0,0.620000,4810,", self.noshow("runs", "--csv", "--state", "ok"))
        self.assertNotIn("running", self.noshow("runs", "--until", iso(at(1, 30))))
        self.assertIn("No such runs", self.noshow("runs", "--state", "failed"))

    def test_explain_and_the_digest_give_duration_and_cost(self):
        self.assertIn("12 min, $0.62, 4810 tokens", self.noshow("explain", "shop", iso(at(1))))
        (digest,) = self.tick(at(3))
        self.assertIn("The run took 12 min", digest["text"])
        self.assertIn("The cost was $0.62", digest["text"])

    def test_a_cost_must_be_dollars(self):
        for wrong in ("cheap", "0", "-1", "1,50", "nan"):
            self.configure({"shop": {**self.job, "max_cost": wrong}})
            self.assertIn("not a number of dollars", self.noshow("check", exits=(2,)))

    def test_the_database_is_not_for_others(self):
        self.assertEqual(self.database.stat().st_mode & 0o007, 0)


class Config(Watcher):
    def watch_logs(self, *names):
        logs = ", ".join(f'{{ url = "{name}.log"; }}' for name in names)
        self.configure({"shop": {"log": "LOGS"}})
        self.config.write_text(self.config.read_text().replace('"LOGS"', f"( {logs} )"))

    def test_each_of_two_logs_must_show_the_run_in_whatever_order_they_are_listed(self):
        self.logged("build", at(1, 5), at(2, 5))
        self.logged("deploy", at(1, 6))
        self.watch_logs("build", "deploy")
        self.assert_told(self.tick(at(2, 30)), "opened partial shop", words="log 2 had nothing")
        probes = self.sql("SELECT probe, fingerprint FROM probe")
        self.watch_logs("deploy", "build")
        self.assertEqual(self.tick(at(2, 31)), [])
        self.assertEqual(self.sql("SELECT probe, fingerprint FROM probe"), probes)
        self.assertIn("log 2 showed a run", self.noshow("missed"))
        self.watch_logs("build")
        self.assert_told(self.tick(at(2, 32)), "resolved partial shop")

    def test_check_sees_a_maintenance_window_that_covers_every_slot(self):
        for duration, is_told in (("10m", True), ("5m", False)):
            window = {"schedule": "55 * * * *", "duration": duration}
            self.configure({"shop": {**self.logged("shop"), "maintenance": window}})
            self.assertEqual("every slot lies in a maintenance" in self.noshow("check"), is_told)

    def test_status_begins_by_saying_that_alerts_reach_nobody(self):
        self.config.write_text('jobs = ( { name = "shop"; log = { url = "a.log"; }; } );')
        self.assertIn("reach nobody", self.noshow("status", exits=(1,)).splitlines()[0])

    def test_was_carries_a_pause_and_cannot_name_a_job(self):
        job = self.logged("shop", at(1, 5))
        self.configure({"shop": job})
        self.tick(at(1, 10))
        self.noshow("pause", "--all", "--for", "90m")
        self.configure({"store": {**job, "was": "shop"}})
        self.assert_told(self.tick(at(3, 30)), "opened missing store")
        self.assertEqual(self.states("store"), ["ok", "paused", "missing"])
        self.configure({"store": {**job, "was": "shop"}, "shop": job})
        self.assertIn("still a job", self.noshow("check", exits=(2,)))


class Fleet(Watcher):
    def setUp(self):
        super().setUp()
        self.log = self.dir / "crew.log"
        self.crew = {"log": {"url": write_file(self.log, ""), "each": r"\[(.+?)\]"}}
        self.configure({"crew": self.crew, "solo": self.logged("solo", at(1, 5))}, digest="@daily")
        self.note(at(1, 5), "ann", "bob")
        self.tick(at(1, 10))

    def note(self, time, *members, status="done"):
        with self.log.open("a") as log:
            log.writelines(f"{iso(time)} [{member}] Status: {status}\n" for member in members)

    def jobs(self):
        return json.loads(self.noshow("status", "--json", exits=(0, 1)))["jobs"]

    def names(self):
        return [job["job"] for job in self.jobs()]

    def test_members_stand_together_in_the_place_of_the_worst(self):
        self.note(at(2, 5), "ann", "bob", "cy")
        self.note(at(2, 6), "bob", status="failed")
        self.tick(at(2, 30))
        self.assertEqual(self.names(), ["crew/bob", "crew/ann", "crew/cy", "solo"])
        self.assertEqual([job["fleet"] for job in self.jobs()], ["crew"] * 3 + [None])
        self.assertRegex(self.noshow("explain", "crew"), "^crew/bob, .*failed")
        self.assertIn('did you mean "crew/bob"', self.noshow("slots", "crew/bo", exits=(2,)))

    def test_reset_retires_a_member_until_it_runs_again_even_if_all_is_read_again(self):
        self.noshow("reset", "crew/bob", "--yes")
        self.crew["log"]["date_order"] = "dmy"
        self.configure({"crew": self.crew})
        self.note(at(2, 5), "ann")
        self.assertEqual(self.tick(at(2, 30)), [])
        self.assertEqual(self.names(), ["crew/ann"])
        self.note(at(3, 5), "ann", "bob")
        self.assertEqual(self.tick(at(3, 30)), [])
        self.assertEqual(self.states("crew/bob"), ["ok"])

    def test_a_pause_takes_in_newcomers_until_it_is_ended(self):
        self.noshow("pause", "crew", "--for", "1d")
        self.note(at(1, 15), "cy", status="failed")
        self.assertEqual(self.tick(at(1, 30)), [])
        self.noshow("resume", "crew")
        self.note(at(1, 31), "di", status="failed")
        self.assert_told(self.tick(at(1, 32)), "opened failed crew/cy", "opened failed crew/di")

    def test_all_stands_for_every_job_but_must_be_said(self):
        self.tick(at(2, 30))
        self.assertIn("--all", self.noshow("pause", "--for", "1h", exits=(2,)))
        self.assertEqual(self.noshow("ack", "--all").count("no more reminders"), 3)

    def test_an_entry_takes_a_members_place_and_its_history(self):
        own = {"log": {"url": self.log, "match": "bob"}, "grace": "50m"}
        self.configure({"crew": self.crew, "crew/bob": own})
        self.assert_told(self.tick(at(2, 30)), "opened missing crew/ann")
        self.assertEqual(self.states("crew/bob"), ["ok", "pending"])
        self.assertEqual(self.names(), ["crew/ann", "crew/bob"])
        self.assertIn("crew/bob is paused", self.noshow("pause", "crew", "--for", "1h"))

    def test_a_fleet_that_is_removed_closes_its_members_incidents(self):
        self.configure({"crew": self.crew})
        self.tick(at(2, 30))
        self.configure({"solo": self.logged("solo", at(1, 5), at(2, 5))})
        closed = "resolved missing crew/ann", "resolved missing crew/bob"
        self.assert_told(self.tick(at(2, 31)), *closed)

    def test_the_digest_has_one_item_for_it_and_names_newcomers(self):
        text = self.tick(at(0) + DAY)[0]["text"]
        self.assertIn("crew, a fleet of 2: 2 of 46 runs kept", text)
        self.assertRegex(text, "crew/ann: .* New in its fleet")

    def test_a_members_name_is_made_harmless(self):
        self.note(at(1, 15), "\x1b[2Jevil\u202e" + "x" * 200)
        self.note(at(1, 16), "ghp_" + "a1B2" * 9)
        self.tick(at(1, 30))
        self.assertEqual(len(self.names()), 5)
        for name in self.names():
            self.assertNotRegex(name, "[\x1b\u202e]|a1B2")
            self.assertLessEqual(len(name.encode()), len("crew/") + 60)

    def test_members_past_the_limit_are_an_incident(self):
        self.note(at(1, 15), *range(5000))
        self.assert_told(self.tick(at(1, 30)), "opened watcher", words="more than 5000 members")
        self.now = at(1, 31)
        said = self.noshow("resume", "crew").splitlines()
        self.assertEqual((len(said), said[-1]), (21, "And so for 4980 more."))
        self.noshow("reset", "crew/7", "--yes")
        self.assert_told(self.tick(at(1, 32)), "resolved watcher")

    def test_all_probes_or_none_have_each(self):
        self.configure({"crew": {**self.crew, "state": {"url": "a.json"}}})
        self.assertIn("all must", self.noshow("check", exits=(2,)))
        self.configure({"crew": {"log": {"url": "a.log", "each": "a"}}})
        self.assertIn("needs a group", self.noshow("check", exits=(2,)))
