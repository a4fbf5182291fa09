#include "monitor/init/guess.h"

#include <string.h>

GArray *traces_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(Trace));
}

GArray *traces_times(const GArray *traces)
{
    GArray *times = times_new();
    for (guint i = 0; i < traces->len; i++)
        times_add(times, g_array_index(traces, Trace, i).time);
    return times;
}

static void guess_free(void *data)
{
    Guess *guess = data;
    g_free(guess->key);
    g_strfreev(guess->values);
    g_free(guess->reason);
    g_free(guess);
}

GPtrArray *guesses_new(void)
{
    return g_ptr_array_new_with_free_func(guess_free);
}

void strv_append(GStrv *list, const char *text)
{
    guint count = *list ? g_strv_length(*list) : 0;
    *list = g_renew(char *, *list, count + 2);
    (*list)[count] = g_strdup(text);
    (*list)[count + 1] = NULL;
}

static Guess *guess_new(const char *key, const char *value)
{
    Guess *guess = g_new0(Guess, 1);
    guess->key = g_strdup(key);
    if (value)
        strv_append(&guess->values, value);
    return guess;
}

Guess *guesses_add(GPtrArray *guesses, const char *key, const char *value, const char *reason, ...)
{
    Guess *guess = guess_new(key, value);
    va_list arguments;
    va_start(arguments, reason);
    guess->reason = g_strdup_vprintf(reason, arguments);
    va_end(arguments);
    g_ptr_array_add(guesses, guess);
    return guess;
}

Guess *guesses_set(GPtrArray *guesses, const char *key, const char *value)
{
    guint index = 0;
    while (index < guesses->len && strcmp(((Guess *)guesses->pdata[index])->key, key) != 0)
        index++;
    if (index < guesses->len)
        g_ptr_array_remove_index(guesses, index);
    Guess *guess = guess_new(key, value);
    g_ptr_array_insert(guesses, (int)index, guess);
    return guess;
}

void guesses_adopt(GPtrArray *guesses, const GPtrArray *others)
{
    for (guint i = 0; others && i < others->len; i++) {
        const Guess *other = others->pdata[i];
        if (guesses_find(guesses, other->key))
            continue;
        Guess copy = {g_strdup(other->key), g_strdupv(other->values), other->is_bare,
                      g_strdup(other->reason)};
        g_ptr_array_add(guesses, g_memdup2(&copy, sizeof copy));
    }
}

Guess *guesses_find(const GPtrArray *guesses, const char *key)
{
    for (guint i = 0; i < guesses->len; i++) {
        Guess *guess = guesses->pdata[i];
        if (guess->values && strcmp(guess->key, key) == 0)
            return guess;
    }
    return NULL;
}
