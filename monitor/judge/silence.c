#include "monitor/judge/silence.h"

static void add(const Court *court, GArray *silences, SlotState state, Span span, Time ended)
{
    const Job *job = court->job;
    TimeText length = duration_text(job->max_silence), since = time_local(span.from, job->timezone);
    char *reason = NULL;
    if (state == SLOT_MISSING)
        reason =
            g_strdup_printf("no run showed for %s (max_silence) after %s", length.text, since.text);
    else if (state == SLOT_UNKNOWN)
        reason = g_strdup_printf(
            "no run showed for %s after %s, but noshow could not see all of that time", length.text,
            since.text);
    else if (state == SLOT_STOPPED)
        reason = g_strdup("its kill switch was on");

    Silence silence = {
        span.until,
        {.verdict = {state, .since = span.until, .delay = DELAY_NONE, .settled = ended != NEVER},
         .reason = reason,
         .reach = ended != NEVER ? ended : span.until}};
    g_array_append_val(silences, silence);
}

/* The pause or stop that lasts longest, of those that touch the span. */
static const Stretch *excuse_within(const Court *court, Span span)
{
    const Stretch *pause = timeline_latest(court->timeline, STRETCH_PAUSE, span.until);
    const Stretch *stop = timeline_latest(court->timeline, STRETCH_STOP, span.until);
    const Stretch *excuse =
        pause && (!stop || pause->until > MIN(stop->until, span.until)) ? pause : stop;
    return excuse && excuse->until > span.from ? excuse : NULL;
}

/* Judges the time between two signs of life. Returns when it will run out, if that is still ahead.
 */
static Time judge_gap(const Court *court, GArray *silences, Time from, Time ended)
{
    /* Windows that recur could otherwise put off the alarm for ever. */
    bool maintenance_counts = true;
    for (;;) {
        Span span = {from, from + court->job->max_silence};
        if (span.until >= ended)
            return NEVER;
        if (span.until > court->now)
            return span.until;

        const Stretch *excuse = excuse_within(court, span);
        Time maintenance_end =
            maintenance_counts ? timeline_maintenance_end(court->timeline, span.until) : TIME_NONE;
        if (excuse) {
            if (excuse->until > span.until)
                add(court, silences, excuse->kind == STRETCH_PAUSE ? SLOT_PAUSED : SLOT_STOPPED,
                    span, ended);
            from = excuse->until;
        } else if (maintenance_end) {
            add(court, silences, SLOT_PAUSED, span, ended);
            maintenance_counts = false;
            from = maintenance_end;
        } else {
            bool proven = timeline_proves(court->timeline, span.from, span.until);
            add(court, silences, proven ? SLOT_MISSING : SLOT_UNKNOWN, span, ended);
            return NEVER;
        }
    }
}

Time silences_find(const Court *court, const Runs *runs, GArray *silences)
{
    const Ledger *ledger = court->ledger;
    if (court->job->max_silence == NEVER)
        return NEVER;

    Time last = MAX(ledger->last_sign, MIN(ledger->record.begin, court->now));
    for (guint i = 0; i < runs->steps->len; i++) {
        const Step *step = &g_array_index(runs->steps, Step, i);
        const Observation *sign = step->observation;
        if (sign->what.outcome == OUTCOME_SKIPPED || (step->run && step->run->cancelled))
            continue;
        judge_gap(court, silences, last,
                  step->is_start || !sign->beating_since ? step->at : sign->beating_since);
        last = MAX(last, step->at);
    }
    return judge_gap(court, silences, last, NEVER);
}
