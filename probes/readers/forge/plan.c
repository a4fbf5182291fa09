#include "probes/readers/forge/plan.h"

#include <inttypes.h>

#include "base/error.h"
#include "probes/readers/forge/paging.h"
#include "probes/readers/workflow.h"

constexpr int MOST_FOLLOWED = 10; /* in one read; the others get their turn as these end */
/* A run that listings lack for so long may have been deleted. */
constexpr Seconds DELETED_AFTER = 30 * MINUTE;
constexpr Seconds FAILING_AFTER = HOUR; /* of reads that prove nothing */
constexpr Seconds STATE_LASTS = HOUR;

typedef enum {
    STEP_LIST,
    STEP_NEWEST_RUN, /* which the listings lack */
    STEP_FOLLOW,
    STEP_JOBS,
    STEP_STATE,
    STEP_DONE,
} Step;

struct ForgePlan {
    const Probe *probe;
    const Forge *forge;
    const char *host;
    Time now, horizon;
    ForgeMemory memory;
    News news;
    Paging paging;

    Step step;
    GArray *ids; /* of the runs that the step has yet to ask about */
    Question question;

    Time as_of;
    char *etag;        /* of the short page */
    const char *doubt; /* why the read proves nothing; or NULL */
};

ForgePlan *forge_plan_new(const Probe *probe, const char *host, GBytes *cursor, Time now,
                          Time horizon)
{
    const WorkflowOptions *options = probe->options;
    ForgePlan *plan = g_new(ForgePlan, 1);
    *plan = (ForgePlan){probe,
                        forge_named(options->forge),
                        host,
                        now,
                        horizon,
                        forge_memory_unpack(cursor),
                        .ids = g_array_new(FALSE, FALSE, sizeof(int64_t)),
                        .as_of = now};
    plan->news = news_new(plan->forge, &plan->memory, now);
    plan->paging = paging_new(probe, host, &plan->news, horizon);
    return plan;
}

void forge_plan_free(ForgePlan *plan)
{
    if (!plan)
        return;
    paging_clear(&plan->paging);
    news_clear(&plan->news);
    forge_memory_clear(&plan->memory);
    g_array_unref(plan->ids);
    g_free(plan->question.path);
    g_free(plan->etag);
    g_free(plan);
}

static int64_t present_id(const ForgePlan *plan)
{
    return g_array_index(plan->ids, int64_t, 0);
}

static Seconds time_behind(const ForgePlan *plan)
{
    return plan->memory.behind_since ? plan->now - plan->memory.behind_since : 0;
}

/* From one step to the next */

static void begin_following(ForgePlan *plan)
{
    g_array_unref(plan->ids);
    plan->ids = news_unseen(&plan->news, !plan->paging.short_page);
    g_array_set_size(plan->ids, MIN(plan->ids->len, MOST_FOLLOWED));
    plan->step = STEP_FOLLOW;
    plan->doubt = nullptr;
}

static void end_listing(ForgePlan *plan)
{
    if (paging_is_fresh(&plan->paging)) {
        begin_following(plan);
        return;
    }
    plan->doubt = "the forge gives a list of runs that is out of date; that usually passes";
    bool may_be_deleted = plan->paging.best.pages && time_behind(plan) >= DELETED_AFTER;
    plan->step = may_be_deleted ? STEP_NEWEST_RUN : STEP_DONE;
}

static void begin_jobs(ForgePlan *plan)
{
    news_select(&plan->news);
    const GPtrArray *changed = plan->news.changed;
    for (guint i = 0; i < changed->len && plan->ids->len < plan->forge->most_details; i++) {
        const ForgeRun *run = changed->pdata[i];
        if ((run->outcome == OUTCOME_FAILED || plan->forge->dates_by_jobs) &&
            (!run->updated || run->updated >= plan->horizon))
            g_array_append_val(plan->ids, run->id);
    }
    plan->step = STEP_JOBS;
}

static bool needs_state(const ForgePlan *plan)
{
    const ForgeMemory *memory = &plan->memory;
    return plan->now >= memory->state_read + STATE_LASTS || plan->now < memory->state_read ||
           (memory->state && plan->news.changed->len);
}

/* Questions */

static Question question_of(const ForgePlan *plan)
{
    const char *etag = *plan->memory.etag && !plan->paging.is_long ? plan->memory.etag : nullptr;
    switch (plan->step) {
    case STEP_LIST:
        return (Question){paging_path(&plan->paging), etag};
    case STEP_NEWEST_RUN:
    case STEP_FOLLOW:
        return (Question){g_strdup_printf("runs/%" PRId64, plan->step == STEP_FOLLOW
                                                               ? present_id(plan)
                                                               : plan->paging.newest),
                          .may_be_absent = true};
    case STEP_JOBS:
        return (Question){
            g_strdup_printf("runs/%" PRId64 "/jobs?per_page=%d", present_id(plan), LONG_PAGE),
            .is_optional = true};
    case STEP_STATE: /* A listing of its own has shown that the workflow is there. */
        return (Question){workflow_api_path(plan->probe->options),
                          .may_be_absent = plan->forge->lists_by_event, .is_optional = true};
    default:
        return (Question){};
    }
}

const Question *forge_plan_next(ForgePlan *plan)
{
    if (plan->step == STEP_FOLLOW && !plan->ids->len)
        begin_jobs(plan);
    if (plan->step == STEP_JOBS && !plan->ids->len)
        plan->step = needs_state(plan) ? STEP_STATE : STEP_DONE;
    g_free(plan->question.path);
    plan->question = question_of(plan);
    return plan->question.path ? &plan->question : nullptr;
}

/* Answers. Their `json` is NULL unless they have a body. */

static bool record_page(ForgePlan *plan, const Answer *answer, const json_t *json, GError **error)
{
    if (!plan->paging.is_long && !plan->forge->lists_by_event)
        plan->etag = g_strdup(json ? answer->etag : plan->memory.etag);
    plan->as_of = MIN(plan->as_of, answer->as_of);
    if (!paging_add(&plan->paging, json, error))
        return false;
    if (plan->paging.is_done)
        end_listing(plan);
    return true;
}

static void record_newest_run(ForgePlan *plan, const Answer *answer)
{
    plan->step = STEP_DONE;
    if (answer->kind != ANSWER_ABSENT)
        return;
    plan->paging.newest = plan->paging.best.newest;
    begin_following(plan);
}

static bool record_followed(ForgePlan *plan, const json_t *json, GError **error)
{
    g_auto(ForgeRun) run = {};
    if (!json)
        news_add_deleted(&plan->news, present_id(plan));
    else if (!forge_run_read(json, plan->probe, plan->host, &run, error))
        return false;
    else
        news_add(&plan->news, &run);
    g_array_remove_index(plan->ids, 0);
    return true;
}

static void record_jobs(ForgePlan *plan, const json_t *json)
{
    int64_t id = present_id(plan);
    forge_run_add_jobs(g_hash_table_lookup(plan->news.seen, &id), plan->forge, json);
    /* After one failure, the others would only cost time. */
    g_array_remove_range(plan->ids, 0, json ? 1 : plan->ids->len);
}

static bool record_state(ForgePlan *plan, const Answer *answer, const json_t *json, GError **error)
{
    bool is_absent = answer->kind == ANSWER_ABSENT;
    if (is_absent && !plan->memory.covered && !plan->news.changed->len)
        return fail(error, "the repository has no workflow %s; check file",
                    workflow_file(plan->probe->options));
    const char *state = is_absent ? "deleted" : json_string_value(json_object_get(json, "state"));
    if (state)
        plan->memory.state = workflow_state_named(state);
    plan->memory.state_read = plan->now;
    plan->step = STEP_DONE;
    return true;
}

bool forge_plan_record(ForgePlan *plan, const Answer *answer, GError **error)
{
    if (answer->kind == ANSWER_PUT_OFF) {
        if (!plan->question.is_optional)
            plan->doubt =
                plan->probe->access.token || plan->probe->access.password
                    ? "the token's rate limit is spent; give noshow a token of another account"
                    : "the forge's rate limit is spent; set token to raise it";
        plan->step = STEP_DONE;
        return true;
    }
    bool has_body = answer->kind == ANSWER_BODY;
    g_autoptr(json_t) json =
        has_body ? json_loadb(answer->body, answer->size, JSON_ALLOW_NUL, nullptr) : nullptr;
    if (has_body && !json && !plan->question.is_optional)
        return fail(error, "the reply is not JSON, so this is not %s's API; check url and forge",
                    plan->forge->name);

    switch (plan->step) {
    case STEP_LIST:
        return record_page(plan, answer, json, error);
    case STEP_NEWEST_RUN:
        record_newest_run(plan, answer);
        return true;
    case STEP_FOLLOW:
        return record_followed(plan, json, error);
    case STEP_JOBS:
        record_jobs(plan, json);
        return true;
    default:
        return record_state(plan, answer, json, error);
    }
}

/* The result */

static void remember_listing(ForgePlan *plan)
{
    ForgeMemory *memory = &plan->memory;
    const Paging *paging = &plan->paging;
    for (guint i = 0; paging->short_page && i < memory->runs->len; i++) {
        KnownRun *run = &g_array_index(memory->runs, KnownRun, i);
        run->is_on_short_page = paging_short_page_has(paging, run->id);
    }
    /* "Unchanged" must mean "as fresh as what is known". */
    bool keeps_etag = plan->etag && paging->short_newest == paging->newest;
    g_free(memory->etag);
    memory->etag = g_strdup(keeps_etag ? plan->etag : "");
    memory->newest = paging->newest;
    memory->covered = plan->as_of;
    memory->behind_since = TIME_NONE;
    forge_memory_prune(memory, plan->now);
}

GBytes *forge_plan_finish(ForgePlan *plan, Reading *reading, GError **error)
{
    ForgeMemory *memory = &plan->memory;
    if (plan->doubt && (!memory->covered || time_behind(plan) >= FAILING_AFTER)) {
        fail(error, "%s", plan->doubt);
        return nullptr;
    }
    if (plan->doubt) {
        memory->behind_since = plan->now - MAX(time_behind(plan), 0);
    } else {
        if (!memory->covered && plan->news.others && !g_hash_table_size(plan->news.seen))
            reading->warning = g_strdup("there are runs, but none that `file` and `events` name");
        news_report(&plan->news, reading);
        reading->covers_from = plan->paging.covers_from;
        remember_listing(plan);
    }
    reading->covers_until = MIN(memory->covered, plan->now);
    reading->cause = workflow_cause(plan->probe->options, memory->state);
    return forge_memory_pack(memory);
}
