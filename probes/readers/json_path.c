#include "probes/readers/json_path.h"

#include "base/spelling.h"
#include "base/text.h"
#include "probes/readers/record.h"

static json_t *member_named(json_t *object, const char *name, GError **error)
{
    json_t *member = json_object_get(object, name);
    if (member)
        return member;

    Spelling spelling = {.typed = name};
    const char *key;
    json_object_foreach (object, key, member) {
        if (g_ascii_strcasecmp(key, name) == 0)
            return member;
        if (error)
            spelling_consider(&spelling, key);
    }
    g_autofree char *nearest =
        spelling.nearest ? text_excerpt(spelling.nearest, -1, EXCERPT_LENGTH) : nullptr;
    if (nearest)
        fail(error, "there is no key \"%s\"; did you mean \"%s\"?", name, nearest);
    else
        fail(error, "there is no key \"%s\"", name);
    return nullptr;
}

static json_t *item_numbered(json_t *array, const char *number, GError **error)
{
    gint64 index, count = (gint64)json_array_size(array);
    if (g_ascii_string_to_signed(number, 10, -count, count - 1, &index, nullptr))
        return json_array_get(array, index < 0 ? count + index : index);
    fail(error, "there is no item \"%s\" in a list of %d; the first is 0 and the last is -1",
         number, (int)count);
    return nullptr;
}

static bool has_value(json_t *item, const char *name, Slice wanted)
{
    ValueBuffer buffer;
    Slice value = record_json_text(json_object_get(item, name), &buffer);
    return slice_size(value) == slice_size(wanted) &&
           memcmp(value.at, wanted.at, slice_size(wanted)) == 0;
}

/* Takes the last that fits, which in a list of runs is the newest. */
static json_t *item_where(json_t *items, const char *test, GError **error)
{
    const char *sign = strchr(test, '='), *key;
    g_autofree char *name = g_strstrip(g_strndup(test, sign - test));
    Slice wanted = slice_trim(slice_of(sign + 1), " \"'");
    json_t *item, *found = nullptr;
    size_t index;
    json_array_foreach (items, index, item) {
        found = has_value(item, name, wanted) ? item : found;
    }
    json_object_foreach (items, key, item) {
        found = has_value(item, name, wanted) ? item : found;
    }
    if (!found)
        fail(error, "there is no item with %s", test);
    return found;
}

static json_t *follow_step(json_t *value, const char *step, bool bracketed, GError **error)
{
    if (json_is_null(value) || (json_is_array(value) && !json_array_size(value)))
        return json_null();
    if (bracketed && strchr(step, '='))
        return item_where(value, step, error);
    return json_is_array(value) ? item_numbered(value, step, error)
                                : member_named(value, step, error);
}

json_t *json_path_find(json_t *root, const char *path, GError **error)
{
    /* A key may itself hold dots. */
    json_t *value = json_object_get(root, path);
    if (value)
        return value;

    value = root;
    for (const char *at = path + strspn(path, "."); value && *at; at += strspn(at, ".")) {
        bool bracketed = *at == '[';
        size_t size = strcspn(at + bracketed, bracketed ? "]" : ".[");
        g_autofree char *step = g_strndup(at + bracketed, size);
        at += bracketed + size;
        at += bracketed && *at;
        value = follow_step(value, step, bracketed, error);
    }
    return value;
}
