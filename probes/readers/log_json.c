/* Logs of JSON objects: a line each, spread over lines, in Markdown or in a list. */
#include "base/error.h"
#include "probes/readers/document.h"
#include "probes/readers/log_text.h"
#include "probes/readers/state_facts.h"
#include "probes/readers/transcripts/dialect.h"

/* jansson may take 200 bytes for each byte, so it is given one entry at a time. */
constexpr int LONGEST_VALUE = 1 << 20;
#define BLANKS " \t\r\n"
#define MARKUP " \t-*`[,"

/* Steps over a value, or as far as it is valid. One written by hand may end in a comma. */
static json_t *take_value(Slice *text)
{
    const size_t flags = JSON_LENIENT | JSON_DISABLE_EOF_CHECK | JSON_DECODE_ANY;
    json_error_t cause;
    json_t *value = json_loadb(text->at, MIN(slice_size(*text), LONGEST_VALUE), flags, &cause);
    Slice parsed = slice_head(*text, (size_t)MAX(cause.position, 1));
    text->at = parsed.end;
    if (value || slice_is_empty(parsed) || parsed.end[-1] != '}')
        return value;

    Slice members = slice_trim((Slice){parsed.at, parsed.end - 1}, BLANKS);
    if (slice_is_empty(members) || members.end[-1] != ',')
        return nullptr;
    g_autofree char *mended = g_memdup2(members.at, slice_size(members));
    mended[slice_size(members) - 1] = '}';
    return json_loadb(mended, slice_size(members), flags, nullptr);
}

static void check_not_jobs(Log *log, bool is_about_jobs)
{
    if (is_about_jobs && !log->error)
        fail(&log->error,
             "the file lists jobs, not runs; read it as a `state` file, with `select`");
}

/* JSON that is no entry may be the output of a line of text, but is no part of another object. */
static void close_record(Outline *outline, uint32_t place)
{
    if (outline->is_open && log_entry(outline->log, outline->log->entries->len - 1)->is_record)
        outline_close(outline, place);
}

static void add_object(Outline *outline, json_t *object, Slice source)
{
    Log *log = outline->log;
    Facts facts = state_facts_of_entry(object);
    Line line = {.place = (uint32_t)(source.at - log->text.at),
                 .text = slice_head(source, LONGEST_LINE)};
    /* A transcript's events may be the output that a dated line has announced. */
    const Dialect *dialect = dialect_of(object);
    if (dialect && !log->error &&
        (!log->entries->len || log_entry(log, log->entries->len - 1)->is_record))
        document_refuse_transcript(dialect->program, &log->error);
    if (dialect || slice_find(facts.status_text, " | ")) /* a template lists the choices */
        return;
    if (outline_add_record(outline, &line, &facts))
        return;
    close_record(outline, line.place);
    if (!outline->unread.at && !outline->in_template && json_object_size(object))
        outline->unread = source;
}

/* Steps over a list, or as far as it is valid. With an outline, adds its objects. */
static bool take_list(Slice *text, Outline *outline)
{
    slice_take(text, "[");
    for (slice_skip(text, BLANKS); !slice_take(text, "]"); slice_skip(text, BLANKS ",")) {
        const char *from = text->at;
        g_autoptr(json_t) item = take_value(text);
        if (!item || (outline && outline->log->error))
            return false;
        if (outline && json_is_object(item)) {
            check_not_jobs(outline->log, json_object_get(item, "name") && state_is_job(item));
            add_object(outline, item, (Slice){from, text->at});
            outline_close(outline, (uint32_t)(text->at - outline->log->text.at));
        }
    }
    return true;
}

/* Where the runs are in an object that is the whole file: in the list that is named for them, or,
 * if the object `is_timeless`, in the first whose items have times. NULL if there is none. */
static const char *find_runs(Slice text, bool is_timeless)
{
    const char *found = nullptr;
    for (slice_take(&text, "{"); slice_skip(&text, BLANKS ","), slice_begins(text, "\"");) {
        g_autoptr(json_t) name = take_value(&text);
        slice_skip(&text, BLANKS ":");
        Slice items = text;
        bool is_list = slice_take(&items, "[");
        g_autoptr(json_t) value = take_value(is_list ? &items : &text);
        Slice word = slice_of(name ? json_string_value(name) : "");
        if (is_list && (slice_find(word, "runs") || slice_find(word, "history")))
            return text.at;
        Facts facts = state_facts_of_entry(is_list && is_timeless && !found ? value : nullptr);
        found = facts_are_timed(&facts) ? text.at : found;
        if (is_list ? !take_list(&text, nullptr) : !value)
            break;
    }
    return found;
}

/* Reads a file that is one list of entries, or one object that holds such a list. */
static void read_document(Outline *outline)
{
    Slice text = slice_trim(outline->rest, BLANKS), rest = text;
    if (slice_begins(text, "{")) {
        g_autoptr(json_t) object = take_value(&rest);
        if (object ? !slice_is_empty(rest) : rest.at - text.at < LONGEST_VALUE)
            return;
        check_not_jobs(outline->log, state_job_list(object) != nullptr);
        text.at = find_runs(text, !object || !state_has_time(object));
    }
    rest = text;
    if (!text.at || !slice_take(&rest, "[") ||
        (slice_skip(&rest, BLANKS), !is_one_of(slice_peek(rest, 0), "{]")))
        return;
    bool is_whole_file = text.at == slice_trim(outline->rest, BLANKS).at;
    outline->rest.at = text.at;
    outline->needs_whole = true;
    bool is_closed = take_list(&outline->rest, outline);
    rest = outline->rest;
    if (!is_closed && !outline->log->error && slice_find(slice_take_line(&rest), "{"))
        fail(&outline->log->error, "the list is not valid JSON after %u entries",
             outline->log->entries->len);
    if (!is_whole_file && is_closed)
        outline->rest.at = outline->rest.end;
}

static bool begins_object(Slice *text)
{
    slice_skip(text, MARKUP);
    Slice rest = *text;
    return slice_take(&rest, "{") &&
           (slice_skip(&rest, BLANKS), slice_is_empty(rest) || slice_begins(rest, "\""));
}

static bool is_shown_by(Slice line, Slice rest, bool is_preamble)
{
    return begins_object(&line) ||
           (is_preamble && slice_take(&line, "[") && slice_is_empty(line) && !slice_is_empty(rest));
}

/* After a fault, goes on from its line, which may begin the next entry. */
static void skip_broken_object(Outline *outline, const char *fault)
{
    Line line;
    bool is_taken = text_take_line(outline, &line);
    bool is_being_written = fault == outline->rest.end && !is_one_of(fault[-1], "\r\n");
    if (is_being_written || slice_size(slice_trim(line.text, MARKUP)) <= 1)
        close_record(outline, line.place);
    else if (is_taken)
        text_add_line(outline, &line);
    while (!is_being_written && fault > outline->rest.at && !is_one_of(fault[-1], "\r\n"))
        fault--;
    outline->rest.at = MAX(outline->rest.at, fault);
}

static void split(Outline *outline)
{
    if (!outline->log->is_tail)
        read_document(outline);
    for (Line line; !slice_is_empty(outline->rest) && !outline->log->error;) {
        Slice rest = outline->rest;
        if (!begins_object(&rest)) {
            if (text_take_line(outline, &line))
                text_add_line(outline, &line);
            continue;
        }
        const char *from = rest.at;
        g_autoptr(json_t) object = take_value(&rest);
        if (object) {
            outline->rest = rest;
            add_object(outline, object, (Slice){from, rest.at});
        } else {
            skip_broken_object(outline, rest.at);
        }
    }
}

static void describe(Log *log, const Entry *entry, Account *account)
{
    Slice source = {log->text.at + entry->head, log->text.at + entry->end};
    g_autoptr(json_t) object = take_value(&source);
    Facts *facts = &account->facts;
    *facts = state_facts_of_entry(object);
    facts_quote(facts, account->quote);

    /* An event's name is a phrase: run_started, job.failed. */
    if (!facts->status.labelled && !strchr(account->quote->str, ' '))
        g_strdelimit(account->quote->str, "_.-", ' ');
    if (!facts->status.labelled) {
        Status by_words = status_of_line(slice_of(""), slice_of(account->quote->str));
        status_overrule(&facts->status, by_words.outcome, by_words.flags);
        facts->status.retries = MAX(facts->status.retries, by_words.retries);
    }
    if (!account->quote->len)
        text_quote(account->quote, "",
                   slice_head((Slice){account->opening.at, account->below.end}, LONGEST_LINE));
}

const LogFormat json_format = {is_shown_by, split, describe};
