#include "monitor/history/job_list.h"

#include <string.h>

#include "base/spelling.h"
#include "monitor/store/jobs.h"

static void add_members(JobList *list, Store *store, const Job *fleet)
{
    g_autoptr(GPtrArray) names = store_members(store, store_find_job(store, fleet->name).id);
    for (guint i = 0; i < names->len; i++) {
        if (config_job(list->config, names->pdata[i], nullptr))
            continue;
        Job *member = g_new(Job, 1);
        *member = job_member(fleet, g_steal_pointer(&names->pdata[i]));
        g_ptr_array_add(list->members, member);
        g_ptr_array_add(list->jobs, member);
    }
}

static void member_free(Job *member)
{
    g_free((char *)member->name);
    g_free(member);
}

void job_list_load(JobList *list, Store *store, const Config *config)
{
    *list = (JobList){config, g_ptr_array_new(),
                      g_ptr_array_new_with_free_func((GDestroyNotify)member_free)};
    for (const Job *job = config->jobs; job < config->jobs + config->job_count; job++) {
        guint count = list->jobs->len;
        if (job->is_fleet)
            add_members(list, store, job);
        if (list->jobs->len == count)
            g_ptr_array_add(list->jobs, (Job *)job);
    }
}

void job_list_clear(JobList *list)
{
    g_clear_pointer(&list->jobs, g_ptr_array_unref);
    g_clear_pointer(&list->members, g_ptr_array_unref);
}

/* An entry that has taken a member's place answers to the fleet's name too. */
static bool is_named_by(const Job *job, const char *name, bool is_fleet)
{
    size_t length = strlen(name);
    return strncmp(job->name, name, length) == 0 &&
           (!job->name[length] || (is_fleet && job->name[length] == '/'));
}

bool job_list_select(const JobList *list, const char *name, GPtrArray *jobs, GError **error)
{
    const Job *entry = config_job(list->config, name, nullptr);
    bool found = false, is_first_name = !jobs->len;
    for (guint i = 0; i < list->jobs->len; i++) {
        Job *job = list->jobs->pdata[i];
        if (!is_named_by(job, name, entry && entry->is_fleet))
            continue;
        found = true;
        if (is_first_name || !g_ptr_array_find(jobs, job, nullptr))
            g_ptr_array_add(jobs, job);
    }

    Spelling spelling = {.typed = name};
    for (guint i = 0; !found && i < list->jobs->len; i++) {
        const Job *job = list->jobs->pdata[i];
        spelling_consider(&spelling, job->name);
        if (job->fleet)
            spelling_consider(&spelling, job->fleet->name);
    }
    return found || spelling_fail(&spelling, "job", error);
}

const Job *job_list_first_member(const JobList *list, const Job *fleet)
{
    for (guint i = 0; i < list->members->len; i++)
        if (((Job *)list->members->pdata[i])->fleet == fleet)
            return list->members->pdata[i];
    return nullptr;
}

void jobs_rename(Store *store, const Config *config)
{
    for (const Job *job = config->jobs; job < config->jobs + config->job_count; job++) {
        if (!job->was || !store_find_job(store, job->was).id || store_find_job(store, job->name).id)
            continue;
        store_begin(store);
        store_rename_job(store, job->was, job->name);
    }
}
