#include "monitor/store/schema.h"

#include <glib.h>

/* Times are seconds since the epoch, with 0 for none. The structs in monitor/judge/window.h and
 * monitor/store/outbox.h explain the columns. */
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

    "ALTER TABLE probe ADD kind INT; UPDATE probe SET kind = probe;",
};

const int schema_version = G_N_ELEMENTS(schema_steps);
