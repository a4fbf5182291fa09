#include "probes/readers/entry.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/pattern.h"
#include "base/text.h"
#include "probes/readers/opening.h"
#include "probes/readers/timestamp.h"

/* A pattern can stay within its cap on every line, and still take hours over the whole log. */
#define MATCHING_TIME ((Seconds)10)
#define SEPARATORS " \t#-*_`|,;:=>\""

/* The opening line on either side of its time. Lasts until the next use of the log's scratch. */
typedef struct {
    Slice before, after;
} Headline;

static Slice lines_of(const Log *log, const Entry *entry)
{
    return (Slice){log->text.at + entry->from, log->text.at + entry->end};
}

static Slice opening_line(Log *log, const Entry *entry)
{
    Slice rest = {log->text.at + entry->head, log->text.at + entry->end};
    return slice_visible(slice_take_line(&rest), log->scratch);
}

/* Steps over a line, and gives it if it is neither blank nor the opening one. */
static bool take_body_line(Log *log, const Entry *entry, Slice *rest, Slice *line)
{
    while (!slice_is_empty(*rest)) {
        bool opens = rest->at == log->text.at + entry->head;
        *line = slice_take_line(rest);
        if (!opens && !slice_is_empty(*line = slice_visible(*line, log->scratch)))
            return true;
    }
    return false;
}

/* syslog puts "host program[pid]:" between the time and the message. */
static Slice without_syslog_prefix(Slice text)
{
    Slice rest = slice_head(text, EXCERPT_LENGTH / 2);
    const char *mark = slice_is_empty(rest) ? NULL : memchr(rest.at, ']', slice_size(rest));
    if (!mark || slice_peek((Slice){mark, text.end}, 1) != ':')
        return text;
    const char *pid = mark;
    while (pid > text.at && g_ascii_isdigit(pid[-1]))
        pid--;
    bool has_pid = pid < mark && pid - text.at >= 2 && pid[-1] == '[' && pid[-2] != ' ';
    return has_pid ? (Slice){mark + 2, text.end} : text;
}

static Headline headline_of(Log *log, const Entry *entry)
{
    if (entry->summary) {
        Slice summary = slice_of(log->summaries->str + entry->summary - 1);
        return (Headline){{summary.at, summary.at}, summary};
    }
    Slice line = opening_line(log, entry);
    Headline headline = {slice_head(line, entry->stamp_at),
                         {slice_head(line, entry->stamp_end).end, line.end}};
    headline.after = without_syslog_prefix(headline.after);
    return headline;
}

bool log_line_matches(Log *log, const GRegex *pattern, Slice line)
{
    if (!pattern || slice_is_empty(line) || log->error)
        return false;
    int64_t now = g_get_monotonic_time();
    log->deadline = log->deadline ? log->deadline : now + MATCHING_TIME * G_USEC_PER_SEC;
    if (now > log->deadline)
        return fail(&log->error,
                    "its regular expressions take too much work, over %s in all; "
                    "simplify them or trim the log",
                    duration_text(MATCHING_TIME).text);

    gssize size = (gssize)slice_size(line);
    g_autofree char *mended =
        g_utf8_validate(line.at, size, NULL) ? NULL : g_utf8_make_valid(line.at, size);
    return pattern_matches(pattern, mended ? mended : line.at, mended ? -1 : size, NULL,
                           &log->error);
}

/* The first of the entry's lines that the pattern is found in; empty if there is none. */
static Slice matching_line(Log *log, const Entry *entry, const GRegex *pattern)
{
    for (Slice rest = lines_of(log, entry); pattern && !slice_is_empty(rest);) {
        Slice line = slice_visible(slice_take_line(&rest), log->scratch);
        if (log_line_matches(log, pattern, line))
            return line;
    }
    return slice_of("");
}

static bool entry_matches(Log *log, const Entry *entry, const GRegex *pattern)
{
    return pattern && !slice_is_empty(matching_line(log, entry, pattern));
}

/* Whether the line is "Label: value" for something that the entry says of itself. */
static Role labelled_role(Slice line, Slice *value)
{
    Slice label;
    if (slice_begins(line, "    ") || !key_split_label(line, &label, value))
        return ROLE_NONE;
    Key key = key_named(label);
    /* These head prose and progress reports more often than they give an outcome. */
    bool is_loose = slice_begins(label, "phase") || slice_begins(label, "conclusion");
    return key.past || is_loose ? ROLE_NONE : key.role;
}

static Status status_of_body_line(Slice line)
{
    Slice value;
    Role role = labelled_role(line, &value);
    Status status = STATUS_UNSTATED;
    int number;
    if (role == ROLE_STATUS)
        return status_of_value(value);
    if (role == ROLE_MESSAGE && slice_begins(line, "message="))
        return status_of_line((Slice){0}, value); /* journalctl -o export */
    if (!role || !slice_take_number(&value, 1, 9, &number))
        return status;

    if (role == ROLE_EXIT_CODE)
        status = (Status){number ? OUTCOME_FAILED : OUTCOME_OK, true, false, RETRIES_UNSTATED};
    else if (role == ROLE_RETRIES || role == ROLE_ATTEMPTS)
        status.retries = MAX(number - (role == ROLE_ATTEMPTS), 0);
    return status;
}

/* The first status line decides, unless it says `running` and a later one has been added. */
static Status read_status(Log *log, const Entry *entry, const char **deciding)
{
    Headline headline = headline_of(log, entry);
    Status status = status_of_line(headline.before, headline.after);
    if (entry->has_end && !status.labelled && status.outcome == OUTCOME_RUNNING)
        status.outcome = OUTCOME_OK;

    Slice rest = lines_of(log, entry), line;
    bool value_due = false;
    for (const char *at = rest.at; !entry->summary && take_body_line(log, entry, &rest, &line);
         at = rest.at) {
        Status stated = status_of_body_line(line);
        if (value_due && !stated.outcome)
            stated = status_of_value(line);
        value_due = *line.at == '#' && (meaning_of(line).traits & WORD_STATUS);
        int retries = MAX(status.retries, stated.retries);
        bool is_open = !status.labelled || status.outcome == OUTCOME_RUNNING;
        if (stated.outcome && is_open) {
            status = stated;
            *deciding = at;
        }
        status.retries = retries;
    }
    return status;
}

/* A pattern comes first, and replaces the bare words for its outcome, but not a status field. */
static void apply_patterns(Log *log, const Entry *entry, Status *status)
{
    const LogOptions *options = log->options;
    const struct {
        const GRegex *pattern;
        Outcome outcome;
        bool retrying;
    } rules[] = {{options->retry, OUTCOME_RUNNING, true},
                 {options->failed, OUTCOME_FAILED},
                 {options->ok, OUTCOME_OK},
                 {options->start, OUTCOME_RUNNING}};

    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        if (!rules[i].pattern)
            continue;
        bool same = status->outcome == rules[i].outcome && status->retrying == rules[i].retrying;
        bool has_ended = status->labelled && status->outcome && status->outcome != OUTCOME_RUNNING;
        bool reopens = has_ended && rules[i].outcome == OUTCOME_RUNNING &&
                       !(rules[i].retrying && status->outcome == OUTCOME_FAILED);
        if (!reopens && entry_matches(log, entry, rules[i].pattern)) {
            status->outcome = rules[i].outcome;
            status->retrying = rules[i].retrying;
            return;
        }
        if (same && !status->labelled)
            *status = (Status){.retries = status->retries};
    }
}

/* The number that a `retry` pattern captures, if it has a group. */
static int captured_retries(Log *log, const Entry *entry)
{
    const GRegex *pattern = log->options->retry;
    Slice line = matching_line(log, entry, pattern);
    g_autofree char *text = g_utf8_make_valid(line.at, (gssize)slice_size(line));
    g_autoptr(GMatchInfo) match = NULL;
    int number = RETRIES_UNSTATED;
    if (pattern_matches(pattern, text, -1, &match, &log->error)) {
        g_autofree char *group = g_match_info_fetch(match, 1);
        Slice digits = slice_of(group ? group : "");
        slice_take_number(&digits, 1, 9, &number);
    }
    return number;
}

void entry_judge(Log *log, Entry *entry)
{
    const LogOptions *options = log->options;
    entry->kept = !options->match || entry_matches(log, entry, options->match);
    if (!entry->kept)
        return;

    Status status = {entry->outcome, true, entry->retrying, entry->retries};
    if (!entry->has_status)
        status = read_status(log, entry, &(const char *){NULL});
    apply_patterns(log, entry, &status);
    if (status.retrying && options->retry)
        status.retries = MAX(status.retries, captured_retries(log, entry));

    entry->outcome = status.outcome;
    entry->retrying = status.retrying;
    entry->retries = MAX(entry->retries, status.retries);
    entry->kept = !entry->superseded || entry->outcome == OUTCOME_FAILED;
}

bool entry_concludes(Log *log, const Entry *entry)
{
    return !log->options->ok && !entry->has_status &&
           status_is_conclusion(headline_of(log, entry).after);
}

uint64_t entry_key(Log *log, const Entry *entry)
{
    Slice line = slice_trim(opening_line(log, entry), " \t,[]");
    /* JSON that is spread over lines opens with a brace alone. */
    if (entry->summary && slice_size(line) == 1)
        line = headline_of(log, entry).after;
    return hash_bytes(entry->written, line.at, slice_size(line));
}

static uint64_t hash_letters(uint64_t hash, Slice text)
{
    for (; !slice_is_empty(text); text.at++)
        if (g_ascii_isalpha(*text.at))
            hash = hash_number(hash, (unsigned char)*text.at);
    return hash;
}

uint64_t entry_wording(Log *log, const Entry *entry)
{
    Headline headline = headline_of(log, entry);
    return hash_letters(hash_letters(0, headline.before), headline.after);
}

static uint64_t add_gist(uint64_t gist, Slice text)
{
    return has_words(text) ? hash_number(gist, timestamp_gist(text.at, slice_size(text))) : gist;
}

uint64_t entry_gist(Log *log, const Entry *entry)
{
    Headline headline = headline_of(log, entry);
    if (entry->summary)
        headline.after = opening_line(log, entry);
    uint64_t gist = add_gist(add_gist(0, headline.before), headline.after);
    for (Slice rest = lines_of(log, entry), line; take_body_line(log, entry, &rest, &line);)
        gist = add_gist(gist, line);
    return gist;
}

static Slice without_separators(Slice text)
{
    static const char *const dashes[] = {"—", "–", "·"};
    for (size_t size = SIZE_MAX; size != slice_size(text);) {
        size = slice_size(text);
        text = slice_trim(text, SEPARATORS);
        for (size_t i = 0; i < G_N_ELEMENTS(dashes) && (slice_peek(text, 0) & 0x80); i++)
            slice_take(&text, dashes[i]);
        for (size_t i = 0; i < G_N_ELEMENTS(dashes) && slice_size(text) >= strlen(dashes[i]); i++)
            if (slice_begins((Slice){text.end - strlen(dashes[i]), text.end}, dashes[i]))
                text.end -= strlen(dashes[i]);
    }
    return text;
}

static void append_piece(GString *text, const char *joint, Slice piece)
{
    piece = without_separators(piece);
    if (slice_is_empty(piece))
        return;
    g_string_append(text, text->len ? joint : "");
    for (const char *bold; (bold = memmem(piece.at, slice_size(piece), "**", 2));
         piece.at = bold + 2)
        g_string_append_len(text, piece.at, bold - piece.at);
    g_string_append_len(text, piece.at, (gssize)slice_size(piece));
}

static void append_headline(GString *text, Headline headline)
{
    /* The brackets around the time go with it. */
    Slice before = slice_trim(headline.before, " *`"), after = headline.after;
    if (!slice_is_empty(before) && is_one_of(before.end[-1], "[(")) {
        before.end--;
        slice_skip(&after, "])");
    }
    append_piece(text, "", before);
    append_piece(text, " ", after);
}

/* The line that decided, and the one that says why if the run went wrong. Failing those, and if
 * `any_will_do`, the first line. */
static void append_reasons(Log *log, const Entry *entry, bool any_will_do, GString *text)
{
    const char *deciding = NULL;
    Slice rest = lines_of(log, entry), line, value;
    if (!entry->has_status)
        read_status(log, entry, &deciding);
    if (deciding && take_body_line(log, entry, &(Slice){deciding, rest.end}, &line))
        append_piece(text, "", line);

    bool wants_cause = entry->outcome == OUTCOME_FAILED || entry->outcome == OUTCOME_BLOCKED;
    while ((wants_cause || (any_will_do && !text->len)) &&
           take_body_line(log, entry, &rest, &line)) {
        Role role = labelled_role(line, &value);
        bool explains = role == ROLE_ERROR || role == ROLE_QUESTION;
        if (explains || (any_will_do && !text->len))
            append_piece(text, "; ", line);
        wants_cause &= !explains;
    }
}

char *entry_text(Log *log, const Entry *entry)
{
    g_autoptr(GString) text = g_string_sized_new(EXCERPT_LENGTH);
    Slice body = lines_of(log, entry);
    append_headline(text, headline_of(log, entry));
    if (entry->summary && !text->len)
        append_piece(text, "", slice_head(body, LONGEST_LINE));

    slice_take_line(&body);
    g_autoptr(GString) reasons = entry->summary || slice_is_empty(body) ? NULL : g_string_new("");
    if (reasons)
        append_reasons(log, entry, !text->len, reasons);
    if (reasons && reasons->len) {
        /* A long opening line must not crowd out the reason. */
        g_autofree char *headline = text_excerpt(text->str, (gssize)text->len, EXCERPT_LENGTH / 2);
        g_string_printf(text, "%s%s%s", headline, *headline ? "; " : "", reasons->str);
    }
    return text_excerpt(text->str, (gssize)text->len, EXCERPT_LENGTH);
}
