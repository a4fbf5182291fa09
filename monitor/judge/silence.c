#include "monitor/judge/silence.h"

static void add(const JudgeContext *context, GArray *silences, SlotState state, Span span,
                Time ended)
{
    const Job *job = context->job;
    TimeText length = duration_text(job->max_silence), since = time_local(span.from, job->timezone);
    char *reason = nullptr;
    if (state == SLOT_MISSING)
        reason =
            g_strdup_printf("no run showed for %s (max_silence) after %s", length.text, since.text);
    else if (state == SLOT_UNKNOWN)
        reason = g_strdup_printf(
            "no run showed for %s after %s, but noshow could not see all of that time", length.text,
            since.text);
    else if (state == SLOT_STOPPED)
        reason = g_strdup("its kill switch was on");

    Silence silence = {span.until,
                       {.verdict = {state, state_problems(state), .since = span.until,
                                    .delay = DELAY_NONE, .settled = ended != NEVER},
                        .reason = reason,
                        .waits_until = ended != NEVER ? ended : span.until}};
    g_array_append_val(silences, silence);
}

/* The pause or stop that lasts longest, of those that touch the span. */
static const Interval *excuse_within(const JudgeContext *context, Span span)
{
    const Interval *pause = timeline_latest(context->timeline, INTERVAL_PAUSE, span.until);
    const Interval *stop = timeline_latest(context->timeline, INTERVAL_STOP, span.until);
    const Interval *excuse =
        pause && (!stop || pause->until > MIN(stop->until, span.until)) ? pause : stop;
    return excuse && excuse->until > span.from ? excuse : nullptr;
}

/* Judges the time between two signs of life. Returns when it will run out, if that is
 * still ahead. */
static Time judge_gap(const JudgeContext *context, GArray *silences, Time from, Time ended)
{
    /* Windows that recur could otherwise put off the alarm for ever. */
    bool maintenance_counts = true;
    for (;;) {
        Span span = {from, from + context->job->max_silence};
        if (span.until >= ended)
            return NEVER;
        if (span.until > context->now)
            return span.until;

        const Interval *excuse = excuse_within(context, span);
        Time resumes = maintenance_counts ? maintenance_end(context->job, span.until) : TIME_NONE;
        if (excuse) {
            if (excuse->until > span.until)
                add(context, silences, excuse->kind == INTERVAL_PAUSE ? SLOT_PAUSED : SLOT_STOPPED,
                    span, ended);
            from = excuse->until;
        } else if (resumes) {
            add(context, silences, SLOT_PAUSED, span, ended);
            maintenance_counts = false;
            from = resumes;
        } else {
            bool proven = timeline_proves(context->timeline, span.from, span.until);
            add(context, silences, proven ? SLOT_MISSING : SLOT_UNKNOWN, span, ended);
            return NEVER;
        }
    }
}

Time silences_find(const JudgeContext *context, const Runs *runs, GArray *silences)
{
    const Window *window = context->window;
    if (context->job->max_silence == NEVER)
        return NEVER;

    Time last = MAX(window->last_sign, MIN(window->record.begin, context->now));
    for (guint i = 0; i < runs->steps->len; i++) {
        const Step *step = &g_array_index(runs->steps, Step, i);
        const Observation *sign = step->observation;
        if (sign->what.outcome == OUTCOME_SKIPPED || step->is_of_skip ||
            (step->run && step->run->cancelled))
            continue;
        judge_gap(context, silences, last,
                  step->is_start || !sign->beating_since ? step->at : sign->beating_since);
        last = MAX(last, step->at);
    }
    return judge_gap(context, silences, last, NEVER);
}
