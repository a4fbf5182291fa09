#include "monitor/judge/reason.h"

#include "base/text.h"

static char *reason_for_kept_run(const Job *job, const Slot *slot)
{
    const Verdict *verdict = &slot->verdict;
    Seconds delay = verdict->first_seen - slot->time;
    g_autoptr(GString) reason = g_string_new(nullptr);

    if (verdict->state == SLOT_RUNNING)
        g_string_printf(reason, "running since %s",
                        time_local(verdict->last_start, job->timezone).text);
    else if (slot->ordinal != ROW_SLOT)
        g_string_assign(reason, "a run showed");
    else if (verdict->first_seen > slot->deadline)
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
    bool is_recovered =
        state_is_kept(state) && slot->reason && g_str_has_prefix(slot->reason, RECOVERED);
    if ((state_is_kept(state) && !is_recovered) || state == SLOT_RUNNING)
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

static char *reason_for_retries(const Job *job, const Slot *slot)
{
    int retries = slot->verdict.retries;
    if (slot->verdict.retry_trouble == RETRIES_HABITUAL)
        return g_strdup_printf("each of %d runs in a row needed retries", HABITUAL_RETRIES);
    if (slot->verdict.retry_trouble == RETRIES_TOO_MANY)
        return g_strdup_printf("%d retr%s in one run (max_retries is %d)", retries,
                               retries == 1 ? "y" : "ies", (int)MIN(job->max_retries, retries - 1));
    return nullptr;
}

char *reason_for_problem(const Job *job, const Slot *slot, Kind kind)
{
    if (kind == KIND_UNUSUAL)
        return g_strdup(slot->unusual);
    return kind == KIND_RETRIES ? reason_for_retries(job, slot) : reason_for_state(job, slot);
}

static void append_part(GString *text, const char *separator, const char *part)
{
    if (part)
        g_string_append_printf(text, "%s%s", text->len ? separator : "", part);
}

char *slot_reason(const Job *job, const Slot *slot)
{
    g_autofree char *state = reason_for_state(job, slot), *retries = reason_for_retries(job, slot);
    GString *reason = g_string_new(state);
    append_part(reason, "; ", retries);
    append_part(reason, "; unusual: ", slot->unusual);
    return g_string_free(reason, FALSE);
}

TimeText cost_text(Cost cost)
{
    TimeText text;
    g_snprintf(text.text, sizeof text.text, "$%.*f", cost < DOLLAR / 10 ? 4 : 2,
               (double)cost / DOLLAR);
    return text;
}

char *usage_text(const Usage *usage)
{
    GString *text = g_string_new(usage->duration ? duration_text(usage->duration).text : nullptr);
    g_autofree char *tokens =
        g_strdup_printf("%" G_GINT64_FORMAT " token%s", usage->tokens, plural(usage->tokens));
    append_part(text, ", ", usage->cost ? cost_text(usage->cost).text : nullptr);
    append_part(text, ", ", usage->tokens ? tokens : nullptr);
    return g_string_free(text, !text->len);
}
