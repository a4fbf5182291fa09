/* Reads of a workflow, one after another. Input: a choice of forge, and the answers, separated by
 * form feeds. Each begins with a choice of its kind and of the time until the next read. */
#include "../unit/probes/forge.h"
#include "fuzz.h"

constexpr int MOST_READS = 8;
constexpr int MOST_QUESTIONS = 200; /* in one read */

typedef struct {
    const uint8_t *data;
    size_t size;
    char *body; /* of just its size, so that a look past the end is caught */
    Seconds pause;
} Script;

static Answer next_answer(const Question *question, void *context)
{
    static const Seconds pauses[] = {MINUTE, 40 * MINUTE, DAY, -HOUR};
    Script *script = context;
    AnswerKind kind = (AnswerKind)take_choice(&script->data, &script->size, ANSWER_PUT_OFF + 1);
    script->pause = pauses[take_choice(&script->data, &script->size, G_N_ELEMENTS(pauses))];
    if ((kind == ANSWER_UNCHANGED && !question->etag) ||
        (kind == ANSWER_ABSENT && !question->may_be_absent) ||
        (kind == ANSWER_NONE && !question->is_optional))
        kind = ANSWER_BODY;

    const uint8_t *end = memchr(script->data, '\f', script->size);
    size_t length = end ? (size_t)(end - script->data) : script->size;
    g_free(script->body);
    script->body = g_memdup2(script->data, length);
    script->data += length + (end != nullptr);
    script->size -= length + (end != nullptr);
    return (Answer){kind, script->body, length, "\"tag\""};
}

static void check_reading(const Follower *follower)
{
    const Reading *reading = &follower->reading;
    g_assert_cmpint(reading->covers_until, !=, TIME_NONE);
    g_assert_cmpint(reading->covers_until, <=, follower->now);
    for (guint i = 0; i < reading->sightings->len; i++) {
        const Sighting *sighting = follower_sighting(follower, i);
        g_assert_true(!i || sighting[-1].time <= sighting->time);
        g_assert_true(sighting->run_id && sighting->start > 0 && sighting->start <= sighting->time);
        g_assert_true(sighting->outcome || sighting->flags & SIGHTING_UNKNOWN_STATUS);
        g_assert_cmpint(sighting->retries, >=, RETRIES_UNSTATED);
        g_assert_cmpint(sighting->usage.duration, >=, 0);
        check_excerpt(sighting->text, EXCERPT_LENGTH);
        if (sighting->link)
            g_assert_true(g_regex_match_simple("^https?://forge\\.example([/?#][!-~]*)?\\z",
                                               sighting->link, G_REGEX_CASELESS, 0));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_auto(Follower) follower = follower_new(take_choice(&data, &size, 2) ? "gitea" : "github");
    Script script = {data, size};
    for (int read = 0; read < MOST_READS && script.size; read++) {
        bool is_good = follower_read(&follower, next_answer, &script);
        check_error(is_good, &follower.reading.error);
        g_assert_cmpint(follower.questions, <=, MOST_QUESTIONS);
        if (is_good)
            check_reading(&follower);
        follower.now += script.pause;
    }
    g_free(script.body);
    return 0;
}
