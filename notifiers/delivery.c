#include "notifiers/delivery.h"

#include "notifiers/delivery_plan.h"
#include "notifiers/reply.h"

constexpr size_t MAX_REPLY_SIZE = (size_t)1 << 20;

/* Runs one plan: on the loop, or for a local channel in a thread. */
typedef struct {
    DeliveryPlan *plan;
    const Channel *channel;
    TransferLoop *loop;
    Post post;
    GThread *thread;
} Sender;

static void on_reply(const Reply *reply, void *context);

static void post_next(Sender *sender)
{
    post_clear(&sender->post);
    const Attempt *attempt = delivery_plan_next(sender->plan);
    if (!attempt)
        return;
    sender->post.request.access = attempt->notifier->access;
    sender->post.request.max_size = MAX_REPLY_SIZE;
    sender->channel->compose(attempt, &sender->post);
    transfer_start(sender->loop, &sender->post.request, on_reply, sender);
}

static void on_reply(const Reply *reply, void *context)
{
    Sender *sender = context;
    delivery_plan_record(sender->plan, reply_judge(sender->channel, reply));
    post_next(sender);
}

static void *send_all_locally(void *context)
{
    Sender *sender = context;
    for (const Attempt *attempt; (attempt = delivery_plan_next(sender->plan));)
        delivery_plan_record(sender->plan, sender->channel->send_locally(attempt));
    return nullptr;
}

void deliver(TransferLoop *loop, Delivery *deliveries, size_t count)
{
    g_autofree Sender *senders = g_new0(Sender, count);
    for (size_t i = 0; i < count; i++) {
        Sender *sender = &senders[i];
        sender->plan = delivery_plan_new(&deliveries[i]);
        sender->channel = deliveries[i].notifier->kind->channel;
        sender->loop = loop;
        if (sender->channel->compose)
            post_next(sender);
        else
            sender->thread = g_thread_try_new("sender", send_all_locally, sender, nullptr);
    }
    transfer_loop_run(loop, DELIVERY_BUDGET);

    for (size_t i = 0; i < count; i++) {
        if (senders[i].thread)
            g_thread_join(senders[i].thread);
        else if (senders[i].channel->send_locally)
            send_all_locally(&senders[i]); /* no thread was to be had */
        delivery_plan_free(senders[i].plan);
    }
}
