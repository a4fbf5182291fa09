#include "monitor/cli/init_preview.h"

#include "base/text.h"
#include "monitor/report/listing.h"
#include "monitor/report/overview.h"
#include "monitor/tick/tick.h"

constexpr Seconds PREVIEW_SPAN = 30 * DAY;
constexpr int STRIP_WIDTH = 60;
constexpr int MOST_STRIPS = 4;  /* lines for one job */
constexpr int MOST_LISTED = 15; /* of one job's missed slots */
constexpr int LONGEST_NOTE = 500;

static void print_counts(const JobView *view, FILE *out)
{
    guint counts[SLOT_STATE_COUNT] = {};
    for (guint i = 0; i < view->slots->len; i++)
        counts[((Slot *)view->slots->pdata[i])->verdict.state]++;

    g_autoptr(GString) line = g_string_new("\n");
    terminal_append(line, out, COLOUR_BOLD, view->job->name);
    g_string_append(line, view->slots->len ? ":" : ": no runs");
    for (SlotState state = 0; state < SLOT_STATE_COUNT; state++) {
        if (!counts[state])
            continue;
        g_string_append(line, "  ");
        terminal_append(line, out, state_colour(state), state_symbol(state));
        g_string_append_printf(line, " %u %s", counts[state], state_names[state]);
    }
    fprintf(out, "%s\n", line->str);
}

static void print_strips(const JobView *view, FILE *out)
{
    const GPtrArray *slots = view->slots;
    for (guint i = slots->len - MIN(slots->len, MOST_STRIPS * STRIP_WIDTH); i < slots->len;
         i += STRIP_WIDTH) {
        GPtrArray line = {slots->pdata + i, MIN(slots->len - i, STRIP_WIDTH)};
        g_autofree char *strip = terminal_strip(out, &line);
        Time first = ((Slot *)line.pdata[0])->time;
        fprintf(out, "  %s  %s\n", time_format(first, view->job->timezone, "%e %b").text, strip);
    }
}

/* Takes the missed slots out of the view. */
static void print_missed(JobView *view, Time now, FILE *out)
{
    unsigned missed = 0;
    for (SlotState state = 0; state < SLOT_STATE_COUNT; state++)
        missed |= (unsigned)state_is_missed(state) << state;
    g_autoptr(GArray) listing = listing_new();
    listing_take(listing, view->job, view->slots, missed);
    if (!listing->len)
        return;

    guint older = listing->len - MIN(listing->len, MOST_LISTED);
    g_array_remove_range(listing, 0, older);
    fputc('\n', out);
    listing_print(listing, FORMAT_TEXT, now, out);
    if (older)
        fprintf(out, "and %u earlier slot%s\n", older, plural(older));
}

static void print_notes(const char *notes, FILE *out)
{
    g_auto(GStrv) each = g_strsplit(notes ? notes : "", "\n", 0);
    for (char **note = each; *note; note++) {
        g_autofree char *harmless = text_excerpt(*note, -1, LONGEST_NOTE);
        fprintf(out, "  %s\n", harmless);
    }
}

static const char *how_soon(const JobView *view)
{
    const Job *job = view->job;
    for (guint i = view->slots->len; job->schedule && i-- > 0;) {
        const Slot *slot = view->slots->pdata[i];
        Seconds grace = (slot->deadline - slot->time + MINUTE / 2) / MINUTE * MINUTE;
        if (slot->ordinal == ROW_SLOT)
            return phrase("If it died, you would hear %s after its next slot.",
                          duration_text(grace).text);
    }
    if (job->schedule)
        return "If it died, you would hear an hour or more after its next slot.";
    if (job->max_silence != NEVER)
        return phrase("If it died, you would hear %s after its last sign.",
                      duration_text(job->max_silence).text);
    return "If it died, you would not hear. Give it a schedule or max_silence.";
}

bool init_preview(Invocation *invocation, const Proposals *proposals, FILE *out, GError **error)
{
    invocation->store = store_open(nullptr, STORE_WRITE, invocation->pretending, error);
    g_autoptr(TransferLoop) loop = transfer_loop_new();
    Time now = invocation->now;
    Tick tick = {invocation->config, invocation->store, loop, now, invocation->pretending};
    if (!tick.store || !tick_judge(&tick, error))
        return false;

    g_auto(Overview) overview = {};
    overview_load(&overview, tick.store, tick.config, nullptr, now - PREVIEW_SPAN, NEVER, now);
    fputs("The last 30 days, as noshow would have judged them:\n", out);
    for (guint p = 0; p < proposals->jobs->len; p++) {
        const Proposal *job = proposals->jobs->pdata[p];
        const char *name = guesses_get(job->guesses, IN_JOB, "name");
        for (guint i = 0; i < overview.jobs->len; i++) {
            JobView *view = overview.jobs->pdata[i];
            if (!g_str_has_prefix(phrase("%s/", view->job->name), phrase("%s/", name)))
                continue;
            print_counts(view, out);
            print_strips(view, out);
            print_notes(how_soon(view), out);
            print_notes(job->notes, out);
            for (guint id = 0; id < view->probe_count; id++)
                if (view->probes[id].error)
                    fprintf(out, "  %s cannot be read: %s\n", view->probes[id].probe->name,
                            view->probes[id].error);
            print_missed(view, now, out);
        }
    }
    if (proposals->notes)
        fputs("\nNot watched:\n", out);
    print_notes(proposals->notes, out);
    return store_check(tick.store, error);
}
