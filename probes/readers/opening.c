#include "probes/readers/opening.h"

#include "probes/readers/words.h"

constexpr int LONGEST_LEAD = 120; /* bytes before the time; twice that in a heading */
constexpr int LONGEST_STAMP = 64;
constexpr int MOST_LEAD_WORDS = 3;
constexpr int MOST_RUN_WORDS = 7;

bool has_words(Slice text)
{
    Word word = word_take(&text);
    return word_exists(&word);
}

bool has_digit(Slice text)
{
    while (!slice_is_empty(text) && !g_ascii_isdigit(*text.at))
        text.at++;
    return !slice_is_empty(text);
}

static void take_markers(Slice *line, Opening *opening)
{
    for (; is_one_of(slice_peek(*line, 0), " \t"); line->at++)
        opening->indent += *line->at == '\t' ? 4 : 1;

    Slice rest = *line;
    int number;
    opening->is_banner = slice_begins(rest, "==") || slice_begins(rest, "---");
    size_t hashes = slice_skip(&rest, "#");
    if (hashes) {
        opening->level = hashes <= 6 && slice_take(&rest, " ") ? (int)hashes : 0;
    } else if (slice_take_number(&rest, 1, 3, &number)) {
        opening->is_bullet = slice_take(&rest, ". ") || slice_take(&rest, ") ");
    } else {
        opening->is_bullet = slice_take(&rest, "- ") || slice_take(&rest, "* ") ||
                             slice_take(&rest, "+ ") || slice_take(&rest, "• ") ||
                             slice_take(&rest, "> ");
        slice_take(&rest, "[x] ");
    }
    if (opening->level || opening->is_bullet)
        *line = rest;
}

typedef struct {
    int count, in_field; /* all its words, and those of the last field */
    bool is_of_run, is_of_other_time;
    Word first, last;
    bool set_off; /* a separator stands between it and the time */
} LeadWords;

static LeadWords read_lead_words(Slice text)
{
    LeadWords lead = {.is_of_other_time = slice_find(text, "下次") || slice_find(text, "次回")};
    for (Word word = word_take(&text); word_exists(&word); word = word_take(&text)) {
        if (word_is(&word, WORD_SYMBOL))
            continue;
        if (!lead.count++)
            lead.first = word;
        lead.in_field = word.opens_field ? 1 : lead.in_field + 1;
        lead.is_of_run |= word_is(&word, WORD_RUN | WORD_LEVEL) ||
                          (word.meaning.outcome && !word_is(&word, WORD_VALUE));
        lead.is_of_other_time |= word_is(&word, WORD_OTHER_TIME) ||
                                 slice_begins(word.text, "next_") ||
                                 (lead.count > 1 && slice_begins(word.text, "last_"));
        lead.last = word;
    }
    Slice gap = {lead.last.text.end, text.end};
    if (lead.count) {
        slice_skip(&gap, " *`\"");
        lead.set_off = !slice_is_empty(gap) && !is_one_of(*gap.at, ":=");
    }
    return lead;
}

static Lead judge_lead(Slice text, const Opening *opening)
{
    const Stamp *stamp = &opening->stamp;
    LeadWords lead = slice_is_empty(text) ? (LeadWords){} : read_lead_words(text);
    if (!lead.count)
        return LEAD_NOTHING;
    /* "Fix the reset — 2026-10-01" is an entry; "Next run (2026-10-02)" is not. */
    bool names_other_time =
        lead.set_off ? word_is(&lead.first, WORD_OTHER_TIME) && lead.count <= MOST_LEAD_WORDS
                     : lead.is_of_other_time || (word_is(&lead.last, WORD_POINTS_AWAY) &&
                                                 !slice_begins(lead.last.text, "for"));
    if (opening->level || (opening->is_banner && stamp_is_full(stamp) && !lead.is_of_other_time))
        return names_other_time ? LEAD_PROSE : LEAD_RUN;
    /* "Last run: …" is how a file that is written anew each time tells of its run. */
    if (lead.count == 2 && slice_begins(lead.first.text, "last") && word_is(&lead.last, WORD_RUN))
        return stamp_is_full(stamp) ? LEAD_UNKNOWN : LEAD_PROSE;
    if (lead.is_of_other_time || (!lead.set_off && word_is(&lead.last, WORD_POINTS_AWAY)))
        return LEAD_PROSE;

    bool in_fields = lead.set_off && lead.in_field <= MOST_LEAD_WORDS;
    bool names_run = word_is(&lead.first, WORD_RUN) && (lead.set_off || lead.count == 1);
    if (!stamp_is_full(stamp)) {
        if (names_run && lead.count <= MOST_LEAD_WORDS)
            return LEAD_RUN;
        bool is_row = in_fields && (slice_find(text, "|") || g_ascii_isdigit(*lead.first.text.at));
        return is_row ? LEAD_UNKNOWN : LEAD_PROSE;
    }
    bool is_prose = word_is(&lead.first, WORD_PROSE);
    if (lead.is_of_run && lead.count <= MOST_RUN_WORDS && !is_prose)
        return LEAD_RUN;
    return in_fields || (lead.count <= MOST_LEAD_WORDS && !is_prose) ? LEAD_UNKNOWN : LEAD_PROSE;
}

static bool read_label(Slice line, Opening *opening)
{
    Slice label, value;
    if (!key_split_label(line, &label, &value) || g_ascii_isdigit(slice_peek(label, 0)))
        return false;
    Key key = key_named(label);
    slice_skip(&value, "~[");
    Slice rest = value;
    if (!key_gives_time(&key) || key.past ||
        !(stamp_take_epoch(&rest, &opening->stamp) || stamp_take(&rest, &opening->stamp)))
        return false;
    opening->where = (Slice){value.at, rest.at};
    if (!opening->stamp.zone.stated)
        opening->stamp.zone = key.zone;

    /* With more on it, as in `time=… level=info msg=…`, the line is a whole entry. */

    slice_skip(&rest, " \"*`]");
    bool goes_on = has_words(rest) && *rest.at != '(';
    opening->lead = goes_on && opening->stamp.has_date ? LEAD_RUN : LEAD_LABEL;
    opening->role = key.time_role;
    return true;
}

/* A heading may give its time a few words after its date: "2026-10-01, morning run (09:30)". */
static void find_later_clock(Slice after, Stamp *stamp)
{
    Stamp clock;
    Slice where;
    if (stamp_find(slice_head(after, LONGEST_STAMP), &clock, &where) && !clock.has_date &&
        where.at - after.at <= LONGEST_STAMP / 2 &&
        (clock.zone.stated || where.end == after.end || *where.end == ')')) {
        stamp_set_day(&clock, stamp);
        *stamp = clock;
    }
}

Opening opening_read(Slice line)
{
    Opening opening = {};
    take_markers(&line, &opening);

    if (!has_digit(slice_head(line, 2 * LONGEST_LEAD)))
        return opening;

    /* An epoch is a time only at the head of a line, or under a time's key. */
    Slice head = slice_trim(line, "[|*` "), rest = head;
    if (stamp_take_epoch(&rest, &opening.stamp) && !is_one_of(slice_peek(rest, 0), "/-_")) {
        opening.where = (Slice){head.at, rest.at};
        opening.lead = LEAD_NOTHING;
        return opening;
    }
    if (!opening.level && !g_ascii_isdigit(slice_peek(head, 0)) && read_label(line, &opening))
        return opening;

    size_t longest = opening.level ? 2 * LONGEST_LEAD : LONGEST_LEAD;
    if (!stamp_find(slice_head(line, longest + LONGEST_STAMP), &opening.stamp, &opening.where))
        return opening;
    Slice lead = {line.at, opening.where.at};
    opening.lead = slice_size(lead) > longest ? LEAD_PROSE : judge_lead(lead, &opening);

    /* "May 5 tests pass" has no date in it. */
    const Stamp *stamp = &opening.stamp;
    Slice after = {opening.where.end, line.end};
    if (opening.level && !stamp->has_clock)
        find_later_clock(after, &opening.stamp);
    if (!stamp->year && !stamp->has_clock && slice_take(&after, " ") &&
        g_ascii_islower(slice_peek(after, 0)))
        opening.lead = LEAD_PROSE;
    return opening;
}
