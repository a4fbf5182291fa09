#include "monitor/alerts/post.h"

#include "monitor/alerts/anchor.h"
#include "monitor/alerts/holding.h"
#include "monitor/store/incidents.h"
#include "monitor/store/outbox.h"

static bool lists(const char *const *names, const char *name)
{
    return names && g_strv_contains(names, name);
}

bool post_routes_to(const Job *job, Kind kind, const Notifier *notifier)
{
    if (notifier->kinds && !lists(notifier->kinds, kind_names[kind]))
        return false;
    return !job || (job->notify ? lists(job->notify, notifier->name)
                                : !lists(job->escalate_to, notifier->name));
}

bool post_was_told(const Incident *incident, const char *notifier)
{
    g_auto(GStrv) audience = g_strsplit(incident->audience ? incident->audience : "", "\n", -1);
    return lists((const char *const *)audience, notifier);
}

static bool is_addressed(const Incident *incident, const Posting *posting, const Notifier *notifier)
{
    bool was_told = post_was_told(incident, notifier->name);
    if (posting->escalates)
        return lists(posting->job->escalate_to, notifier->name) &&
               (!notifier->kinds || lists(notifier->kinds, kind_names[incident->kind]));
    if (posting->event == EVENT_RESOLVED)
        return was_told;
    return was_told || post_routes_to(posting->job, incident->kind, notifier);
}

void post_note_told(Incident *incident, const char *notifier)
{
    if (post_was_told(incident, notifier))
        return;
    g_autofree char *others = incident->audience;
    incident->audience = g_strjoin("\n", notifier, others, nullptr);
    incident->changed = true;
}

char *post_page_link(const Config *config, const char *job, Time slot)
{
    g_autofree char *anchor = job && config->page_url ? page_anchor(job, slot) : nullptr;
    return anchor ? g_strconcat(config->page_url, "#", anchor, nullptr) : nullptr;
}

static void post_to(const AlertContext *alerting, Incident *incident, const Posting *posting,
                    Time due, const char *notifier)
{
    g_autofree char *page_link =
        post_page_link(alerting->config, posting->job ? posting->job_name : nullptr,
                       posting->page_slot ? posting->page_slot : posting->slot);
    store_post(alerting->store, &(OutboxEntry){
                                    .notifier = (char *)notifier,
                                    .time = alerting->now,
                                    .incident = incident->uid,
                                    .job = (char *)posting->job_name,
                                    .kind = incident->kind,
                                    .event = posting->event,
                                    .slot = posting->slot,
                                    .opened = incident->opened,
                                    .summary = posting->wording->summary,
                                    .details = posting->wording->details,
                                    .cause = posting->wording->cause,
                                    .due = due,
                                    .link = posting->wording->link,
                                    .page_link = page_link,
                                });
    post_note_told(incident, notifier);
}

bool post_to_newcomers(const AlertContext *alerting, Incident *incident, const Job *job,
                       const char *except)
{
    const Wording wording = {incident->summary, incident->details, .link = incident->link};
    const Posting posting = {EVENT_OPENED, job ? job->name : nullptr, job, .slot = incident->slot,
                             .wording = &wording};
    bool any = false;
    for (size_t i = 0; i < alerting->config->notifier_count; i++) {
        const Notifier *notifier = &alerting->config->notifiers[i];
        if (!post_routes_to(job, incident->kind, notifier) || !g_strcmp0(notifier->name, except) ||
            post_was_told(incident, notifier->name))
            continue;
        store_begin(alerting->store);
        post_to(alerting, incident, &posting, TIME_NONE, notifier->name);
        any = true;
    }
    return any;
}

/* Routing may silence a kind of a job's incident on purpose. It never silences noshow's own
 * trouble, nor the end of an incident whose audience has since left the config. */
static bool must_be_heard(const Incident *incident, const Posting *posting)
{
    return posting->event == EVENT_RESOLVED ? incident->audience != nullptr
                                            : incident->kind == KIND_WATCHER;
}

void post_event(const AlertContext *alerting, Incident *incident, const Posting *posting)
{
    if (!incident->uid)
        incident->uid = g_uuid_string_random();

    const Config *config = alerting->config;
    Time due = holding_due_time(alerting, incident->kind, posting);
    bool anyone = false;
    for (size_t i = 0; i < config->notifier_count; i++)
        anyone |= g_strcmp0(config->notifiers[i].name, posting->except) != 0 &&
                  is_addressed(incident, posting, &config->notifiers[i]);
    for (size_t i = 0; i < config->notifier_count; i++) {
        const Notifier *notifier = &config->notifiers[i];
        if (g_strcmp0(notifier->name, posting->except) != 0 &&
            (anyone ? is_addressed(incident, posting, notifier) : must_be_heard(incident, posting)))
            post_to(alerting, incident, posting, due, notifier->name);
    }

    if (posting->event == EVENT_OPENED && !posting->escalates) {
        g_free(incident->link);
        incident->link = g_strdup(posting->wording->link);
        g_free(incident->summary);
        g_free(incident->details);
        incident->summary = g_strdup(posting->wording->summary);
        incident->details = g_strdup(posting->wording->details);
    }
}

void post_closing(const AlertContext *alerting, const char *job_name, int64_t job_id,
                  const char *why)
{
    g_autoptr(GPtrArray) incidents = g_ptr_array_new_with_free_func((GDestroyNotify)incident_free);
    store_load_incidents(alerting->store, job_id, incidents);
    g_auto(Wording) wording = {g_strdup_printf("%s: its incidents are closed: %s", job_name, why),
                               g_strdup(""), g_strdup(why)};

    for (guint i = 0; i < incidents->len; i++) {
        Incident *incident = incidents->pdata[i];
        incident->resolved = alerting->now;
        post_event(
            alerting, incident,
            &(Posting){EVENT_RESOLVED, job_name, .slot = incident->slot, .wording = &wording});
        store_save_incident(alerting->store, job_id, incident);
    }
}
