#include "probes/readers/log_text.h"

#include "base/text.h"

constexpr int MOST_BLOCK_LINES =
    60; /* of a comment or a template; one that is not closed hides nothing */
#define SEPARATORS " \t#-*_`|,;:=>\""

static bool is_fence(Slice line)
{
    slice_skip(&line, " ");
    return (slice_take(&line, "```") || slice_take(&line, "~~~")) &&
           !slice_find(slice_trim(line, "`"), "`");
}

static bool ends_comment(Slice line)
{
    return slice_find(line, "-->") != nullptr;
}

static void skip_block(Slice *text, bool (*is_last)(Slice line))
{
    Slice rest = slice_head(*text, 2 * LONGEST_LINE);
    for (int i = 0; i < MOST_BLOCK_LINES && !slice_is_empty(rest); i++) {
        Slice line = slice_take_line(&rest);
        if (slice_begins(line, "<!--") && is_last == ends_comment)
            return;
        if (is_last(line)) {
            text->at = rest.at;
            return;
        }
    }
}

bool text_take_line(Outline *outline, Line *line)
{
    *line = (Line){.place = (uint32_t)(outline->rest.at - outline->log->text.at)};
    line->text = slice_visible(slice_take_line(&outline->rest), outline->log->scratch);
    if (slice_begins(line->text, "<!--")) {
        if (!ends_comment(line->text))
            skip_block(&outline->rest, ends_comment);
        return false;
    }
    if (!is_fence(line->text))
        return !slice_is_empty(line->text);
    if (outline->template_due)
        skip_block(&outline->rest, is_fence);
    else
        outline->fenced ^= true;
    outline->template_due = false;
    return false;
}

static bool announces_template(Slice text)
{
    for (Word word = word_take(&text); word_exists(&word); word = word_take(&text))
        if (word_is(&word, WORD_TEMPLATE))
            return true;
    return false;
}

/* Under a title, sentences are taken for instructions, and anything else for entries. */
static bool looks_like_entry(const Line *line, bool titled)
{
    Slice text = line->text, rest = text;
    Word first = word_take(&rest);
    if (line->opening.lead != LEAD_TIMELESS && stamp_is_full(&line->opening.stamp))
        return !titled || !is_one_of(text.end[-1], ".`");
    if (!word_exists(&first) || slice_find(text, "yyyy") || slice_find(text, "{{") ||
        (slice_find(text, "<") && slice_find(text, ">")))
        return false;
    if (line->opening.level)
        return line->opening.level > 1 && has_digit(text);
    if (!titled || g_ascii_isdigit(*first.text.at) || is_one_of(*text.at, "{["))
        return true;
    bool is_sentence = is_one_of(text.end[-1], ".:") && !line->opening.is_bullet;
    return !is_sentence && (line->opening.is_bullet || (*text.at == '|' && has_digit(text)) ||
                            status_of_line(slice_of(""), text).outcome);
}

/* Notes what a line outside any entry is: a title, the cue for a template, or something unread. */
static void note_preamble(Outline *outline, const Line *line)
{
    Slice text = slice_trim(line->text, "* ");
    if (line->opening.level)
        outline->in_template = outline->template_due = announces_template(text);
    else if (!slice_is_empty(text) && text.end[-1] == ':' && announces_template(text))
        outline->in_template = outline->template_due = true;
    outline->titled |= line->opening.level || slice_begins(outline->rest, "===");
    if (!outline->unread.at && !outline->in_template && looks_like_entry(line, outline->titled))
        outline->unread = (Slice){outline->log->text.at + line->place, outline->rest.at};
}

/* A last line that breaks off within its time would be read as another time. */
static bool breaks_off(const Outline *outline, const Line *line)
{
    const Opening *opening = &line->opening;
    if (!slice_is_empty(outline->rest) || is_one_of(outline->rest.end[-1], "\r\n") ||
        opening->lead == LEAD_TIMELESS)
        return false;
    Slice rest = {opening->where.end, line->text.end};
    return slice_skip(&rest, "T :.+-" G_CSET_DIGITS) && slice_is_empty(rest) &&
           is_one_of(line->text.end[-1], opening->stamp.has_clock ? ":.+" : "T:" G_CSET_DIGITS);
}

void text_add_line(Outline *outline, Line *line)
{
    line->is_record = false;
    line->opening = opening_read(line->text);
    if (breaks_off(outline, line) || outline_add(outline, line))
        return;
    outline->has_body = true;
    if (!outline->is_open)
        note_preamble(outline, line);
}

static void split(Outline *outline)
{
    for (Line line; !slice_is_empty(outline->rest) && !outline->log->error;)
        if (text_take_line(outline, &line))
            text_add_line(outline, &line);
}

void text_quote(GString *quote, const char *joint, Slice piece)
{
    static const char *const dashes[] = {"—", "–", "·"};
    for (size_t size = SIZE_MAX; size != slice_size(piece);) {
        size = slice_size(piece);
        piece = slice_trim(piece, SEPARATORS);
        for (size_t i = 0; i < G_N_ELEMENTS(dashes); i++) {
            slice_take(&piece, dashes[i]);
            piece.end -= slice_ends(piece, dashes[i]) ? strlen(dashes[i]) : 0;
        }
    }
    if (slice_is_empty(piece))
        return;
    /* A long opening line must not crowd out the reason. */
    if (*joint == ';' && quote->len > EXCERPT_LENGTH / 2) {
        g_autofree char *shorter = text_excerpt(quote->str, (gssize)quote->len, EXCERPT_LENGTH / 2);
        g_string_assign(quote, shorter);
    }
    g_string_append(quote, quote->len ? joint : "");
    for (const char *bold; (bold = slice_find(piece, "**")); piece.at = bold + 2)
        g_string_append_len(quote, piece.at, bold - piece.at);
    g_string_append_len(quote, piece.at, (gssize)slice_size(piece));
}

/* Widens the time to its brackets, and to the "host program[pid]:" that syslog puts after it. */
static Slice stamp_with_trappings(Slice line, Slice stamp)
{
    Slice before = slice_trim((Slice){line.at, stamp.at}, " *`"), after = {stamp.end, line.end};
    if (!slice_is_empty(before) && is_one_of(before.end[-1], "[(") && slice_skip(&after, "])"))
        stamp = (Slice){before.end - 1, after.at};
    const char *mark = memmem(after.at, MIN(slice_size(after), EXCERPT_LENGTH / 2), "]:", 2),
               *pid = mark;
    while (pid && pid > after.at && g_ascii_isdigit(pid[-1]))
        pid--;
    if (pid != mark && pid - after.at >= 2 && pid[-1] == '[' && pid[-2] != ' ')
        stamp.end = mark + 2;
    return stamp;
}

/* The fields of a line that hold no outcome: run_id=7, cost: $0.42 */
static void add_fields(Record *record, Slice line)
{
    slice_skip(&line, "*\"'");
    for (const char *sign = line.at; sign < line.end; sign++) {
        if (!is_one_of(*sign, ":="))
            continue;
        Slice name = slice_trim((Slice){line.at, sign}, "*\"'"), value = {sign + 1, line.end};
        const char *from = name.end;
        while (from > name.at && (g_ascii_isalpha(from[-1]) || is_one_of(from[-1], "_-")))
            from--;
        Key key = key_named((Slice){from, name.end});
        if (key.role == ROLE_RUN_ID) {
            slice_skip(&value, " *\"'");
            value.end = value.at;
            while (value.end < line.end && !is_one_of(*value.end, " \t,;|)]\"'"))
                value.end++;
            value = slice_trim(value, ":.");
        }
        record->has_phase |= *sign == '=' && (key.role == ROLE_STEP || slice_ends(name, "phase"));
        if (key.role >= ROLE_RUN_ID)
            record_add(record, &key, value);
    }
}

/* "Status: ok", "Exit code: 1", and the line under a heading "Result". */
static void add_labels(Record *record, Slice lines)
{
    bool value_due = false;
    for (Slice line, label, value; !slice_is_empty(lines);) {
        line = slice_take_line(&lines);
        bool is_label = !slice_begins(line, "    ") && key_split_label(line, &label, &value);
        Key key = is_label ? key_named(label) : (Key){};
        /* These head prose and progress reports more often than they give an outcome. */
        bool is_loose =
            is_label && (slice_begins(label, "phase") || slice_begins(label, "conclusion"));
        if (value_due && key.role != ROLE_STATUS && status_of_value(line).outcome)
            record_add(record, &(Key){.role = ROLE_STATUS}, line);
        else if (!key.past && !is_loose && key.role && key.role != ROLE_SUCCESS &&
                 key.role != ROLE_RUNNING && key.role != ROLE_FAILURES && key.role != ROLE_STEP)
            record_add(record,
                       &(Key){.role = key.role,
                              .rank = key.rank + (key.role == ROLE_ERROR),
                              .unit = key.unit},
                       value);
        value_due = slice_begins(line, "#") && (meaning_of(line).traits & WORD_STATUS);
    }
}

/* The worse word wins; else an end outweighs a start, and a field a word. */
static void add_status(Status *status, Status other)
{
    int retries = MAX(status->retries, other.retries);
    bool outweighs = status->outcome == OUTCOME_RUNNING || (other.labelled && !status->labelled) ||
                     other.outcome == OUTCOME_FAILED;
    if (!status->outcome
            ? other.outcome || other.flags
            : other.outcome && outweighs &&
                  (status->outcome != OUTCOME_FAILED || (other.flags & SIGHTING_RETRY)))
        *status = other;
    status->retries = retries;
}

/* The line with which a program's output reports its failure: "Error: …", "❌ …", a traceback's
 * last. Empty if there is none, or if a success follows and nothing crashed. In prose, where any
 * word may begin a line, only a label counts. */
static Slice failure_in_output(Slice lines, bool is_prose)
{
    Slice failure = slice_of("");
    bool has_crashed = false;
    while (!slice_is_empty(lines)) {
        Slice line = slice_take_line(&lines), rest = line;
        Word first = word_take(&rest);
        if (first.text.at != line.at + (*line.at == '[') || !first.meaning.outcome ||
            (is_prose && !slice_begins(rest, ":")))
            continue;
        Status said = status_of_line(slice_of(""), line);
        has_crashed |= said.outcome == OUTCOME_FAILED && slice_begins(line, "traceback");
        if (said.outcome == OUTCOME_FAILED)
            failure = line;
        else if (said.outcome == OUTCOME_OK && !(said.flags & SIGHTING_BARE) && !has_crashed)
            failure = slice_of("");
    }
    return failure;
}

static void quote_body(const Record *record, Account *account)
{
    const Facts *facts = &account->facts;
    bool is_troubled =
        facts->status.outcome == OUTCOME_FAILED || facts->status.outcome == OUTCOME_BLOCKED;
    const char *reasons[] = {facts->status_text.at, record->values[ROLE_EXIT_CODE].text.at,
                             is_troubled ? facts->detail.at : nullptr};
    for (Slice rest = {account->above.at, account->below.end}; !slice_is_empty(rest);) {
        Slice line = slice_take_line(&rest);
        for (size_t i = 0; i < G_N_ELEMENTS(reasons) && line.at != account->opening.at; i++)
            if (reasons[i] >= line.at && reasons[i] < line.end)
                text_quote(account->quote, "; ", line);
    }
    for (Slice rest = account->below; !slice_is_empty(rest) && !account->quote->len;)
        text_quote(account->quote, "", slice_take_line(&rest));
}

static void describe(Log *log, const Entry *entry, Account *account)
{
    Slice line = account->opening, above = account->above;
    Opening opening = opening_read(line);
    if (opening.lead != LEAD_TIMELESS)
        account->stamp = stamp_with_trappings(line, opening.where);
    Slice before = {line.at, account->stamp.at}, after = {account->stamp.end, line.end};
    Slice heading = slice_begins(above, "#") ? slice_take_line(&above) : slice_of("");
    Status status = status_of_line(before, after);
    if (entry->start && status.outcome == OUTCOME_RUNNING)
        status_overrule(&status, OUTCOME_OK, SIGHTING_BARE);
    if (!slice_is_empty(heading))
        add_status(&status, status_of_line(heading, slice_of("")));

    Record record = {};
    add_fields(&record, before);
    add_fields(&record, after);
    add_labels(&record, above);
    add_labels(&record, account->below);
    account->facts = record_facts(&record, false);
    add_status(&status, account->facts.status);
    if (!status.outcome && slice_begins(line, "__")) /* journalctl -o export */
        status = status_of_line(slice_of(""), account->facts.detail);
    Slice failure = failure_in_output((Slice){account->above.at, account->below.end},
                                      opening.level || !slice_is_empty(heading));
    bool may_fail = !status.labelled && !(status.flags & SIGHTING_RETRY) && !log->options->failed;
    if (!slice_is_empty(failure) && (may_fail || status.outcome == OUTCOME_FAILED)) {
        status_overrule(&status, OUTCOME_FAILED,
                        status.outcome == OUTCOME_FAILED ? status.flags : 0);
        account->facts.detail = failure;
    }
    account->facts.status = status;

    text_quote(log->quote, "", heading);
    text_quote(log->quote, " ",
               opening.lead == LEAD_LABEL && opening.role == TIME_ROLE_TIME ? slice_of("")
                                                                            : before);
    text_quote(log->quote, " ", after);
    quote_body(&record, account);
}

const LogFormat text_format = {.split = split, .describe = describe};
