#include "notifiers/delivery_plan.h"

#include "notifiers/minimal.h"
#include "notifiers/reply.h"

struct DeliveryPlan {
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

static void succeed(DeliveryPlan *plan)
{
    plan->delivery->delivered = true;
    plan->delivery->missed_recipient = plan->attempt.skips_refused;
    plan->over = true;
}

static void give_up(DeliveryPlan *plan, const Result *result)
{
    Delivery *delivery = plan->delivery;
    delivery->error = result_wording(result, delivery->notifier);
    delivery->permanent = result->kind != RESULT_PASSING;
    delivery->retry_after = result->retry_after;
    plan->over = true;
}

DeliveryPlan *delivery_plan_new(Delivery *delivery)
{
    const Notifier *notifier = delivery->notifier;
    size_t batch = notifier->kind->channel->alerts_per_request;
    *delivery = (Delivery){.notifier = notifier, .message = delivery->message};

    DeliveryPlan *plan = g_new0(DeliveryPlan, 1);
    plan->delivery = delivery;
    plan->began = g_get_monotonic_time();
    plan->batch = batch ? batch : SIZE_MAX;
    plan->attempt.notifier = notifier;
    if (notifier->trouble) {
        delivery->error = g_strdup(notifier->trouble);
        delivery->permanent = plan->over = true;
    } else if (notifier->kind->by_incident && !delivery->message->alert_count) {
        succeed(plan);
    }
    return plan;
}

void delivery_plan_free(DeliveryPlan *plan)
{
    if (!plan)
        return;
    minimal_free(plan->minimal);
    draft_free(plan->draft);
    g_free(plan->moved_to);
    g_free(plan);
}

const Attempt *delivery_plan_next(DeliveryPlan *plan)
{
    if (plan->over)
        return nullptr;
    Attempt *attempt = &plan->attempt;
    const NotifierKind *kind = attempt->notifier->kind;
    g_clear_pointer(&plan->minimal, minimal_free);
    g_clear_pointer(&plan->draft, draft_free);

    plan->part = *plan->delivery->message;
    if (plan->first)
        plan->part.alerts += plan->first;
    plan->part.alert_count = MIN(plan->part.alert_count - plan->first, plan->batch);
    if (attempt->minimal)
        plan->minimal = minimal_new(&plan->part);
    attempt->message = attempt->minimal ? plan->minimal : &plan->part;
    if (!kind->by_incident)
        plan->draft = draft_new(attempt->message, &kind->channel->style);
    attempt->draft = plan->draft;
    attempt->moved_to = plan->moved_to;
    attempt->time_left = DELIVERY_BUDGET - (g_get_monotonic_time() - plan->began) / G_USEC_PER_SEC;
    return attempt;
}

/* Returns whether any alerts are left. */
static bool pass_on(DeliveryPlan *plan)
{
    plan->first += plan->part.alert_count;
    plan->attempt.minimal = false;
    return plan->first < plan->delivery->message->alert_count;
}

static void record_acceptance(DeliveryPlan *plan)
{
    Delivery *delivery = plan->delivery;
    delivery->alerts_dropped += plan->first - delivery->alerts_accepted;
    if (!pass_on(plan))
        succeed(plan);
    delivery->alerts_accepted = plan->first;
}

/* Alerts that are rejected even in their minimal form are passed over, but given up only once a
 * later one is accepted: until then the fault may be the channel's, and they must not be lost. */
static void record_rejection(DeliveryPlan *plan, const Result *result)
{
    const NotifierKind *kind = plan->attempt.notifier->kind;
    size_t count = plan->part.alert_count;
    /* Where there are words as well as alerts, the words are cut first. */
    bool can_split = kind->channel->alerts_per_request && count > 1 &&
                     (kind->by_incident || plan->attempt.minimal);
    if (result->kind == RESULT_TOO_LARGE && can_split)
        plan->batch = (count + 1) / 2;
    else if (!plan->attempt.minimal)
        plan->attempt.minimal = true;
    else if (!kind->by_incident || !pass_on(plan))
        give_up(plan, result);
}

void delivery_plan_record(DeliveryPlan *plan, Result result)
{
    if (result.kind == RESULT_ACCEPTED)
        record_acceptance(plan);
    else if (result.moved_to && !plan->moved_to)
        plan->moved_to = g_steal_pointer(&result.moved_to);
    else if (result.refused_recipient && !plan->attempt.skips_refused)
        plan->attempt.skips_refused = true;
    else if (result.kind == RESULT_REJECTED || result.kind == RESULT_TOO_LARGE)
        record_rejection(plan, &result);
    else
        give_up(plan, &result);
    result_clear(&result);
}
