/* Notifiers of any kind, and messages of any size, as the config and the outbox would make them. */
#pragma once

#include <string.h>

#include "base/redact.h"
#include "notifiers/delivery_plan.h"
#include "notifiers/reply.h"

constexpr Time NOW = 1790852880; /* 2026-10-01T11:08:00Z */
#define URL_SECRET "pathSecret"
#define TOKEN "tokenSecret"

static inline const NotifierKind *kind_named(const char *name)
{
    const NotifierKind *const *kind = notifier_kinds;
    while (*kind && strcmp((*kind)->name, name) != 0)
        kind++;
    g_assert_nonnull(*kind);
    return *kind;
}

static inline void set_option(Notifier *notifier, const char *name, const void *value)
{
    const Setting *setting = notifier->kind->settings;
    while (setting->name && strcmp(setting->name, name) != 0)
        setting++;
    g_assert_nonnull(setting->name);
    G_STRUCT_MEMBER(const void *, notifier->options, setting->offset) = value;
}

static inline const void *sample_value(const Setting *setting)
{
    static const char *const recipients[] = {"you@example.com", nullptr};
    if (setting->type == SETTING_SECRET_URL)
        return setting->choices == http_schemes ? "http://127.0.0.1:1/hook/" URL_SECRET
                                                : "smtp://127.0.0.1:1/" URL_SECRET;
    if (!setting->required)
        return setting->preset;
    if (setting->type != SETTING_TEXT)
        return setting->type == SETTING_TEXTS ? (const void *)recipients : TOKEN;
    if (strcmp(setting->name, "room") == 0)
        return "!room:example.com";
    return strcmp(setting->name, "from") == 0 ? "me@example.com" : "-100";
}

static inline Notifier *notifier_new(const char *type)
{
    Notifier *notifier = g_new0(Notifier, 1);
    notifier->kind = kind_named(type);
    notifier->name = type;
    notifier->options = g_malloc0(notifier->kind->options_size);
    for (const Setting *setting = notifier->kind->settings; setting->name; setting++)
        if (sample_value(setting))
            set_option(notifier, setting->name, sample_value(setting));
    redact_remember(TOKEN);
    return notifier;
}

static inline void notifier_free(Notifier *notifier)
{
    g_free(notifier->options);
    g_free(notifier);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Notifier, notifier_free)

/* Item N has the headline "job-N: `headline`". */
static inline Message *message_new(size_t count, const char *headline, const char *details)
{
    Item *items = g_new0(Item, count);
    Alert *alerts = g_new0(Alert, count);
    for (size_t i = 0; i < count; i++) {
        items[i] = (Item){SEVERITY_CRITICAL, g_strdup_printf("job-%zu: %s", i, headline), details};
        alerts[i] = (Alert){.id = g_strdup_printf("id-%zu", i),
                            .severity = SEVERITY_CRITICAL,
                            .kind = "missing",
                            .job = "job",
                            .opened = NOW,
                            .summary = items[i].headline,
                            .details = details};
    }
    Message message = {"message-1", NOW,  SEVERITY_CRITICAL, "the title", items, count,
                       alerts,      count};
    return g_memdup2(&message, sizeof message);
}

static inline void message_link(Message *message, const char *link, const char *page_link)
{
    for (size_t i = 0; i < message->item_count; i++) {
        ((Item *)message->items)[i].link = ((Alert *)message->alerts)[i].link = link;
        ((Item *)message->items)[i].page_link = ((Alert *)message->alerts)[i].page_link = page_link;
    }
}

static inline void message_free(Message *message)
{
    for (size_t i = 0; i < message->item_count; i++) {
        g_free((char *)message->items[i].headline);
        g_free((char *)message->alerts[i].id);
    }
    g_free((Item *)message->items);
    g_free((Alert *)message->alerts);
    g_free(message);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Message, message_free)

static inline char *repeated(const char *text, size_t count)
{
    GString *all = g_string_new(nullptr);
    while (count--)
        g_string_append(all, text);
    return g_string_free(all, FALSE);
}

/* The body of the request that an attempt makes. Free the result. */
static inline char *request_body(const Attempt *attempt)
{
    Post post = {};
    attempt->notifier->kind->channel->compose(attempt, &post);
    size_t size;
    const char *bytes = g_bytes_get_data(post.request.body, &size);
    char *body = g_strndup(bytes, size);
    post_clear(&post);
    return body;
}
