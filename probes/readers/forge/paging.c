#include "probes/readers/forge/paging.h"

#include "probes/readers/workflow.h"

constexpr int SHORT_PAGE = 10;
constexpr int FEW_FOLLOWED = 3; /* for more, a long page is cheaper than a question each */
/* A listing that lags by just the unread time looks unchanged, so a longer time takes two. */
constexpr Seconds LONG_ABSENCE = 30 * MINUTE;

Paging paging_new(const Probe *probe, const char *host, News *news, Time horizon)
{
    return (Paging){probe, host, news, horizon,
                    .newest = news->forge->may_lag ? news->memory->newest : 0};
}

void paging_clear(Paging *paging)
{
    g_clear_pointer(&paging->short_page, g_array_unref);
}

/* GitHub's own filters are not used, since filtered listings are the ones that lag most. */
char *paging_path(const Paging *paging)
{
    const Forge *forge = paging->news->forge;
    const WorkflowOptions *options = paging->probe->options;
    g_autofree char *workflow = workflow_api_path(options);
    g_autofree char *event =
        g_uri_escape_string(workflow_events(options)[paging->event], nullptr, FALSE);
    g_autofree char *list = forge->lists_by_event ? g_strdup_printf("runs?event=%s&", event)
                                                  : g_strdup_printf("%s/runs?", workflow);
    return g_strdup_printf("%s%s=%d&page=%d", list, forge->page_size,
                           paging->is_long ? LONG_PAGE : SHORT_PAGE, paging->listing.pages + 1);
}

static bool add_runs(Paging *paging, const json_t *json, GError **error)
{
    News *news = paging->news;
    int64_t total;
    g_autoptr(GArray) runs = listing_read_page(json, paging->probe, paging->host, &total, error);
    if (!runs || !listing_add_page(&paging->listing, runs, total, news->forge, news->memory, error))
        return false;
    if (!paging->is_long && !paging->short_page)
        paging->short_page = g_array_new(FALSE, FALSE, sizeof(int64_t));
    for (guint i = 0; i < runs->len; i++) {
        ForgeRun *run = &g_array_index(runs, ForgeRun, i);
        if (!paging->is_long)
            g_array_append_val(paging->short_page, run->id);
        news_add(news, run);
    }
    return true;
}

static bool needs_long_pages(const Paging *paging, bool short_reaches)
{
    const News *news = paging->news;
    g_autoptr(GArray) unseen = news_unseen(news, !paging->short_page);
    return !short_reaches || unseen->len > FEW_FOLLOWED ||
           (news->forge->may_lag && news->now - news->memory->covered > LONG_ABSENCE);
}

/* Long pages that stop at their limit still prove what they hold. */
static void end_listing(Paging *paging, bool reaches)
{
    const Listing *listing = &paging->listing;
    paging->newest = MAX(paging->newest, listing->newest);
    if (!paging->is_long)
        paging->short_newest = listing->is_outdated ? -1 : listing->newest;
    if ((reaches || paging->is_long) && !listing->is_outdated &&
        listing->newest >= paging->best.newest)
        paging->best = *listing;
    paging->listing = (Listing){};
}

static void end_event(Paging *paging)
{
    const News *news = paging->news;
    paging->covers_from =
        MAX(paging->covers_from, listing_covers_from(&paging->best, news->memory));
    paging->is_done =
        !news->forge->lists_by_event || !workflow_events(paging->probe->options)[++paging->event];
    if (!paging->is_done)
        paging->best = (Listing){};
}

bool paging_add(Paging *paging, const json_t *json, GError **error)
{
    const News *news = paging->news;
    if (!json)
        paging->listing = (Listing){.pages = 1, .newest = news->memory->newest};
    else if (!add_runs(paging, json, error))
        return false;

    bool reaches = !json || listing_reaches(&paging->listing, news->memory, paging->horizon);
    if (paging->is_long && !reaches && paging->listing.pages < news->forge->most_pages)
        return true;
    end_listing(paging, reaches);
    paging->is_long = !paging->is_long && needs_long_pages(paging, reaches);
    if (!paging->is_long)
        end_event(paging);
    return true;
}

bool paging_is_fresh(const Paging *paging)
{
    return !paging->news->forge->may_lag ||
           (paging->best.pages && paging->best.newest >= paging->newest);
}

bool paging_short_page_has(const Paging *paging, int64_t id)
{
    for (guint i = 0; i < paging->short_page->len; i++)
        if (g_array_index(paging->short_page, int64_t, i) == id)
            return true;
    return false;
}
