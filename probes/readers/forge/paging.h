/* Which pages of runs one read asks for: a short one, and long ones only if that is not enough. */
#pragma once

#include "probes/readers/forge/listing.h"
#include "probes/readers/forge/news.h"

constexpr int LONG_PAGE = 100;

typedef struct {
    const Probe *probe;
    const char *host;
    News *news; /* takes the runs */
    Time horizon;

    guint event; /* that is being listed, on a forge that `lists_by_event` */
    bool is_long, is_done;
    Listing listing; /* that is being read */

    GArray *short_page;   /* its ids; NULL if it was unchanged */
    int64_t short_newest; /* the highest of them; -1 if that page was outdated */
    int64_t newest;       /* the highest id that any listing has shown, now or before */
    Listing best;         /* the freshest that was read far enough; with no pages if none was */
    Time covers_from;     /* as in a reading */
} Paging;

Paging paging_new(const Probe *probe, const char *host, News *news, Time horizon);
void paging_clear(Paging *paging);

/* Of the next page, below the repository's …/actions/. Free the result. */
char *paging_path(const Paging *paging);

/* `json` is NULL for a short page that has not changed. */
bool paging_add(Paging *paging, const json_t *json, GError **error);

/* Once it is done: whether nothing suggests that the listings were out of date. */
bool paging_is_fresh(const Paging *paging);

bool paging_short_page_has(const Paging *paging, int64_t id);
