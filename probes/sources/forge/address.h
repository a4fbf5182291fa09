/* From a repository's web or git address to its forge's API. */
#pragma once

#include "probes/readers/forge/run.h"

typedef struct {
    char *host;    /* of its web pages */
    char *actions; /* the URL that all questions are below, with its last slash */
    Access access;
} ForgeAddress;

/* An ssh address stands for https on the same host. The error never quotes the URL. */
bool forge_address_find(const char *url, const Access *access, const Forge *forge,
                        ForgeAddress *address, GError **error);
void forge_address_clear(ForgeAddress *address);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ForgeAddress, forge_address_clear)
