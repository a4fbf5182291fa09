#include "probes/readers/transcripts/calls.h"

#include <string.h>

#include "base/hash.h"
#include "base/text.h"

constexpr int LABEL_PART = 60; /* bytes quoted of a tool's name, and of its target */

static void clear_list(Call *list, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        g_free(list[i].label);
        list[i] = (Call){};
    }
}

void calls_clear(Calls *calls)
{
    clear_list(calls->open, MOST_OPEN_CALLS);
    clear_list(calls->answered, LONGEST_CYCLE);
    calls->count = 0;
}

static void push(Call *list, size_t size, Call call)
{
    g_free(list[size - 1].label);
    memmove(list + 1, list, (size - 1) * sizeof *list);
    list[0] = call;
}

static Call *find_open(Calls *calls, uint64_t id)
{
    for (size_t i = 0; i < MOST_OPEN_CALLS && calls->open[i].label; i++)
        if (calls->open[i].id == id)
            return &calls->open[i];
    return nullptr;
}

static int hash_chunk(const char *bytes, size_t size, void *hash)
{
    *(uint64_t *)hash = hash_bytes(*(uint64_t *)hash, bytes, size);
    return 0;
}

static uint64_t hash_value(uint64_t hash, const json_t *value)
{
    if (json_is_string(value))
        return hash_bytes(hash, json_string_value(value), json_string_length(value));
    json_dump_callback(value, hash_chunk, &hash, JSON_COMPACT | JSON_SORT_KEYS | JSON_ENCODE_ANY);
    return hash;
}

/* What the call acts on. Of a list such as `bash -c SCRIPT`, that is the last part. */
static const char *target_of(const json_t *input)
{
    static const char *const keys[] = {"command", "cmd",   "file_path", "filePath",   "pattern",
                                       "url",     "query", "path",      "description"};
    for (size_t i = 0; json_is_object(input) && i < G_N_ELEMENTS(keys); i++)
        if (value_at(input, keys[i]))
            input = value_at(input, keys[i]);
    return json_string_value(
        json_is_array(input) ? json_array_get(input, json_array_size(input) - 1) : input);
}

static char *label_of(const char *tool, const json_t *input)
{
    const char *target = target_of(input);
    g_autofree char *name = text_excerpt(tool ? tool : "a tool", -1, LABEL_PART);
    g_autofree char *shown = target ? text_excerpt(target, -1, LABEL_PART) : nullptr;
    return shown ? g_strconcat(name, " (", shown, ")", nullptr) : g_steal_pointer(&name);
}

void calls_add(Calls *calls, const char *id, const char *caller, const char *tool,
               const json_t *input)
{
    if (find_open(calls, hash_text(0, id)))
        return;
    calls->count++;
    /* Subagents that each make the same call are not going in circles. */
    uint64_t hash = hash_value(hash_text(hash_text(0, caller), tool), input);
    push(calls->open, MOST_OPEN_CALLS,
         (Call){.id = hash_text(0, id), .hash = hash, .label = label_of(tool, input)});
}

void calls_answer(Calls *calls, const char *id, const json_t *answer)
{
    Call *open = find_open(calls, hash_text(0, id)), *last = &calls->open[MOST_OPEN_CALLS - 1];
    if (!open)
        return;
    Call call = {.hash = hash_value(open->hash, answer), .label = open->label};
    memmove(open, open + 1, (last - open) * sizeof *open);
    *last = (Call){};

    int64_t streaks[LONGEST_CYCLE];
    for (size_t i = 0; i < LONGEST_CYCLE; i++)
        streaks[i] = calls->answered[i].hash == call.hash ? calls->answered[i].streak + 1 : 0;
    push(calls->answered, LONGEST_CYCLE, call);
    for (size_t i = 0; i < LONGEST_CYCLE; i++)
        calls->answered[i].streak = streaks[i];
}

static int cycle_length(const Calls *calls)
{
    for (int length = 1; length <= LONGEST_CYCLE; length++)
        if (calls->answered[length - 1].streak >= (int64_t)length * (CYCLE_REPEATS - 1))
            return length;
    return 0;
}

void calls_settle(Calls *calls)
{
    clear_list(calls->open, MOST_OPEN_CALLS);
    if (!cycle_length(calls))
        clear_list(calls->answered, LONGEST_CYCLE);
}

const char *calls_awaited(const Calls *calls)
{
    return calls->open[0].label;
}

char *calls_loop(const Calls *calls)
{
    int length = cycle_length(calls);
    if (!length)
        return nullptr;
    GString *text =
        g_string_new("same calls, same results, " G_STRINGIFY(CYCLE_REPEATS) " times: ");
    while (length--)
        g_string_append_printf(text, "%s%s", calls->answered[length].label, length ? ", " : "");
    return g_string_free(text, FALSE);
}

static GVariant *pack_list(const Call *list, size_t size)
{
    GVariantBuilder builder = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a(ttxs)"));
    for (const Call *call = list; call < list + size && call->label; call++)
        g_variant_builder_add(&builder, "(ttxs)", call->id, call->hash, call->streak, call->label);
    return g_variant_builder_end(&builder);
}

static void unpack_list(Call *list, size_t size, GVariant *packed)
{
    for (size_t i = 0; i < MIN(size, g_variant_n_children(packed)); i++)
        g_variant_get_child(packed, i, "(ttxs)", &list[i].id, &list[i].hash, &list[i].streak,
                            &list[i].label);
}

GVariant *calls_pack(const Calls *calls)
{
    return g_variant_new("(x@*@*)", calls->count, pack_list(calls->open, MOST_OPEN_CALLS),
                         pack_list(calls->answered, LONGEST_CYCLE));
}

void calls_unpack(Calls *calls, GVariant *packed)
{
    g_autoptr(GVariant) open = nullptr, answered = nullptr;
    g_variant_get(packed, "(x@*@*)", &calls->count, &open, &answered);
    unpack_list(calls->open, MOST_OPEN_CALLS, open);
    unpack_list(calls->answered, LONGEST_CYCLE, answered);
}
