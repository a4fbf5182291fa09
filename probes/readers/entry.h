/* One entry of a log: where it lies, when it was, and what it says. */
#pragma once

#include "probes/readers/log.h"
#include "probes/readers/record.h"

/* A log may hold millions, so places are 32-bit offsets into its text, and what an entry says is
 * read only if it is wanted. */
typedef struct {
    Time time;
    uint64_t key;             /* of its opening line, so that it lasts while the entry grows */
    uint32_t from, head, end; /* all of its lines, and the opening one among them */
    uint32_t columns;         /* of a table's row: a place in the log's `columns` */
    uint32_t start;           /* if stated, the seconds since then, plus one */
    bool is_record : 1;       /* a row or an object, and not a line of text */
    bool date_only : 1;
    bool nested : 1;     /* it can be read only with the dated heading above it */
    bool superseded : 1; /* a date whose timed entries follow */
} Entry;

/* What an entry says. */
typedef struct {
    Slice above, opening, below; /* its lines, as visible and with no blank ones */
    Slice stamp;                 /* the part of `opening` that differs between like entries */
    Facts facts;                 /* but for their times and texts */
    GString *quote;
} Account;

typedef struct Log Log;
typedef struct Outline Outline;

typedef struct {
    /* Whether a line, which `rest` follows, shows that the log has this format. */
    bool (*is_shown_by)(Slice line, Slice rest, bool is_preamble);
    /* Adds the entries of all the text. Lines in no layout of its own are read as plain text. */
    void (*split)(Outline *outline);
    /* Fills the facts and the quote of one of its records. */
    void (*describe)(Log *log, const Entry *entry, Account *account);
} LogFormat;

extern const LogFormat text_format, json_format, table_format;

struct Log {
    Slice text;
    bool is_tail; /* the text begins within the file */
    const Probe *probe;
    const LogOptions *options;
    const LogFormat *format;
    GArray *entries;  /* of Entry */
    GString *columns; /* the names in each table's header, each list ended by a NUL */
    GString *scratch, *lines, *quote;
    int64_t deadline; /* for its patterns, by the monotonic clock; 0 until the first is tried */
    GError *error;    /* the first, which ends the read */
};

static inline Entry *log_entry(const Log *log, guint index)
{
    return &g_array_index(log->entries, Entry, index);
}

/* Whether a user's pattern, which may be NULL, is found in a line. A number in its first group is
 * put in `number`, which may be NULL. */
bool log_line_matches(Log *log, const GRegex *pattern, Slice line, int *number);

/* The entry's lines. They last until the next call. */
Account entry_lines(Log *log, const Entry *entry);

/* Sets the status by the user's patterns and the agent programs' fatal messages. False if `match`
 * leaves the entry out. */
bool entry_apply_patterns(Log *log, Account *account);

/* All but the member and the end of the day. The caller owns its text. */
Sighting entry_sighting(const Entry *entry, const Account *account);
