#include "probes/sources/forge/rate_limit.h"

#include <string.h>

#include "base/zone.h"
#include "probes/readers/timestamp.h"
#include "probes/sighting.h"

constexpr Seconds WINDOW = HOUR;  /* of GitHub's limits */
constexpr int MOST_SHARERS = 200; /* of one limit, that a wait need allow for */
/* The rest is for reads that take several requests, and for other programs. */
constexpr int PERCENT_TO_USE = 80;

/* -1 if it is absent. */
static int64_t header_number(const Reply *reply, const char *name)
{
    const char *text = reply_header(reply, name);
    gint64 number;
    return text && g_ascii_string_to_signed(text, 10, 0, G_MAXUINT32, &number, nullptr) ? number
                                                                                        : -1;
}

bool rate_limit_is_spent(const Reply *reply)
{
    return reply->status == 429 ||
           (reply->status == 403 &&
            (reply->retry_after || header_number(reply, "X-RateLimit-Remaining") == 0 ||
             (reply->body && strcasestr(reply->body, "rate limit"))));
}

/* The forge counts the requests of everyone who shares the limit. So each job waits until an even
 * use would have reached that count, and the jobs take turns without knowing of each other. */
static Seconds wait_for_turn(int64_t limit, int64_t remaining, Seconds left)
{
    if (!remaining || limit < remaining)
        return remaining ? 0 : left;
    int64_t usable = MAX(limit * PERCENT_TO_USE / 100, 1), used = limit - remaining;
    Seconds turn = used * WINDOW / usable - (WINDOW - left);
    /* Much may be left although another program has used more than an even share. */
    turn = MIN(turn, MIN(left, left * MOST_SHARERS / remaining));
    /* Time that was saved is not spent in a burst. */
    return MAX(turn, WINDOW / usable);
}

Seconds rate_limit_wait(const Reply *reply, Time now)
{
    int64_t limit = header_number(reply, "X-RateLimit-Limit");
    int64_t remaining = header_number(reply, "X-RateLimit-Remaining");
    Time reset = header_number(reply, "X-RateLimit-Reset");
    Seconds wait = reply->retry_after;
    if (remaining >= 0 && reset >= 0)
        wait = MAX(wait, wait_for_turn(limit, remaining, CLAMP(reset - now, 0, WINDOW)));
    return rate_limit_is_spent(reply) && !reply->retry_after ? MAX(wait, MINUTE) : wait;
}

Time forge_token_expiry(const Reply *reply, Time now)
{
    const char *text = reply_header(reply, "GitHub-Authentication-Token-Expiration");
    Time expiry;
    bool is_stated = text && timestamp_parse(text, zone_utc(), now, &expiry, nullptr, nullptr);
    /* GitHub has at times given the present as the expiry of a good token. */
    return is_stated && expiry > now + CLOCK_TOLERANCE ? expiry : TIME_NONE;
}
