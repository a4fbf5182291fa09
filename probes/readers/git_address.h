/* The parts of a repository's address: a URL, or user@host:path as scp writes it. */
#pragma once

#include <glib.h>

typedef struct {
    char *user; /* or NULL */
    char *host; /* an IPv6 address has no brackets */
    int port;   /* -1 if none is given */
    char *path; /* decoded */
} GitAddress;

/* Returns false if the text names no host or no path. Clear the address either way. */
bool git_address_parse(const char *text, GitAddress *address);
void git_address_clear(GitAddress *address);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GitAddress, git_address_clear)

/* Where a known forge shows a commit of the repository with this label; or NULL, as when the label
 * hides the path. Free the result. */
char *git_address_commit_page(const char *label, const char *id);
