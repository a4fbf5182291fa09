#include "monitor/report/page/slots.h"

#include <string.h>

#include "base/text.h"
#include "monitor/alerts/anchor.h"
#include "monitor/judge/reason.h"
#include "monitor/report/page/markup.h"
#include "notifiers/link.h"

constexpr int UNFOLDED_STREAKS = 3; /* in each list */
constexpr int MOST_RUNS = 5;        /* for each slot */

typedef struct {
    PageHistory *history;
    GHashTable *anchors; /* those in use; rows of one second share theirs */
} Writer;

/* Entries that follow one another and went wrong in the same way. */
typedef struct {
    guint first, last;
} Streak;

typedef struct {
    GString *text;
    const char *heading, *more;
    guint streaks;
} List;

static void append_run(GString *page, const Job *job, const RunRecord *run, bool is_alone)
{
    g_autofree char *usage = usage_text(&run->usage);
    if (is_alone && !usage && !run->link)
        return;
    g_string_append(page, "<p class=run>");
    if (is_alone && usage)
        g_string_append(page, "The run: ");
    else if (!is_alone)
        html_append(page, "%s, %s%s", time_format(run->first_seen, job->timezone, "%H:%M").text,
                    state_names[run->state], usage ? ": " : "");
    html_append(page, "%s", usage ? usage : "");
    if (run->link)
        html_append(page, " <a href='%s'>Open the %s</a>", run->link,
                    link_is_commit(run->link) ? "commit" : "run");
}

static void append_slot(GString *page, const Writer *writer, guint index, bool with_mark)
{
    const Job *job = writer->history->job;
    const PageEntry *entry = &writer->history->entries[index];
    const Slot *slot = entry->slot;
    g_autofree char *anchor = page_anchor(job->name, slot->time), *reason = slot_reason(job, slot);
    if (g_hash_table_add(writer->anchors, g_strdup(anchor)))
        g_string_append_printf(page, "<li id=%s><a href=#%s>", anchor, anchor);
    else
        g_string_append_printf(page, "<li><a href=#%s>", anchor);
    if (with_mark)
        html_mark(page, mark_of_slot(slot));
    html_append(page, "%s</a><p>%s", time_local(slot->time, job->timezone).text, reason);

    if (slot_had_trouble(slot)) {
        g_autoptr(GPtrArray) causes = page_history_causes(writer->history, index);
        for (guint i = 0; i < causes->len; i++)
            html_append(page, "<p><b>%s:</b> %s", i ? "Also" : "Likely cause",
                        (char *)causes->pdata[i]);
    }
    guint left_out = entry->run_count - MIN(entry->run_count, MOST_RUNS);
    if (left_out)
        html_append(page, "<p class=run>%u earlier run%s, and:", left_out, plural(left_out));
    for (guint i = left_out; i < entry->run_count; i++)
        append_run(page, job, &entry->runs[i], entry->run_count == 1);
}

static bool is_trouble(const PageEntry *entry)
{
    return entry->is_open || slot_had_trouble(entry->slot);
}

static Streak streak_ending_at(const PageEntry *entries, guint last)
{
    const Verdict *verdict = &entries[last].slot->verdict;
    guint first = last;
    while (!entries[first].follows_gap && is_trouble(&entries[first - 1]) &&
           entries[first - 1].slot->verdict.state == verdict->state &&
           entries[first - 1].slot->verdict.problems == verdict->problems)
        first--;
    return (Streak){first, last};
}

static guint count_listed(const PageEntry *entries, guint from, guint before)
{
    guint count = 0;
    for (guint i = from; i < before; i++)
        count += entries[i].is_listed;
    return count;
}

/* Whether it may go on in rows that the page leaves out. */
static bool is_cut(const PageHistory *history, Streak streak)
{
    const PageEntry *first = &history->entries[streak.first];
    return (first->follows_gap && first->slot->carry.bad_streak > 1) ||
           (streak.last + 1 < history->count && history->entries[streak.last + 1].follows_gap);
}

/* Its newest slot stands for it, and the others are folded away under that. */
static void append_streak(GString *page, const Writer *writer, Streak streak)
{
    const PageEntry *entries = writer->history->entries;
    const Slot *first = entries[streak.first].slot;
    guint others = streak.last - streak.first;
    html_append(page, "<div class='streak %s'><ul>", mark_of_slot(first).name);
    append_slot(page, writer, streak.last, true);
    g_string_append(page, "</ul>");
    if (others) {
        html_append(page, "<details><summary>%s%u in a row since %s</summary><ul>",
                    is_cut(writer->history, streak) ? "At least " : "", others + 1,
                    time_local(first->time, writer->history->job->timezone).text);
        for (guint i = streak.last; i-- > streak.first;)
            if (entries[i].is_listed)
                append_slot(page, writer, i, false);
        g_string_append(page, "</ul>");
        guint unlisted = others - count_listed(entries, streak.first, streak.last);
        if (unlisted)
            html_append(page, "<p class=more>%u of them %s not listed.</p>", unlisted,
                        unlisted == 1 ? "is" : "are");
        g_string_append(page, "</details>");
    }
    g_string_append(page, "</div>\n");
}

static void add_streak(List *list, const Writer *writer, Streak streak)
{
    if (list->streaks == 0)
        g_string_append(list->text, list->heading);
    if (list->streaks++ == UNFOLDED_STREAKS)
        html_append(list->text, "<details class=fold><summary>%s</summary>", list->more);
    append_streak(list->text, writer, streak);
}

static void end_list(const List *list)
{
    if (list->streaks > UNFOLDED_STREAKS)
        g_string_append(list->text, "</details>\n");
}

static void append_good_slots(GString *page, const Writer *writer)
{
    const PageHistory *history = writer->history;
    guint count = 0;
    for (guint i = history->count; i-- > 0;) {
        if (!history->entries[i].is_listed || is_trouble(&history->entries[i]))
            continue;
        if (!count++)
            g_string_append(page, "<details class='fold others'>"
                                  "<summary>Newest slots without trouble</summary><ul>");
        append_slot(page, writer, i, true);
    }
    g_string_append(page, count ? "</ul></details>\n" : "");
}

void html_slots(const SlotLists *lists, PageHistory *history, const Slot *newest)
{
    g_autoptr(GHashTable) anchors = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    const Writer writer = {history, anchors};
    List current = {lists->current, "", "More slots of open incidents"},
         past = {lists->past, "<p class=label>Earlier trouble</p>", "Older trouble"};
    for (guint end = history->count; end > 0;) {
        const PageEntry *last = &history->entries[--end];
        if (!is_trouble(last))
            continue;
        Streak streak = streak_ending_at(history->entries, end);
        bool is_current = last->is_open || last->slot->time >= newest->time;
        if (count_listed(history->entries, streak.first, streak.last + 1))
            add_streak(is_current ? &current : &past, &writer, streak);
        end = streak.first;
    }
    end_list(&current);
    end_list(&past);
    append_good_slots(lists->past, &writer);
}
