/* What a probe remembers of its files from one read to the next. */
#pragma once

#include "base/times.h"

typedef struct {
    uint64_t name;    /* a hash, since a cursor holds none of the agent's text */
    uint32_t stamp;   /* of the version read, as the source can tell it unread; 0 if it cannot */
    uint32_t content; /* a hash of the bytes; 0 if there was no such file */
    /* Of a finished run only the above is stored. */
    bool open;
    Time covers_from;
    GBytes *cursor; /* the reader's */
} FileRecord;

typedef struct {
    Time since;          /* the oldest sighting of any run, or the first read */
    uint64_t unreadable; /* files, in the last read */
    bool behind;         /* the last read left files for the next */
    bool first_pass;     /* and no read has yet seen them all */
} IndexSummary;

typedef struct FileIndex FileIndex;

/* Any bytes, or NULL; those that are no index give an empty one. */
FileIndex *file_index_decode(GBytes *memory);
void file_index_free(FileIndex *known);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FileIndex, file_index_free)

IndexSummary file_index_summary(GBytes *memory);

/* Finds a file's last record, whose cursor is borrowed. From then on it is kept. */
bool file_index_recall(FileIndex *known, uint64_t name, FileRecord *record);

/* Records a file anew, taking a reference to its cursor. */
void file_index_write(FileIndex *known, FileRecord record);

/* The kept and the new records: the very bytes that were decoded, if nothing has changed. */
GBytes *file_index_encode(FileIndex *known, IndexSummary summary);
