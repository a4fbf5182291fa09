/* Where the parts of a URL lie in its text. Nothing is checked or decoded: libcurl does that. */
#pragma once

/* Each part ends where the next begins. With no scheme, `login` is the text's beginning. */
typedef struct {
    const char *login; /* "user:password@", or empty */
    const char *host;  /* with its port */
    const char *path;
    const char *query; /* from its "?" or "#" on, or empty */
} UrlParts;

UrlParts url_parts(const char *url);
bool url_has_login(const char *url);

/* A copy of the host, with its port, in lower case. */
char *url_host(const char *url);
