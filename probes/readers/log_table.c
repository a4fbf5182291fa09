/* Markdown tables, and CSV with commas, semicolons or tabs. */
#include "base/text.h"
#include "probes/readers/log_text.h"

constexpr int MOST_COLUMNS = 64;
constexpr int LONGEST_HEADING = 60; /* of one column */

/* Steps over one cell and its separator. */
static Slice take_cell(Slice *row, char separator)
{
    slice_skip(row, " ");
    Slice cell = *row;
    bool may_quote = separator != '|' && slice_peek(cell, 0) == '"', quoted = false;
    for (; row->at < row->end && (quoted || *row->at != separator); row->at++) {
        quoted ^= may_quote && *row->at == '"';
        row->at += separator == '|' && *row->at == '\\' && slice_peek(*row, 1) == '|';
    }
    cell.end = row->at;
    row->at += row->at < row->end;
    return slice_trim(cell, " \"*`");
}

static Slice without_border(Slice row, char separator)
{
    slice_skip(&row, " `#");
    if (separator == '|')
        slice_take(&row, "|");
    return row;
}

/* Appends the separator, and a line for each column. Only names that mean something are kept, as
 * they go into the cursor. False unless one of them is a time's. */
static bool list_columns(Slice line, char separator, GString *columns)
{
    bool has_time = false;
    int count = 0;
    g_string_append_c(columns, separator);
    for (Slice rest = without_border(line, separator); !slice_is_empty(rest); count++) {
        Slice cell = take_cell(&rest, separator), digits = cell;
        if (slice_size(cell) > LONGEST_HEADING ||
            (slice_skip(&digits, G_CSET_DIGITS ".") && slice_is_empty(digits)))
            return false;
        Key key = key_named(cell);
        has_time |= (key_gives_time(&key) && !key.role) || key.timely;
        if (count < MOST_COLUMNS && (key.role || key.time_role || key.timely || key.past))
            g_string_append_len(columns, cell.at, (gssize)slice_size(cell));
        g_string_append_c(columns, '\n');
    }
    return has_time && count > 1;
}

static bool is_ruled(Slice rest)
{
    return slice_skip(&rest, "|: ") && slice_begins(rest, "--");
}

/* A header of CSV stands where one is expected; one of Markdown has a rule below it. */
static bool read_header(Slice line, Slice rest, bool is_expected, GString *columns)
{
    if (!is_expected && !is_ruled(rest))
        return false;
    Opening opening = opening_read(line);
    size_t size = columns->len;
    for (const char *separator = "|\t;,";
         *separator && opening.lead == LEAD_TIMELESS && !opening.level && !opening.is_bullet;
         separator++) {
        if (memchr(line.at, *separator, slice_size(line)) &&
            list_columns(line, *separator, columns))
            return g_string_append_c(columns, '\0');
        g_string_truncate(columns, size);
    }
    return false;
}

static bool is_shown_by(Slice line, Slice rest, bool is_preamble)
{
    if (!is_preamble && !is_ruled(rest))
        return false;
    g_autoptr(GString) columns = g_string_new("");
    return read_header(line, rest, is_preamble, columns);
}

/* Steps over a row of CSV, in which a quoted cell may hold line breaks. Sets `may_grow` if text
 * that is yet to come could close a quote. */
static Slice take_row(Slice *text, char separator, bool *may_grow)
{
    Slice from = *text, line = slice_take_line(text);
    bool quoted = false, at_cell = true;
    if (separator == '|' || !memchr(line.at, '"', slice_size(line)))
        return line;
    for (Slice rest = slice_head(from, LONGEST_LINE); !slice_is_empty(rest); rest.at++) {
        bool is_quote = *rest.at == '"' && (quoted || at_cell);
        quoted ^= is_quote;
        at_cell = is_quote || *rest.at == separator;
        if (!quoted && (rest.at + 1 == from.end || is_one_of(rest.at[1], "\r\n"))) {
            text->at = line.end = rest.at + 1;
            slice_take_line(text);
            return line;
        }
    }
    *may_grow |= slice_size(from) < LONGEST_LINE;
    return line;
}

typedef struct {
    Facts facts;
    bool has_status, overflows;
} Row;

static Row read_row(const char *columns, Slice cells)
{
    char separator = *columns;
    Record record = {};
    Row row = {};
    cells = without_border(cells, separator);
    for (Slice names = slice_of(columns + 1); !slice_is_empty(names);) {
        Key key = key_named(slice_take_line(&names));
        row.has_status |= key.role >= ROLE_STATUS && key.role <= ROLE_EXIT_CODE;
        if (!slice_is_empty(cells))
            record_add(&record, &key, take_cell(&cells, separator));
    }
    row.facts = record_facts(&record, true);
    row.overflows = has_words(cells);
    return row;
}

static bool add_row(Outline *outline, Line *line)
{
    const char *columns = outline->log->columns->str + outline->columns;
    if (!outline->columns || !memchr(line->text.at, *columns, slice_size(line->text)) ||
        (*columns == '|' && slice_begins(line->text, "#")))
        return false;
    Slice rest = {outline->log->text.at + line->place, outline->rest.end};
    Slice cells = take_row(&rest, *columns, &outline->needs_whole);
    Facts facts = read_row(columns, slice_visible(cells, outline->log->lines)).facts;
    if (!facts_are_timed(&facts))
        return false;
    if (!outline_add_record(outline, line, &facts) && !outline->unread.at)
        outline->unread = cells;
    outline->rest = rest;
    return true;
}

static void split(Outline *outline)
{
    Log *log = outline->log;
    for (Line line; !slice_is_empty(outline->rest) && !log->error;) {
        if (!text_take_line(outline, &line) || add_row(outline, &line))
            continue;
        uint32_t place = (uint32_t)log->columns->len;
        bool is_expected =
            outline->columns ? log->columns->str[outline->columns] != '|' : !log->entries->len;
        if (read_header(line.text, outline->rest, is_expected, log->columns)) {
            outline->columns = place;
        } else {
            outline->columns = is_ruled(outline->rest) ? 0 : outline->columns;
            text_add_line(outline, &line);
        }
    }
}

static void describe(Log *log, const Entry *entry, Account *account)
{
    const char *columns = log->columns->str + entry->columns;
    Slice rest = {account->opening.at, account->below.end};
    Row row = read_row(columns, take_row(&rest, *columns, &(bool){}));
    text_format.describe(log, entry, account);

    /* A separator within a cell shifts the columns, so what stands for the status may
     * be anything. */
    Status by_words = account->facts.status, *status = &row.facts.status;
    if (!status->outcome && !row.has_status)
        status_overrule(status, by_words.outcome, by_words.flags);
    if (row.overflows && by_words.outcome == OUTCOME_FAILED)
        status_overrule(status, OUTCOME_FAILED, 0);
    else if (row.overflows && status->outcome == OUTCOME_OK)
        status_overrule(status, OUTCOME_NONE, 0);
    status->retries = MAX(status->retries, row.has_status ? RETRIES_UNSTATED : by_words.retries);
    status->labelled |= row.has_status || by_words.labelled;
    account->facts = row.facts;

    /* However long the row, the reason must show. */
    if (account->quote->len > EXCERPT_LENGTH / 2 && status->outcome != OUTCOME_OK &&
        status->labelled && !slice_is_empty(row.facts.status_text))
        facts_quote(&row.facts, g_string_truncate(account->quote, 0));
}

const LogFormat table_format = {is_shown_by, split, describe};
