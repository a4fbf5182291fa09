/* Puts each task's questions to its forge, one after the other. Its memory is its plan's cursor. */
#include "probes/readers/forge/plan.h"
#include "probes/readers/workflow.h"
#include "probes/sources/forge/address.h"
#include "probes/sources/forge/rate_limit.h"
#include "probes/sources/source.h"

typedef struct {
    Task *task;
    const Forge *forge;
    ForgeAddress address;
    Source api; /* the task's source, with the address and credentials that are really used */
    ForgePlan *plan;
    const Question *question;
} ForgeRead;

/* Takes the error, which may be NULL. */
static void end(ForgeRead *read, GError *error)
{
    if (error)
        task_fail(read->task, "%s", error->message);
    g_clear_error(&error);
    forge_plan_free(read->plan);
    forge_address_clear(&read->address);
    g_free(read);
}

static void finish(ForgeRead *read)
{
    GError *error = nullptr;
    g_autoptr(GBytes) memory = forge_plan_finish(read->plan, read->task->reading, &error);
    if (memory)
        task_finish(read->task, nullptr, memory);
    end(read, error);
}

static void on_reply(const Reply *reply, void *context);

static void ask_next(ForgeRead *read)
{
    bool continues = read->question != nullptr;
    const Question *question = read->question = forge_plan_next(read->plan);
    if (!question) {
        finish(read);
        return;
    }
    g_autofree char *url = g_strconcat(read->address.actions, question->path, nullptr);
    g_autofree char *condition =
        question->etag ? g_strconcat("If-None-Match: ", question->etag, nullptr) : nullptr;
    Request request = {
        .url = url,
        .access = read->address.access,
        .headers = (const char *[]){"Accept: application/vnd.github+json", condition, nullptr},
        .max_size = probe_max_size(read->task->probe),
        .follow_redirects = true,
        .continues = continues,
    };
    transfer_start(read->api.loop, &request, on_reply, read);
}

static void note_limits(const ForgeRead *read, const Reply *reply)
{
    const Source *api = &read->api;
    Time forge_now = api->real_clock && reply->date ? reply->date : api->now;
    source_rest(api, rate_limit_wait(reply, forge_now));
    Time expiry = forge_token_expiry(reply, forge_now);
    if (expiry)
        read->task->reading->token_expires = expiry;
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
    return rate_limit_is_spent(reply) ? ANSWER_PUT_OFF : ANSWER_NONE;
}

static const char *usable_etag(const Reply *reply)
{
    const char *etag = reply_header(reply, "ETag");
    return etag && g_regex_match_simple("^[!-~]{1,200}\\z", etag, G_REGEX_RAW, 0) ? etag : nullptr;
}

static void fail_with(const ForgeRead *read, const Reply *reply)
{
    if (reply->error) {
        task_fail(read->task, "%s", reply->error);
        return;
    }
    g_autofree char *trouble = source_http_trouble(&read->api, reply);
    const char *further = reply->status == 404   ? read->forge->hint_if_absent
                          : reply->status == 403 ? read->forge->hint_if_refused
                                                 : nullptr;
    task_fail(read->task, "%s%s%s", trouble, further ? ". " : "", further ? further : "");
}

static void on_reply(const Reply *reply, void *context)
{
    ForgeRead *read = context;
    note_limits(read, reply);
    Answer answer = {answer_kind(read->question, reply), reply->body, reply->size,
                     usable_etag(reply), source_covered_until(&read->api, reply)};
    GError *error = nullptr;
    if (answer.kind == ANSWER_NONE && !read->question->is_optional) {
        fail_with(read, reply);
        end(read, nullptr);
    } else if (!forge_plan_record(read->plan, &answer, &error)) {
        end(read, error);
    } else {
        ask_next(read);
    }
}

static void start(const Source *source, Task *task)
{
    const WorkflowOptions *options = task->probe->options;
    ForgeRead *read = g_new(ForgeRead, 1);
    *read = (ForgeRead){task, forge_named(options->forge), .api = *source};
    ForgeAddress *address = &read->address;
    GError *error = nullptr;
    if (!forge_address_find(source->url, &source->access, read->forge, address, &error)) {
        end(read, error);
        return;
    }
    read->api.url = address->actions;
    read->api.access = address->access;
    read->plan = forge_plan_new(task->probe, address->host, task->memory, task->now, task->horizon);
    ask_next(read);
}

void forge_start(Source *source)
{
    for (guint i = 0; i < source->tasks->len; i++)
        start(source, source->tasks->pdata[i]);
}
