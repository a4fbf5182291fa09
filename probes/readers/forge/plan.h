/* One read of a workflow, as questions to its forge and their answers. Pure: the source asks them.
 *
 * Most reads are one question, for a short page of the newest runs. Further ones are for longer
 * pages, runs that have left the page, the jobs of a run, and whether the workflow is enabled. */
#pragma once

#include "probes/probe.h"

typedef struct {
    char *path;       /* with its query, below the repository's …/actions/ */
    const char *etag; /* for If-None-Match; or NULL */
    bool may_be_absent;
    bool is_optional; /* the read is good without an answer */
} Question;

typedef enum {
    ANSWER_BODY,
    ANSWER_UNCHANGED, /* only to a question with an `etag` */
    ANSWER_ABSENT,    /* only if it `may_be_absent` */
    ANSWER_NONE,      /* only if it `is_optional` */
    ANSWER_PUT_OFF,   /* the rate limit is spent */
} AnswerKind;

typedef struct {
    AnswerKind kind;
    const char *body; /* any bytes */
    size_t size;
    const char *etag; /* in ASCII; or NULL */
    Time as_of;
} Answer;

typedef struct ForgePlan ForgePlan;

/* `host` is that of the repository's web address, and `cursor` the last from forge_plan_finish(),
 * or NULL. `probe` and `host` must outlive the plan. */
ForgePlan *forge_plan_new(const Probe *probe, const char *host, GBytes *cursor, Time now,
                          Time horizon);
void forge_plan_free(ForgePlan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ForgePlan, forge_plan_free)

/* NULL when there is none left. Valid until its answer is recorded. */
const Question *forge_plan_next(ForgePlan *plan);

/* An error, here or below, ends the read. It names the cause, and the caller adds the source. */
bool forge_plan_record(ForgePlan *plan, const Answer *answer, GError **error);

/* Fills the reading, but for its cursor, which is returned. */
GBytes *forge_plan_finish(ForgePlan *plan, Reading *reading, GError **error);
