#include "probes/readers/outline.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/zone.h"

constexpr int NO_HEADING =
    7; /* the level of a line that is only a date: any heading ends its hold */
#define DATE_LABEL (1U << TIME_ROLE_NONE)

static Entry *last_entry(const Outline *outline)
{
    return log_entry(outline->log, outline->log->entries->len - 1);
}

void outline_close(Outline *outline, uint32_t place)
{
    if (outline->is_open)
        last_entry(outline)->end = place;
    outline->is_open = false;
}

/* TIME_NONE if the stamp is not clear, which the outline remembers as an error. */
static Time resolve(Outline *outline, const Stamp *stamp)
{
    Time time = TIME_NONE;
    bool lacks_order = stamp->either_order && !outline->context.order;
    GError **error = lacks_order ? &outline->lacking_order : &outline->log->error;
    outline->orders_shown[stamp->shows] = true;
    if (!*error && !timestamp_resolve(stamp, &outline->context, &time, error)) {
        int line = 0;
        for (Slice before = {outline->log->text.at, outline->rest.at}; !slice_is_empty(before);
             line++)
            slice_take_line(&before);
        g_prefix_error(error, "line %d: ", MAX(line, 1));
    }
    return time;
}

static bool is_same_day(const Stamp *a, const Stamp *b)
{
    return a->month == b->month && a->day == b->day;
}

/* A line with no year is another line next year. */
static uint64_t hash_written(const Outline *outline, const Stamp *stamp)
{
    Time midnight = 0;
    if (!stamp->year) {
        Stamp date = {.has_date = true, .month = stamp->month, .day = stamp->day};
        timestamp_resolve(&date, &(TimeContext){zone_utc(), outline->context.now}, &midnight,
                          nullptr);
    }
    return stamp_hash(midnight, stamp);
}

static void end_sections(Outline *outline, int level)
{
    if (outline->run.level >= level)
        outline->run.level = 0;
    if (outline->day.level >= level)
        outline->day.level = 0;
}

static bool is_under_heading(const Outline *outline)
{
    return outline->run.level || (outline->day.level && outline->day.level != NO_HEADING);
}

/* The day's own entry gives way to those that follow under it. A title is no day at all. */
static void settle_day(Outline *outline, const Stamp *stamp)
{
    Section *day = &outline->day;
    bool same_day = is_same_day(&day->stamp, stamp);
    if (!day->level || outline->run.level)
        return;
    if ((same_day && stamp->has_clock) || day->level == 1)
        log_entry(outline->log, day->index)->superseded =
            log_entry(outline->log, day->index)->date_only;
    if (!same_day && (day->level == 1 || day->level == NO_HEADING))
        day->level = 0;
}

static void begin_section(Outline *outline, const Line *line, const Stamp *stamp)
{
    const Opening *opening = &line->opening;
    Section section = {opening->level, *stamp, outline->log->entries->len - 1};
    if (opening->level) {
        *(stamp->has_clock ? &outline->run : &outline->day) = section;
    } else if (!stamp->has_clock && !is_under_heading(outline) &&
               !has_words((Slice){opening->where.end, line->text.end})) {
        section.level = NO_HEADING;
        outline->day = section;
        last_entry(outline)->nested = false;
    }
}

static Entry *open_entry(Outline *outline, const Line *line, const Stamp *stamp, Time time)
{
    const Opening *opening = &line->opening;
    Log *log = outline->log;
    if (log->entries->len == MOST_ENTRIES && !log->error)
        fail(&log->error, "the log has over %d entries; trim or rotate it", MOST_ENTRIES);
    if (!time || log->error)
        return nullptr;

    /* "## Run 12", "Status: ok" and "Date: …" are one entry. */
    bool adopts = outline->heading && opening->lead == LEAD_LABEL;
    uint32_t from = outline->opener ? outline->opener - 1
                    : adopts        ? outline->heading - 1
                                    : line->place;
    Slice name = slice_trim(line->text, " \t,[]");
    outline_close(outline, from);
    settle_day(outline, stamp);
    Entry entry = {.time = time,
                   .from = from,
                   .head = line->place,
                   .key = hash_bytes(hash_written(outline, stamp), name.at, slice_size(name)),
                   .columns = outline->columns,
                   .is_record = line->is_record,
                   .date_only = !stamp->has_clock,
                   .nested = outline->run.level || outline->day.level};
    g_array_append_val(log->entries, entry);

    outline->is_open = true;
    outline->has_body = false;
    outline->opened_by = *opening;
    outline->opened_by.stamp = *stamp;
    outline->opened_by.level =
        adopts && outline->heading_level > 1 ? outline->heading_level : opening->level;
    outline->labels = !stamp->has_clock ? DATE_LABEL : 1U << opening->role;
    outline->heading = outline->opener = 0;
    outline->template_due = false;
    outline->context.previous = time;
    begin_section(outline, line, stamp);
    return last_entry(outline);
}

/* Gives a time of day the date that it stands under. */
static bool find_date(const Outline *outline, Stamp *stamp)
{
    const Stamp *day = outline->day.level   ? &outline->day.stamp
                       : outline->run.level ? &outline->run.stamp
                                            : &outline->name_day;
    if (!stamp->has_date && day->has_date)
        stamp_set_day(stamp, day);
    return stamp->has_date;
}

/* A subheading is another entry unless its time is earlier, as that of something quoted. */
static bool is_part_of_section(const Outline *outline, const Stamp *stamp, Time time)
{
    if (outline->run.level)
        return outline->run.level > 1 && time < log_entry(outline->log, outline->run.index)->time;
    return outline->day.level > 1 && !stamp->has_clock &&
           time <= log_entry(outline->log, outline->day.index)->time;
}

static Entry *add_heading(Outline *outline, const Line *line)
{
    const Opening *opening = &line->opening;
    Stamp stamp = opening->stamp;
    bool may_open = line->forced || (!outline->log->options->entry && opening->lead > LEAD_PROSE);
    /* In a fence, # begins a comment; but a fence that is never closed must not hide the rest. */
    if (outline->fenced && is_under_heading(outline) && !(may_open && stamp.has_date))
        return nullptr;

    end_sections(outline, opening->level);
    if (may_open && find_date(outline, &stamp)) {
        Time time = resolve(outline, &stamp);
        if (line->forced || !is_part_of_section(outline, &stamp, time)) {
            outline->fenced = false;
            return open_entry(outline, line, &stamp, time);
        }
    }

    int open_level = outline->opened_by.level;
    bool holds_headings = outline->opened_by.is_banner || outline->log->options->entry;
    bool is_in_body =
        outline->is_open && (open_level ? open_level < opening->level : holds_headings);
    if (!is_in_body) {
        outline->undated += may_open && !stamp.has_date;
        outline_close(outline, line->place);
        outline->heading = line->place + 1;
        outline->heading_level = opening->level;
    }
    return nullptr;
}

/* "Time: 07:08" completes a date, and "Finished: …" ends what "Started: …" began. False if the
 * open entry has no room for the label. */
static bool refine_entry(Outline *outline, const Opening *label)
{
    Opening *opener = &outline->opened_by;
    Stamp stamp = label->stamp;
    unsigned bit = stamp.has_clock ? 1U << label->role : DATE_LABEL;
    if (!outline->is_open || !(opener->level || opener->lead == LEAD_LABEL))
        return false;
    if (outline->labels & bit)
        return !stamp.has_clock && opener->lead != LEAD_LABEL;
    outline->labels |= bit;
    if (!stamp.has_date)
        stamp_set_day(&stamp, &opener->stamp);

    Entry *entry = last_entry(outline);
    Time time = stamp.has_clock ? resolve(outline, &stamp) : TIME_NONE;
    if (time && entry->date_only && is_same_day(&stamp, &opener->stamp)) {
        entry->time = time;
        entry->date_only = false;

    } else if (opener->lead == LEAD_LABEL && label->role == TIME_ROLE_END && time >= entry->time &&
               (outline->labels & 1U << TIME_ROLE_START)) {
        entry->start = (uint32_t)(time - entry->time + 1);
        entry->time = time;
    }
    return true;
}

/* Whether a line is laid out as well as the one that opened the entry before it. */
static bool is_peer(const Outline *outline, const Opening *opening)
{
    const Opening *opener = &outline->opened_by;
    bool timed = opening->stamp.has_clock;
    if ((opening->lead == LEAD_LABEL && !timed && opening->role != TIME_ROLE_TIME) ||
        (opening->indent >= 4 && opening->lead < LEAD_RUN))
        return false;
    if (!outline->is_open || opener->level)
        return true;

    bool in_list = opening->is_bullet || opener->is_bullet;
    if (opening->indent >= opener->indent + 2 && (in_list || !stamp_is_full(&opening->stamp)))
        return timed && opening->is_bullet && outline->day.level && !opener->stamp.has_clock;
    if (!timed && opener->stamp.has_clock && opening->lead != LEAD_LABEL && !outline->day.level)
        return opening->lead == opener->lead && opening->is_bullet == opener->is_bullet;
    if (opening->lead == LEAD_LABEL && opening->role == TIME_ROLE_TIME)
        return opener->lead != LEAD_NOTHING || outline->day.level;
    if (!opening->stamp.has_date && !in_list && opener->lead == LEAD_NOTHING)
        return opening->lead == LEAD_NOTHING;
    return opening->lead != LEAD_UNKNOWN || opener->lead == LEAD_UNKNOWN;
}

/* Output below a banner, and a line that is set further in, may quote an earlier time. */
static bool is_subordinate(const Opening *opening, const Opening *opener)
{
    return opening->lead != LEAD_NOTHING &&
           (opener->is_banner > opening->is_banner || opening->indent > opener->indent);
}

/* Under a dated heading, a line must lead with its time, and that must not be an earlier one. */
static bool may_open_under_heading(const Outline *outline, const Opening *opening, Time time)
{
    const Section *above = outline->run.level ? &outline->run : &outline->day;
    bool is_title = above->level == 1 && !outline->run.level;
    bool leads =
        opening->lead == LEAD_NOTHING && time >= log_entry(outline->log, above->index)->time;
    if (is_title && opening->stamp.has_date && opening->lead >= LEAD_RUN)
        return true;
    if (!opening->stamp.has_clock || opening->indent >= 2 || opening->lead < LEAD_LABEL)
        return false;
    if (outline->run.level)
        return leads && opening->stamp.has_date;
    return leads || !opening->stamp.has_date || is_same_day(&opening->stamp, &above->stamp);
}

/* A dated list in the midst of a timed entry's text, as an agent's report of its work has. */
static bool is_quoted(const Outline *outline, const Opening *opening)
{
    const Opening *opener = &outline->opened_by;
    return outline->is_open && outline->has_body && opening->is_bullet > opener->is_bullet &&
           opening->stamp.has_date && opener->stamp.has_clock && opener->level != 1;
}

/* A line in another layout is no quotation if it tells how a run went on a later day, or, outside
 * a section, at a later time. In a quoted list, only a failure counts on the same day. */
static bool is_later_news(Outline *outline, const Line *line)
{
    const Opening *opening = &line->opening, *opener = &outline->opened_by;
    const Stamp *stamp = &opening->stamp;
    if (!outline->log->entries->len || !stamp->year || opening->indent ||
        opening->lead == LEAD_LABEL)
        return false;
    Outcome outcome = status_of_line((Slice){line->text.at, opening->where.at},
                                     (Slice){opening->where.end, line->text.end})
                          .outcome;
    bool is_other_day = !is_same_day(stamp, &opener->stamp);
    bool tells = is_quoted(outline, opening)
                     ? outcome && (is_other_day || outcome == OUTCOME_FAILED)
                 : is_under_heading(outline)
                     ? outcome && is_other_day
                     : outcome || (opening->lead == LEAD_NOTHING && opener->lead != LEAD_LABEL);
    return tells && resolve(outline, stamp) > last_entry(outline)->time;
}

Entry *outline_add(Outline *outline, Line *line)
{
    const Opening *opening = &line->opening;
    const GRegex *pattern = outline->log->options->entry;
    Stamp stamp = opening->stamp;
    if (log_line_matches(outline->log, pattern, line->text, nullptr))
        outline->opener = line->place + 1;
    line->forced = outline->opener && opening->lead != LEAD_TIMELESS;
    if (opening->level)
        return add_heading(outline, line);
    if (line->forced)
        return find_date(outline, &stamp)
                   ? open_entry(outline, line, &stamp, resolve(outline, &stamp))
                   : nullptr;

    bool under_heading = is_under_heading(outline);
    if (opening->lead <= LEAD_PROSE || (outline->fenced && under_heading) ||
        (opening->lead == LEAD_LABEL && refine_entry(outline, opening)) || pattern ||
        !find_date(outline, &stamp))
        return nullptr;
    /* Records are a log of their own, unless they are part of what one timed run reports. */
    bool opens =
        (line->is_record && !outline->run.level) ||
        (is_peer(outline, opening) && !is_quoted(outline, opening) &&
         (!under_heading || may_open_under_heading(outline, opening, resolve(outline, &stamp))));
    if (opens && outline->is_open && is_subordinate(opening, &outline->opened_by))
        opens = resolve(outline, &stamp) >= last_entry(outline)->time;
    return opens || is_later_news(outline, line)
               ? open_entry(outline, line, &stamp, resolve(outline, &stamp))
               : nullptr;
}

Entry *outline_add_record(Outline *outline, Line *line, const Facts *facts)
{
    line->is_record = true;
    line->opening = (Opening){.lead = LEAD_NOTHING,
                              .stamp = stamp_is_stated(&facts->time) ? facts->time : facts->start,
                              .where = {line->text.at, line->text.at}};
    Entry *entry = facts_are_timed(facts) ? outline_add(outline, line) : nullptr;
    Time start = entry && stamp_is_full(&facts->time) && stamp_is_full(&facts->start)
                     ? resolve(outline, &facts->start)
                     : NEVER;
    if (entry && start && start <= entry->time)
        entry->start = (uint32_t)(entry->time - start + 1);
    return entry;
}
