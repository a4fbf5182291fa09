#include "notifiers/minimal.h"

#include <string.h>

constexpr int LONGEST_LINE = 120;
#define NOTICE "The full message was rejected by this channel."

typedef struct {
    Message message;
    Item item;
    Alert *alerts;
    GStringChunk *strings;
} Minimal;

static const char *bare(Minimal *minimal, const char *text)
{
    g_autofree char *ascii = g_str_to_ascii(text, "C");
    g_strcanon(ascii, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS " .,:-_", '-');
    return g_string_chunk_insert_len(minimal->strings, ascii, (gssize)strnlen(ascii, LONGEST_LINE));
}

Message *minimal_new(const Message *original)
{
    Minimal *minimal = g_new0(Minimal, 1);
    minimal->strings = g_string_chunk_new(1024);
    minimal->item = (Item){original->severity, NOTICE " See: noshow status", ""};
    minimal->alerts = g_memdup2(original->alerts, original->alert_count * sizeof(Alert));
    for (size_t i = 0; i < original->alert_count; i++) {
        Alert *alert = &minimal->alerts[i];
        g_autofree char *summary =
            g_strdup_printf("%s: %s%s", alert->job ? alert->job : "noshow", alert->kind,
                            alert->event == EVENT_RESOLVED ? ", resolved" : "");
        alert->summary = bare(minimal, summary);
        alert->details = minimal->item.headline;
        alert->link = alert->page_link = nullptr;
    }

    minimal->message = *original;
    minimal->message.title = bare(minimal, original->title);
    minimal->message.items = &minimal->item;
    minimal->message.item_count = 1;
    minimal->message.alerts = minimal->alerts;
    return &minimal->message;
}

void minimal_free(Message *message)
{
    Minimal *minimal = (Minimal *)message;
    if (!minimal)
        return;
    g_string_chunk_free(minimal->strings);
    g_free(minimal->alerts);
    g_free(minimal);
}
