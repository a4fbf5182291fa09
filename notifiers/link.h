/* The links of an item or an alert, in a form that needs no escaping. */
#pragma once

#include <stddef.h>

constexpr int LINK_LIMIT = 512; /* bytes; Pushover takes no more */

typedef struct {
    const char *label;
    char url[LINK_LIMIT + 1];
} Link;

typedef struct {
    Link at[2];
    size_t count;
} Links;

/* Either may be NULL. Characters that some markup would act on are percent-encoded, which leads to
 * the same page. A link that is too long, or is no web address, is left out. */
Links links_of(const char *link, const char *page_link);

/* Whether it leads to a commit, and not to a run. It may be NULL. */
bool link_is_commit(const char *link);
