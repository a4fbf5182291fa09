/* What carries git's requests and replies: HTTP or SSH. */
#pragma once

#include "probes/sources/source.h"

/* Valid only during the callback. */
typedef struct {
    const char *error; /* why no whole reply came, with the cure; NULL if one did */
    const char *body;
    size_t size;
    bool too_large;      /* the error is that it exceeds `max_size` */
    bool may_have_moved; /* if this is of no use, the repository may be found by starting afresh */
    Time covers_until;
} Answer;

typedef void (*AnswerHandler)(const Answer *answer, void *context);

/* What an earlier read learned, so that this one need not ask. */
enum {
    ROUTE_KNOWN = 1 << 0,
    ROUTE_ADDS_DOT_GIT = 1 << 1,
    ROUTE_FILTERS = 1 << 2,
};

typedef struct Transport Transport;
struct Transport {
    /* One request at a time. With no request it starts afresh, and gets the server's capabilities.
     * The handler is called once, from the loop, and may ask again or free the transport. */
    void (*ask)(Transport *transport, GBytes *request, AnswerHandler handler, void *context);
    void (*free)(Transport *transport);
    uint32_t route;      /* its part of that; 0 if a read must begin with the capabilities */
    const char *v2_cure; /* for a server that speaks an older protocol */
};

/* Finishes or fails every task of the source, and then frees the transport. */
void remote_read(Source *source, Transport *transport);

/* Rows of source_kinds[]. */
void git_http_start(Source *source);
void git_ssh_start(Source *source);
