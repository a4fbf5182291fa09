#include "probes/cursor.h"

GBytes *cursor_pack(GVariant *value)
{
    g_autoptr(GVariant) typed = g_variant_ref_sink(g_variant_new_variant(value));
    return g_variant_get_data_as_bytes(typed);
}

GVariant *cursor_unpack(GBytes *cursor, const char *type)
{
    if (!cursor)
        return NULL;
    g_autoptr(GVariant) typed =
        g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE_VARIANT, cursor, FALSE));
    g_autoptr(GVariant) value = g_variant_get_variant(typed);
    return g_variant_is_of_type(value, G_VARIANT_TYPE(type)) ? g_steal_pointer(&value) : NULL;
}
