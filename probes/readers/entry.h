/* One entry of a log: where it lies, when it was, and what it says. */
#pragma once

#include "probes/readers/log.h"
#include "probes/readers/status.h"

/* A log may hold millions, so places are 32-bit offsets into its text. */
typedef struct {
    Time time, start;
    uint32_t from, head, end;     /* all of its lines, and the opening one among them */
    uint32_t header;              /* 1 + the place of the table header above it, or 0 */
    uint32_t summary;             /* for JSON: 1 + a place in the log's `summaries` */
    uint32_t written;             /* hash of its time as written, with the date that it borrows */
    uint16_t stamp_at, stamp_end; /* in the visible opening line */
    int retries;
    Outcome outcome : 4;
    bool retrying : 1;
    bool has_status : 1; /* a JSON member or a column has settled the outcome, even as none */
    bool has_end : 1;    /* a line such as "Finished: …" */
    bool skimmed : 1;    /* only its time has been read */
    bool date_only : 1;
    bool nested : 1;     /* it can be read only with the dated heading above it */
    bool superseded : 1; /* a date whose timed entries follow */

    /* Set while the entries are related to each other. */
    bool kept : 1;
    bool ends_run : 1;
    bool is_step : 1; /* running, but within a run that has just started */
} Entry;

typedef struct {
    Slice text;
    const LogOptions *options;
    GArray *entries;    /* of Entry, in the file's order */
    GString *summaries; /* status and message of JSON entries, each ended by a NUL */
    GString *scratch;
    Time skim_before; /* older rows and objects may be skimmed */
    int64_t deadline; /* for its patterns, by the monotonic clock; 0 until the first is tried */
    GError *error;    /* the first, which ends the read */
} Log;

/* Whether a user's pattern, which may be NULL, is found in a line. */
bool log_line_matches(Log *log, const GRegex *pattern, Slice line);

/* Sets the outcome, the retries, and whether the entry is one that `match` keeps. */
void entry_judge(Log *log, Entry *entry);

/* Whether the opening line closes with a verdict, as `status_is_conclusion` has it. Never so if
 * patterns say how a run ends. */
bool entry_concludes(Log *log, const Entry *entry);

/* Of the opening line alone, so that it lasts while the entry grows. */
uint64_t entry_key(Log *log, const Entry *entry);

/* Of the opening line's words, without numbers: "starting loop 2" is worded like "starting loop 3".
 */
uint64_t entry_wording(Log *log, const Entry *entry);

uint64_t entry_gist(Log *log, const Entry *entry);
char *entry_text(Log *log, const Entry *entry);
