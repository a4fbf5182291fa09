/* Which code reads a place of each type under each scheme. */
#pragma once

#include "probes/sources/source.h"

typedef struct {
    PlaceType place;
    const char *scheme;
    /* Finishes or fails every task of the source, at once or from the loop. */
    void (*start)(Source *source);
} SourceKind;

/* NULL if there is none. An absolute path counts as "file", and user@host:path as "ssh". */
const SourceKind *source_kind_for(PlaceType place, const char *url);

/* Sets the error, which lists the schemes but never quotes the URL, if there is none. */
bool source_kind_check(PlaceType place, const char *url, GError **error);
