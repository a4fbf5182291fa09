/* A message as one channel will show it: escaped, marked up and cut to fit. */
#pragma once

#include "notifiers/escape.h"
#include "notifiers/link.h"
#include "notifiers/message.h"

constexpr int TITLE_LIMIT =
    240; /* bytes, as escaped; every service that has titles takes that many */

typedef enum {
    LINK_BARE,     /* label: url */
    LINK_MARKDOWN, /* [label](url) */
    LINK_ANGLED,   /* <url|label> */
    LINK_HTML,
} LinkForm;

/* Sizes are in bytes, which are never fewer than a service's "characters". */
typedef struct {
    size_t limit;     /* of the body */
    size_t line_cost; /* what the channel itself adds to each line */
    size_t link_cost; /* and further to each link */
    Escapes escapes;
    LinkForm link_form;
    size_t buttons;         /* so many links of a lone item are left out of the body, for buttons */
    const char *bold[2];    /* what stands before and after bold text, if there is such a thing */
    const char *line_break; /* NULL for a newline */
    bool marks;             /* severity is shown by a coloured sign */
    bool short_title; /* as in a subject line: a lone headline never takes the title's place */
} Style;

typedef struct {
    char *text; /* plain */
    char *url;  /* makes the line a link, with `text` as its label */
    bool headline;
    bool apart;        /* from the line above */
    Severity severity; /* of a headline */
} Line;

typedef struct {
    char *title;   /* names noshow */
    char *heading; /* the title with its mark, in bold */
    char *body;    /* never empty */
    char *text;    /* heading and body */
    Links links;   /* of a lone item: where a tap on the message may lead */

    /* What those were made from. */
    Severity severity;
    char *plain_title;
    GArray *lines;
} Draft;

/* When space is short, details and links go first and then whole items, and the last line counts
 * them. A link is never cut. */
Draft *draft_new(const Message *message, const Style *style);
void draft_free(Draft *draft);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Draft, draft_free)

/* The same `text` in another style. Free the result. */
char *draft_restyled(const Draft *draft, const Style *style);

/* One of its lines. Free the result. */
char *draft_line(const Line *line, const Style *style);

/* Any text, escaped and cut to `limit` bytes. Free the result. */
char *draft_field(const char *text, Escapes escapes, size_t limit);

const char *severity_name(Severity severity);
unsigned severity_colour(Severity severity); /* 0xRRGGBB */
