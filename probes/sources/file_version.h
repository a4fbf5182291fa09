/* One version of a file as a source found it, and how it compares with the one that was read. */
#pragma once

#include "probes/sources/file_index.h"

/* Of a file that grows, this much of what the reader is done with is fetched again as proof. */
constexpr uint64_t OVERLAP = (uint64_t)16 << 10;

typedef struct {
    const char *name; /* relative to a pattern's folder */
    uint64_t stamp;   /* changes whenever the file does; 0 where the source has none */
    Time modified;    /* or TIME_NONE */
    uint64_t size;
    uint64_t offset; /* `data` runs from here to the file's end */
    const char *data;
} FileVersion;

typedef enum {
    VERSION_SAME,
    VERSION_GREW,  /* by bytes at its end, and no others have changed */
    VERSION_OTHER, /* or it cannot be told */
} VersionChange;

/* A hash as a record keeps it: never 0, which is for "none". */
uint32_t file_mark(uint64_t hash);

/* From where the next version is needed, if it only grows. */
uint64_t version_needed_from(const FileRecord *record);

VersionChange version_compare(const FileVersion *version, const FileRecord *record);

/* Notes the version in the record, for the next comparison. */
void version_note(const FileVersion *version, uint64_t resume_at, FileRecord *record);
