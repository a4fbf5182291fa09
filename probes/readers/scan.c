#include "probes/readers/scan.h"

#include "base/text.h"
#include "probes/readers/document.h"
#include "probes/readers/outline.h"
#include "probes/readers/preamble.h"
#include "probes/readers/state_facts.h"
#include "probes/readers/table.h"

#define LONGEST_OBJECT (1 << 20)

typedef struct {
    Log *log;
    Slice rest;
    Outline outline;
    Table table;
    bool template_due; /* the next fenced block is a specimen */
    bool opener_due;   /* `entry` matched a line with no time: the next time is that entry's */
    uint32_t opener;
    bool may_skim; /* the last record was an old one, and its first time was its own */
} Scanner;

static uint32_t place_of(const Scanner *scanner, const char *at)
{
    return (uint32_t)(at - scanner->log->text.at);
}

static Entry *add_line(Scanner *scanner, Line *line)
{
    Log *log = scanner->log;
    bool matches = log_line_matches(log, log->options->entry, line->text);
    if (matches) {
        scanner->opener_due = true;
        scanner->opener = line->place;
    }
    line->forced = scanner->opener_due && line->opening.lead != LEAD_TIMELESS;

    Entry *entry = outline_add(&scanner->outline, line);
    if (entry && line->forced && !matches) {
        entry->from = scanner->opener;
        if (log->entries->len > 1)
            entry[-1].end = MIN(entry[-1].end, entry->from);
    }
    scanner->opener_due &= !entry;
    scanner->template_due &= !entry;
    return entry;
}

/* A row or an object leads with its time, wherever that stands in it. */
static Entry *add_record(Scanner *scanner, Line *line, const Facts *facts)
{
    bool has_both = stamp_is_full(&facts->time) && stamp_is_full(&facts->start);
    line->opening.stamp = stamp_is_stated(&facts->time) ? facts->time : facts->start;
    line->opening.lead = LEAD_NOTHING;
    line->opening.level = line->opening.indent = 0;
    Entry *entry = add_line(scanner, line);
    if (!entry)
        return NULL;

    Time start = has_both ? outline_resolve(&scanner->outline, &facts->start) : TIME_NONE;
    entry->start = start <= entry->time ? start : TIME_NONE;
    entry->outcome = facts->status.outcome;
    entry->retrying = facts->status.retrying;
    entry->retries = facts->status.retries;
    entry->has_status = facts->status.labelled;

    Stamp first;
    scanner->may_skim = entry->time < scanner->log->skim_before && !line->forced &&
                        stamp_find(line->text, &first, &(Slice){0}) && stamp_is_full(&first) &&
                        stamp_hash(0, &first) == stamp_hash(0, &line->opening.stamp);
    return entry;
}

/* Of a long run of old rows or objects, only the times matter, and parsing would cost the most. */
static bool skim_record(Scanner *scanner, Line *line)
{
    Opening *opening = &line->opening;
    Time time;
    scanner->may_skim =
        !slice_begins(line->text, "#") &&
        stamp_find(line->text, &opening->stamp, &opening->where) &&
        stamp_is_full(&opening->stamp) && slice_size(line->text) < LONGEST_LINE &&
        timestamp_resolve(&opening->stamp, &scanner->outline.context, &time, NULL) &&
        time < scanner->log->skim_before;
    opening->lead = LEAD_NOTHING;
    Entry *entry = scanner->may_skim ? outline_add(&scanner->outline, line) : NULL;
    if (entry)
        entry->skimmed = true;
    else
        *opening = (Opening){0};
    return entry != NULL;
}

static void summarise(Log *log, Entry *entry, const Facts *facts)
{
    GString *text = log->summaries;
    entry->summary = (uint32_t)text->len + 1;
    Slice status = slice_head(facts->status_text, EXCERPT_LENGTH);
    Slice detail = slice_head(facts->detail, LONGEST_LINE);
    g_string_append_len(text, status.at, (gssize)slice_size(status));
    if (!slice_is_empty(status) && !slice_is_empty(detail))
        g_string_append(text, ": ");

    /* An event's name is a phrase: run_started, job.failed. */
    size_t detail_at = text->len;
    g_string_append_len(text, detail.at, (gssize)slice_size(detail));
    if (!entry->has_status && !strchr(text->str + detail_at, ' '))
        g_strdelimit(text->str + detail_at, "_.-", ' ');
    g_string_append_c(text, '\0');
}

/* A logger's level, if it is one that tells of a failure. */
static Slice failure_level(json_t *object)
{
    static const char *const names[] = {"level", "levelname", "severity", "log.level", "Level"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const char *level = json_string_value(json_object_get(object, names[i]));
        if (level && meaning_of(slice_of(level)).outcome == OUTCOME_FAILED)
            return slice_of(level);
    }
    return slice_of("");
}

static bool is_whole_log(const Scanner *scanner, const char *object_end)
{
    Slice after = {object_end, scanner->log->text.end};
    return !scanner->log->entries->len && slice_is_empty(slice_trim(after, " \t\r\n"));
}

static bool holds_list(json_t *object)
{
    const char *name;
    json_t *value;
    json_object_foreach (object, name, value) {
        if (json_is_object(json_array_get(value, 0)))
            return true;
    }
    return false;
}

static Entry *add_object(Scanner *scanner, Line *line, json_t *object, const char *end)
{
    /* In {"meta": {…}, "runs": […]}, the list has the entries. */
    Facts facts = state_facts_of_entry(object, !(is_whole_log(scanner, end) && holds_list(object)));
    if (!facts.status.labelled)
        facts.status_text = failure_level(object);
    bool lists_choices = slice_find(facts.status_text, " | ");
    if (lists_choices || !(stamp_is_stated(&facts.time) || stamp_is_stated(&facts.start)))
        return NULL;

    line->opening.where = (Slice){line->text.at, line->text.at};
    Entry *entry = add_record(scanner, line, &facts);
    if (entry)
        summarise(scanner->log, entry, &facts);
    return entry;
}

/* A hand-made object may have a comma after its last member. */
static json_t *parse_object(Slice source, json_error_t *cause)
{
    const size_t flags = JSON_LENIENT | JSON_DISABLE_EOF_CHECK;
    json_t *object = json_loadb(source.at, slice_size(source), flags, cause);
    Slice parsed = slice_head(source, (size_t)MAX(cause->position, 1));
    if (object || parsed.end[-1] != '}')
        return object;

    Slice members = slice_trim((Slice){parsed.at, parsed.end - 1}, " \t\r\n");
    if (slice_is_empty(members) || members.end[-1] != ',')
        return NULL;
    g_autofree char *mended = g_memdup2(members.at, slice_size(members));
    mended[slice_size(members) - 1] = '}';
    return json_loadb(mended, slice_size(members), flags, NULL);
}

/* Reads the object that begins `source`, and gives where the parser stopped. */
static bool read_object(Scanner *scanner, Slice source, const char *from, Line *line,
                        const char **end)
{
    json_error_t cause;
    source = slice_head(source, LONGEST_OBJECT);
    g_autoptr(json_t) object = parse_object(source, &cause);
    *end = slice_head(source, (size_t)MAX(cause.position, 1)).end;
    line->place = place_of(scanner, from);
    if (object && add_object(scanner, line, object, *end))
        outline_close(&scanner->outline, place_of(scanner, *end));
    return object != NULL;
}

/* A file that is one object with no time of its own, {"runs": […]}, has its entries in its list. */
static bool enter_list(Scanner *scanner, Slice object)
{
    const char *list = memchr(object.at, '[', slice_size(object));
    if (!list || !is_whole_log(scanner, object.end))
        return false;
    scanner->rest.at = list;
    return true;
}

/* Reads an object that is spread over lines, or those on one line. False if it is not JSON. */
static bool read_json(Scanner *scanner, Slice raw, Line *line)
{
    Slice rest = raw;
    const char *end;
    slice_skip(&rest, " \t-*`[,");
    if (slice_peek(rest, 0) != '{')
        return false;

    if (slice_size(slice_trim(rest, " \t")) == 1) {
        /* After a fault, go on from its line, which may begin the next entry. */
        bool is_whole =
            read_object(scanner, (Slice){rest.at, scanner->rest.end}, raw.at, line, &end);
        while (!is_whole && end > raw.end && !is_one_of(end[-1], "\r\n"))
            end--;
        if (!is_whole || !enter_list(scanner, (Slice){rest.at, end}))
            scanner->rest.at = MAX(scanner->rest.at, end);
        return true;
    }

    if (!read_object(scanner, rest, raw.at, line, &end))
        return raw.end == scanner->log->text.end; /* which is still being written */
    if (enter_list(scanner, (Slice){rest.at, end}))
        return true;
    for (rest.at = end; slice_skip(&rest, ", ") && slice_begins(rest, "{"); rest.at = end) {
        line->text = slice_head(rest, LONGEST_LINE);
        if (scanner->log->error || !read_object(scanner, rest, rest.at, line, &end))
            break;
    }
    return true;
}

static bool read_row(Scanner *scanner, Slice raw, Line *line)
{
    const Table *table = &scanner->table;
    Facts facts;
    if (!scanner->outline.header)
        return false;
    const char *end = table_row_end(table, raw, (Slice){raw.at, scanner->rest.end});
    if (!table_read_row(table, end == raw.end ? line->text : (Slice){raw.at, end}, &facts))
        return false;

    if (!stamp_find(line->text, &(Stamp){0}, &line->opening.where))
        line->opening.where = (Slice){line->text.at, line->text.at};
    line->is_row = true;
    Entry *entry = add_record(scanner, line, &facts);
    if (entry)
        entry->has_status |= table->has_status;
    scanner->rest.at = MAX(scanner->rest.at, end);
    return true;
}

/* CSV has its header before any entry or in place of another; Markdown's has a rule below. */
static bool read_header(Scanner *scanner, const Line *line)
{
    Slice next = scanner->rest;
    bool is_ruled = slice_skip(&next, "|: ") && slice_begins(next, "--");
    bool is_expected = !scanner->log->entries->len || scanner->outline.header;
    bool is_markdown = slice_begins(line->text, "|");
    if (line->opening.lead != LEAD_TIMELESS || line->opening.level || line->opening.is_bullet ||
        !(is_ruled || (is_expected && !(is_markdown && scanner->outline.header))))
        return false;

    bool found = table_read_header(&scanner->table, line->text);
    if (found || is_ruled)
        scanner->outline.header = found ? line->place + 1 : 0;
    return found;
}

/* A last line that breaks off within its time would be read as another time. */
static bool breaks_off(const Scanner *scanner, Slice raw, const Opening *opening, Slice line)
{
    if (raw.end != scanner->log->text.end || opening->lead == LEAD_TIMELESS)
        return false;
    Slice rest = {opening->where.end, line.end};
    return slice_skip(&rest, "T :.+-" G_CSET_DIGITS) && slice_is_empty(rest) &&
           is_one_of(line.end[-1], opening->stamp.has_clock ? ":.+" : "T:" G_CSET_DIGITS);
}

static void read_line(Scanner *scanner)
{
    Slice raw = slice_take_line(&scanner->rest);
    Line line = {.place = place_of(scanner, raw.at),
                 .text = slice_visible(raw, scanner->log->scratch)};
    if (slice_is_empty(line.text) ||
        preamble_skip(&scanner->rest, line.text, &scanner->template_due))
        return;
    if (preamble_is_fence(line.text)) {
        scanner->outline.fenced ^= true;
        return;
    }
    if ((scanner->may_skim && skim_record(scanner, &line)) || read_json(scanner, raw, &line) ||
        read_row(scanner, raw, &line))
        return;

    line.opening = opening_read(line.text);
    if (read_header(scanner, &line) || breaks_off(scanner, raw, &line.opening, line.text))
        return;
    if (!add_line(scanner, &line) && !scanner->outline.is_open)
        preamble_note_cue(&line, &scanner->template_due);
}

static void name_line(const Log *log, const char *at, GError **error)
{
    int number = 1;
    for (Slice before = {log->text.at, at}; !slice_is_empty(before); number++)
        slice_take_line(&before);
    g_prefix_error(error, "line %d: ", number);
}

static void scan_once(Scanner *scanner, ByteRange range)
{
    Log *log = scanner->log;
    Outline *outline = &scanner->outline;
    g_array_set_size(log->entries, 0);
    g_string_truncate(log->summaries, 0);
    if (range.header) {
        Slice header = {log->text.at + range.header - 1, log->text.end};
        if (table_read_header(&scanner->table,
                              slice_visible(slice_take_line(&header), log->scratch)))
            outline->header = range.header;
    }

    scanner->rest = (Slice){log->text.at + range.from, log->text.at + range.until};
    while (!slice_is_empty(scanner->rest) && !log->error) {
        const char *at = scanner->rest.at;
        bool lacked_order = outline->lacking_order;
        read_line(scanner);
        if (log->error || (outline->lacking_order && !lacked_order))
            name_line(log, at, log->error ? &log->error : &outline->lacking_order);
    }
    outline_close(outline, range.until);
}

void scan_log(Log *log, ByteRange range, const char *name, TimeContext *context)
{
    Stamp day = {0};
    stamp_find_in_name(name, &day);
    day.zone = (ZoneMention){0};
    for (;;) {
        Scanner scanner = {.log = log, .outline = {log, *context, day}};
        scan_once(&scanner, range);

        g_autoptr(GError) lacking_order = scanner.outline.lacking_order;
        const bool *shown = scanner.outline.orders_shown;
        if (!context->order && shown[ORDER_DAY_FIRST] != shown[ORDER_MONTH_FIRST])
            context->order = shown[ORDER_DAY_FIRST] ? ORDER_DAY_FIRST : ORDER_MONTH_FIRST;
        if (!log->error && !context->order)
            log->error = g_steal_pointer(&lacking_order);
        if (log->error || !lacking_order)
            return;
    }
}
