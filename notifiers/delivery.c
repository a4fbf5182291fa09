#include "notifiers/delivery.h"

#include "notifiers/errand.h"
#include "notifiers/reply.h"

#define MAX_REPLY_SIZE ((size_t)1 << 20)

/* Runs one errand: on the loop, or for a local channel in a thread. */
typedef struct {
    Errand *errand;
    const Channel *channel;
    TransferLoop *loop;
    Post post;
    GThread *thread;
} Courier;

static void on_reply(const Reply *reply, void *context);

static void post_next(Courier *courier)
{
    post_clear(&courier->post);
    const Attempt *attempt = errand_next(courier->errand);
    if (!attempt)
        return;
    courier->post.request.access = attempt->notifier->access;
    courier->post.request.max_size = MAX_REPLY_SIZE;
    courier->channel->compose(attempt, &courier->post);
    transfer_start(courier->loop, &courier->post.request, on_reply, courier);
}

static void on_reply(const Reply *reply, void *context)
{
    Courier *courier = context;
    errand_record(courier->errand, reply_judge(courier->channel, reply));
    post_next(courier);
}

static void *hand_over_all(void *context)
{
    Courier *courier = context;
    for (const Attempt *attempt; (attempt = errand_next(courier->errand));)
        errand_record(courier->errand, courier->channel->hand_over(attempt));
    return NULL;
}

void deliver(TransferLoop *loop, Delivery *deliveries, size_t count)
{
    g_autofree Courier *couriers = g_new0(Courier, count);
    for (size_t i = 0; i < count; i++) {
        Courier *courier = &couriers[i];
        courier->errand = errand_new(&deliveries[i]);
        courier->channel = deliveries[i].notifier->kind->channel;
        courier->loop = loop;
        if (courier->channel->compose)
            post_next(courier);
        else
            courier->thread = g_thread_try_new("courier", hand_over_all, courier, NULL);
    }
    transfer_loop_run(loop, DELIVERY_BUDGET);

    for (size_t i = 0; i < count; i++) {
        if (couriers[i].thread)
            g_thread_join(couriers[i].thread);
        else if (couriers[i].channel->hand_over)
            hand_over_all(&couriers[i]); /* no thread was to be had */
        errand_free(couriers[i].errand);
    }
}
