#include "notifiers/errand.h"

#include "notifiers/minimal.h"
#include "notifiers/reply.h"

struct Errand {
    Delivery *delivery;
    gint64 began; /* monotonic */
    bool over;
    size_t first, batch; /* the alerts of the next try: from where, and how many at most */
    char *moved_to;

    Attempt attempt;
    Message part;
    Message *minimal;
    Draft *draft;
};

static void succeed(Errand *errand)
{
    errand->delivery->delivered = true;
    errand->over = true;
}

static void give_up(Errand *errand, const Result *result)
{
    Delivery *delivery = errand->delivery;
    delivery->error = result_wording(result, delivery->notifier);
    delivery->permanent = result->kind != RESULT_PASSING;
    delivery->retry_after = result->retry_after;
    errand->over = true;
}

Errand *errand_new(Delivery *delivery)
{
    const Notifier *notifier = delivery->notifier;
    size_t batch = notifier->kind->channel->alerts_per_request;
    *delivery = (Delivery){.notifier = notifier, .message = delivery->message};

    Errand *errand = g_new0(Errand, 1);
    errand->delivery = delivery;
    errand->began = g_get_monotonic_time();
    errand->batch = batch ? batch : SIZE_MAX;
    errand->attempt.notifier = notifier;
    if (notifier->trouble) {
        delivery->error = g_strdup(notifier->trouble);
        delivery->permanent = errand->over = true;
    } else if (notifier->kind->by_incident && !delivery->message->alert_count) {
        succeed(errand);
    }
    return errand;
}

void errand_free(Errand *errand)
{
    if (!errand)
        return;
    minimal_free(errand->minimal);
    draft_free(errand->draft);
    g_free(errand->moved_to);
    g_free(errand);
}

const Attempt *errand_next(Errand *errand)
{
    if (errand->over)
        return NULL;
    Attempt *attempt = &errand->attempt;
    const NotifierKind *kind = attempt->notifier->kind;
    g_clear_pointer(&errand->minimal, minimal_free);
    g_clear_pointer(&errand->draft, draft_free);

    errand->part = *errand->delivery->message;
    if (errand->first)
        errand->part.alerts += errand->first;
    errand->part.alert_count = MIN(errand->part.alert_count - errand->first, errand->batch);
    if (attempt->minimal)
        errand->minimal = minimal_new(&errand->part);
    attempt->message = attempt->minimal ? errand->minimal : &errand->part;
    if (!kind->by_incident)
        errand->draft = draft_new(attempt->message, &kind->channel->style);
    attempt->draft = errand->draft;
    attempt->moved_to = errand->moved_to;
    attempt->time_left =
        DELIVERY_BUDGET - (g_get_monotonic_time() - errand->began) / G_USEC_PER_SEC;
    return attempt;
}

/* Returns whether any alerts are left. */
static bool pass_on(Errand *errand)
{
    errand->first += errand->part.alert_count;
    errand->attempt.minimal = false;
    return errand->first < errand->delivery->message->alert_count;
}

static void record_acceptance(Errand *errand)
{
    Delivery *delivery = errand->delivery;
    delivery->alerts_dropped += errand->first - delivery->alerts_accepted;
    if (!pass_on(errand))
        succeed(errand);
    delivery->alerts_accepted = errand->first;
}

/* Alerts that are rejected even in their minimal form are passed over, but given up only once a
 * later one is accepted: until then the fault may be the channel's, and they must not be lost. */
static void record_rejection(Errand *errand, const Result *result)
{
    const NotifierKind *kind = errand->attempt.notifier->kind;
    size_t count = errand->part.alert_count;
    /* Where there are words as well as alerts, the words are cut first. */
    bool can_split = kind->channel->alerts_per_request && count > 1 &&
                     (kind->by_incident || errand->attempt.minimal);
    if (result->kind == RESULT_TOO_LARGE && can_split)
        errand->batch = (count + 1) / 2;
    else if (!errand->attempt.minimal)
        errand->attempt.minimal = true;
    else if (!kind->by_incident || !pass_on(errand))
        give_up(errand, result);
}

void errand_record(Errand *errand, Result result)
{
    if (result.kind == RESULT_ACCEPTED)
        record_acceptance(errand);
    else if (result.moved_to && !errand->moved_to)
        errand->moved_to = g_steal_pointer(&result.moved_to);
    else if (result.kind == RESULT_REJECTED || result.kind == RESULT_TOO_LARGE)
        record_rejection(errand, &result);
    else
        give_up(errand, &result);
    result_clear(&result);
}
