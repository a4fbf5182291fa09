#include "base/spelling.h"

#include <string.h>

constexpr int LONGEST_WORD = 64;

/* Edits that turn one word into the other, ignoring case; swapping two neighbours is one. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    unsigned char cost[LONGEST_WORD + 1][LONGEST_WORD + 1];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = (unsigned char)(i + j);
                continue;
            }
            int differs = g_ascii_tolower(a[i - 1]) != g_ascii_tolower(b[j - 1]);
            int best = MIN(MIN(cost[i - 1][j], cost[i][j - 1]) + 1, cost[i - 1][j - 1] + differs);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = (unsigned char)best;
        }
    }
    return cost[a_length][b_length];
}

void spelling_consider(Spelling *spelling, const char *candidate)
{
    size_t typed_length = strlen(spelling->typed), length = strlen(candidate);
    if (typed_length > LONGEST_WORD || length > LONGEST_WORD)
        return;

    size_t distance = edit_distance(spelling->typed, typed_length, candidate, length);
    bool near = distance <= MAX(typed_length / 3, 1) ||
                (typed_length >= 3 && strcasestr(candidate, spelling->typed));
    if (near && (!spelling->nearest || distance < spelling->distance)) {
        spelling->nearest = candidate;
        spelling->distance = distance;
    }
}

bool spelling_fail(const Spelling *spelling, const char *what, GError **error)
{
    if (spelling->nearest)
        return fail_usage(error, "unknown %s \"%s\"; did you mean \"%s\"?", what, spelling->typed,
                          spelling->nearest);
    return fail_usage(error, "unknown %s \"%s\"", what, spelling->typed);
}
