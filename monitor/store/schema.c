#include "monitor/store/schema.h"

#include <glib.h>

#define ADD(table, column) "ALTER TABLE " #table " ADD " #column " INT DEFAULT 0;"
#define REDACT(table, column)                                                                      \
    "UPDATE " #table " SET " #column " = redact(" #column ") WHERE " #column " != redact(" #column \
    ");"

/* Times are seconds since the epoch, with 0 for none. The structs in monitor/judge/window.h and
 * monitor/store/outbox.h explain the columns. */
/* clang-format off */
const char *const schema_steps[] = {
    "CREATE TABLE fact (name TEXT PRIMARY KEY, value INT) WITHOUT ROWID;"

    "CREATE TABLE job (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE,"
    " fingerprint INT, schedule_fingerprint INT, horizon INT, begins INT, era INT,"
    " schedule_since INT, shelved INT, judged INT, wake INT, unknown_since INT, serial INT, schedule TEXT);"

    "CREATE TABLE probe (job INT, probe INT, fingerprint INT, covers_from INT, covers_until INT,"
    " read_at INT, tried_at INT, failing_since INT, idle_change INT, error TEXT, warning TEXT,"
    " cursor BLOB, UNIQUE (job, probe));"

    /* In these three, `recent` says whether a row lies at or after its job's `shelved`. It leads
     * the key so that the newest rows of all jobs share a few pages. Otherwise each job's would lie
     * at the end of its own history, and a tick would rewrite three pages for every job. */
    "CREATE TABLE sighting (recent INT, job INT, time INT, serial INT, probe INT, key INT,"
    " start INT, deadline INT, day_end INT, progress_since INT, outcome INT, flags INT, retries INT,"
    " gist INT, tree INT, seen INT, unseen_until INT, beating_since INT, file TEXT, text TEXT,"
    " PRIMARY KEY (recent, job, time, serial)) WITHOUT ROWID;"

    "CREATE TABLE stretch (recent INT, job INT, ends INT, kind INT, begins INT,"
    " PRIMARY KEY (recent, job, ends, kind, begins)) WITHOUT ROWID;"

    "CREATE TABLE slot (recent INT, job INT, time INT, ordinal INT, opens INT, deadline INT,"
    " state INT, retry_trouble INT, first_seen INT, last_start INT, since INT, delay INT, retries INT,"
    " settled INT, told INT, reach INT, open_start INT, stuck_at INT, retry_streak INT,"
    " bad_streak INT, reason TEXT, PRIMARY KEY (recent, job, time, ordinal)) WITHOUT ROWID;"

    /* Those of noshow's own have job 0. */
    "CREATE TABLE incident (id INTEGER PRIMARY KEY, job INT, uid TEXT, kind INT, slot INT,"
    " ordinal INT, slots INT, opened INT, resolved INT, told_at INT, acked INT, escalated INT,"
    " reason TEXT, summary TEXT, details TEXT, audience TEXT);"
    "CREATE INDEX incident_by_end ON incident (resolved, job);"

    "CREATE TABLE outbox (id INTEGER PRIMARY KEY AUTOINCREMENT, notifier TEXT, time INT,"
    " incident TEXT, job TEXT, kind INT, event INT, slot INT, opened INT, summary TEXT,"
    " details TEXT, cause TEXT);"

    "CREATE TABLE channel (notifier TEXT PRIMARY KEY, tried_at INT, failing_since INT,"
    " retry_at INT, error TEXT) WITHOUT ROWID;",

    /* Format 2 has runs, several probes of a kind, fleets and paced alerts. */
    "ALTER TABLE stretch RENAME TO interval;"
    "ALTER TABLE job RENAME era TO final_before; ALTER TABLE job RENAME shelved TO archived;"
    ADD(job, overdue_at) ADD(job, fleet) ADD(job, joined) ADD(job, retired)
    "CREATE INDEX job_by_fleet ON job (fleet, name) WHERE fleet > 0;"

    /* Cursors have another encoding, so each probe is read from the start, which tells no news. */
    ADD(probe, kind) ADD(probe, not_before) ADD(probe, token_expires) ADD(probe, says_ok_since)
    ADD(probe, starts_only_until) "ALTER TABLE probe ADD cause TEXT;" ADD(probe, ends_runs_since)
    "UPDATE probe SET kind = probe, fingerprint = 0, cursor = NULL;"
    /* That read finds out whether a log has only starts, unless its job is stuck already. */
    "UPDATE probe SET starts_only_until = 1 << 60 WHERE kind = 1"
    " AND job NOT IN (SELECT job FROM incident WHERE kind = 3 AND resolved = 0);"
    "CREATE INDEX probe_by_expiry ON probe (token_expires) WHERE token_expires > 0;"
    "UPDATE job SET fingerprint = 1 WHERE fingerprint != 0;"

    ADD(sighting, run_id) ADD(sighting, branch) ADD(sighting, duration) ADD(sighting, cost)
    ADD(sighting, tokens) ADD(sighting, denials) "ALTER TABLE sighting ADD link TEXT;"

    /* The numbers are those of SlotState and Kind. */
    ADD(slot, problems) ADD(slot, well_since) ADD(slot, going) ADD(slot, failed_at) ADD(slot, day)
    ADD(slot, day_cost) ADD(slot, any_success) ADD(slot, runs_digest)
    "ALTER TABLE slot ADD unusual TEXT;" ADD(slot, longest)
    "UPDATE slot SET going = state = 1, well_since = iif(state IN (2, 3), last_start, 0),"
    " problems = iif(state >= 7, 1 << (state - 7), iif(state = 6, 32, 0)) | iif(retry_trouble, 64, 0),"
    " runs_digest = first_seen > 0;"

    /* A row of format 1 knows only its last run. Those within `backfill` are made anew. */
    "CREATE TABLE run (recent INT, job INT, slot INT, ordinal INT, number INT, first_seen INT,"
    " start INT, ends INT, outcome INT, state INT, likeness INT, retries INT, duration INT, cost INT,"
    " tokens INT, denials INT, successes INT, had_no_work INT, had_unknown_status INT, link TEXT,"
    " PRIMARY KEY (recent, job, slot, ordinal, number)) WITHOUT ROWID;"
    "INSERT INTO run SELECT recent, job, time, ordinal, 0, last_start, 0, 0, iif(state = 9, 2, 0),"
    " iif(state IN (1, 4, 9, 10, 11), state, 2), 0, retries, 0, 0, 0, 0, 0, 0, 0, NULL"
    " FROM slot WHERE first_seen > 0;"
    "CREATE TABLE earlier_delay (job INT, slot INT, delay INT, PRIMARY KEY (job, slot)) WITHOUT ROWID;"

    ADD(incident, flapping) ADD(incident, fine_since) ADD(incident, untold_runs)
    ADD(incident, blind_to) "ALTER TABLE incident ADD untold_reason TEXT;"
    "ALTER TABLE incident ADD link TEXT;"
    "UPDATE incident SET blind_to = -1 WHERE told_at;"
    "CREATE INDEX incident_by_job ON incident (job, resolved);"

    /* Format 1 was written under fewer rules of redaction. */
    REDACT(sighting, text) REDACT(slot, reason) REDACT(incident, reason) REDACT(incident, details)
    REDACT(outbox, details) REDACT(outbox, cause) REDACT(probe, error) REDACT(probe, warning)

    ADD(outbox, due) "ALTER TABLE outbox ADD link TEXT; ALTER TABLE outbox ADD page_link TEXT;",
};
/* clang-format on */

const int schema_version = G_N_ELEMENTS(schema_steps);
