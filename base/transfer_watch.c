#include "base/transfer_watch.h"

#include <string.h>

Watch *watch_new(const struct pollfd *descriptors, unsigned count, WatchHandler handler,
                 void *context)
{
    g_assert(count <= MOST_WATCHED);
    Watch *watch = g_new(Watch, 1);
    *watch = (Watch){.link.data = watch, .count = count, .handler = handler, .context = context};
    memcpy(watch->descriptors, descriptors, count * sizeof *descriptors);
    return watch;
}

bool watch_is_ready(Watch *watch)
{
    return poll(watch->descriptors, watch->count, 0) > 0;
}

void watches_await(const GQueue *watches, CURLM *multi, int milliseconds)
{
    g_autofree struct curl_waitfd *all =
        g_new0(struct curl_waitfd, (size_t)watches->length * MOST_WATCHED);
    unsigned count = 0;
    for (const GList *link = watches->head; link; link = link->next) {
        const Watch *watch = link->data;
        for (unsigned i = 0; i < watch->count; i++, count++) {
            short events = watch->descriptors[i].events;
            all[count].fd = watch->descriptors[i].fd;
            all[count].events = (short)((events & POLLIN ? CURL_WAIT_POLLIN : 0) |
                                        (events & POLLOUT ? CURL_WAIT_POLLOUT : 0));
        }
    }
    curl_multi_poll(multi, all, count, milliseconds, nullptr);
}
