#include "monitor/judge/reason.h"

static char *reason_for_kept_run(const Job *job, const Slot *slot)
{
    const Verdict *verdict = &slot->verdict;
    Seconds delay = verdict->first_seen - slot->time;
    g_autoptr(GString) reason = g_string_new(NULL);

    if (verdict->state == SLOT_RUNNING)
        g_string_printf(reason, "running since %s",
                        time_local(verdict->last_start, job->timezone).text);
    else if (slot->ordinal != ROW_SLOT)
        g_string_assign(reason, "a run showed");
    else if (verdict->state == SLOT_LATE)
        g_string_printf(reason, "the run showed %s after its deadline",
                        duration_text(verdict->first_seen - slot->deadline).text);
    else if (delay < MINUTE)
        g_string_assign(reason, "the run showed on time");
    else
        g_string_printf(reason, "the run showed after %s",
                        duration_text(delay - delay % MINUTE).text);

    if (slot->reason)
        g_string_append_printf(reason, " (%s)", slot->reason);
    return g_string_free(g_steal_pointer(&reason), FALSE);
}

char *reason_for_state(const Job *job, const Slot *slot)
{
    SlotState state = slot->verdict.state;
    if (state_is_kept(state) || state == SLOT_RUNNING)
        return reason_for_kept_run(job, slot);
    if (slot->reason)
        return g_strdup(slot->reason);
    if (state == SLOT_PAUSED)
        return g_strdup("the job was paused");

    TimeText deadline = time_local(slot->deadline, job->timezone);
    if (state == SLOT_PENDING)
        return g_strdup_printf("a run may show until %s", deadline.text);
    if (state == SLOT_MISSING)
        return g_strdup_printf("no run showed by the deadline, %s", deadline.text);
    return g_strdup_printf("no run showed by %s, but noshow could not see all of that time",
                           deadline.text);
}

char *reason_for_retries(const Job *job, const Slot *slot)
{
    int retries = slot->verdict.retries;
    if (slot->verdict.retry_trouble == RETRIES_HABITUAL)
        return g_strdup_printf("each of %d runs in a row needed retries", HABITUAL_RETRIES);
    if (slot->verdict.retry_trouble == RETRIES_TOO_MANY)
        return g_strdup_printf("%d retr%s in one run (max_retries is %d)", retries,
                               retries == 1 ? "y" : "ies", (int)MIN(job->max_retries, retries - 1));
    return NULL;
}

char *slot_reason(const Job *job, const Slot *slot)
{
    g_autofree char *state = reason_for_state(job, slot), *retries = reason_for_retries(job, slot);
    return g_strjoin("; ", state, retries, NULL);
}
