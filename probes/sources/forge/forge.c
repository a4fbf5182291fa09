/* Puts each task's questions to its forge, one after the other. Its memory is its plan's cursor. */
#include "probes/readers/forge/plan.h"
#include "probes/readers/workflow.h"
#include "probes/sources/forge/address.h"
#include "probes/sources/forge/allowance.h"
#include "probes/sources/source.h"

typedef struct {
    Task *task;
    const Forge *forge;
    ForgeAddress address;
    Source api; /* the task's source, with the address and credentials that are really used */
    ForgePlan *plan;
    const Question *question;
} Inquiry;

/* Takes the error, which may be NULL. */
static void end(Inquiry *inquiry, GError *error)
{
    if (error)
        task_fail(inquiry->task, "%s", error->message);
    g_clear_error(&error);
    forge_plan_free(inquiry->plan);
    forge_address_clear(&inquiry->address);
    g_free(inquiry);
}

static void finish(Inquiry *inquiry)
{
    GError *error = NULL;
    g_autoptr(GBytes) memory = forge_plan_finish(inquiry->plan, inquiry->task->reading, &error);
    if (memory)
        task_finish(inquiry->task, NULL, memory);
    end(inquiry, error);
}

static void on_reply(const Reply *reply, void *context);

static void ask_next(Inquiry *inquiry)
{
    bool continues = inquiry->question != NULL;
    const Question *question = inquiry->question = forge_plan_next(inquiry->plan);
    if (!question) {
        finish(inquiry);
        return;
    }
    g_autofree char *url = g_strconcat(inquiry->address.actions, question->path, NULL);
    g_autofree char *condition =
        question->etag ? g_strconcat("If-None-Match: ", question->etag, NULL) : NULL;
    Request request = {
        .url = url,
        .access = inquiry->address.access,
        .headers = (const char *[]){"Accept: application/vnd.github+json", condition, NULL},
        .max_size = probe_max_size(inquiry->task->probe),
        .follow_redirects = true,
        .continues = continues,
    };
    transfer_start(inquiry->api.loop, &request, on_reply, inquiry);
}

static void note_allowance(const Inquiry *inquiry, const Reply *reply)
{
    const Source *api = &inquiry->api;
    Time forge_now = api->real_clock && reply->date ? reply->date : api->now;
    source_rest(api, allowance_wait(reply, forge_now));
    Time expiry = allowance_token_expiry(reply, forge_now);
    if (expiry)
        inquiry->task->reading->token_expires = expiry;
}

static AnswerKind answer_kind(const Question *question, const Reply *reply)
{
    if (reply->error)
        return ANSWER_NONE;
    if (reply->status == 200)
        return ANSWER_BODY;
    if (reply->status == 304 && question->etag)
        return ANSWER_UNCHANGED;
    if (reply->status == 404 && question->may_be_absent)
        return ANSWER_ABSENT;
    return allowance_is_spent(reply) ? ANSWER_PUT_OFF : ANSWER_NONE;
}

static const char *usable_etag(const Reply *reply)
{
    const char *etag = reply_header(reply, "ETag");
    return etag && g_regex_match_simple("^[!-~]{1,200}\\z", etag, G_REGEX_RAW, 0) ? etag : NULL;
}

static void fail_with(const Inquiry *inquiry, const Reply *reply)
{
    if (reply->error) {
        task_fail(inquiry->task, "%s", reply->error);
        return;
    }
    g_autofree char *trouble = source_http_trouble(&inquiry->api, reply);
    const char *further = reply->status == 404   ? inquiry->forge->hint_if_absent
                          : reply->status == 403 ? inquiry->forge->hint_if_refused
                                                 : NULL;
    task_fail(inquiry->task, "%s%s%s", trouble, further ? ". " : "", further ? further : "");
}

static void on_reply(const Reply *reply, void *context)
{
    Inquiry *inquiry = context;
    note_allowance(inquiry, reply);
    Answer answer = {answer_kind(inquiry->question, reply), reply->body, reply->size,
                     usable_etag(reply), source_covered_until(&inquiry->api, reply)};
    GError *error = NULL;
    if (answer.kind == ANSWER_NONE && !inquiry->question->is_optional) {
        fail_with(inquiry, reply);
        end(inquiry, NULL);
    } else if (!forge_plan_record(inquiry->plan, &answer, &error)) {
        end(inquiry, error);
    } else {
        ask_next(inquiry);
    }
}

static void start(const Source *source, Task *task)
{
    const WorkflowOptions *options = task->probe->options;
    Inquiry *inquiry = g_new(Inquiry, 1);
    *inquiry = (Inquiry){task, forge_named(options->forge), .api = *source};
    ForgeAddress *address = &inquiry->address;
    GError *error = NULL;
    if (!forge_address_find(source->url, &source->access, inquiry->forge, address, &error)) {
        end(inquiry, error);
        return;
    }
    inquiry->api.url = address->actions;
    inquiry->api.access = address->access;
    inquiry->plan =
        forge_plan_new(task->probe, address->host, task->memory, task->now, task->horizon);
    ask_next(inquiry);
}

void forge_start(Source *source)
{
    for (guint i = 0; i < source->tasks->len; i++)
        start(source, source->tasks->pdata[i]);
}
