/* What a probe remembers of its files from one read to the next. */
#pragma once

#include "base/times.h"

typedef enum {
    FILE_WHOLE = 1 << 0,    /* `content` is of the whole file, and not of its tail */
    FILE_FINISHED = 1 << 1, /* a run's own, which has ended */
    FILE_REUSED = 1 << 2,   /* it has held one run after another */
    FILE_BLIND = 1 << 3,    /* the reader could not read its newest part */
} FileFlags;

typedef struct {
    uint64_t name;    /* a hash */
    uint32_t stamp;   /* of the version read, as the source can tell it unread; 0 if it cannot */
    uint32_t content; /* a hash of the bytes; 0 if the file is absent or unreadable */
    Time first, last; /* the time that it covers from, and that of its newest sighting */
    uint32_t member;  /* the member_mark() of its path */

    /* A file that is not expected to change is closed, and only the above is stored. */
    bool open;
    Time closes_at;
    FileFlags flags;
    uint64_t size, resume_at;
    uint32_t ending;  /* a hash of the bytes from a little before `resume_at` */
    uint32_t refusal; /* tells one unreadable version from the next; 0 if the file is readable */
    GBytes *cursor;   /* the reader's */
    GArray *gaps;     /* of Span, or NULL */
    char *trouble;    /* why it is unreadable, or the reader's warning; or NULL */
} FileRecord;

typedef struct {
    Time since;           /* the oldest sighting of any run, or the first read */
    Time read_at;         /* of the last read that found a change */
    uint64_t recent_from; /* from file_index_recent_from() */
    bool behind;          /* the last read left files for the next */
    bool first_pass;      /* and no read has yet seen them all */
    bool had_gaps, ok_is_set;
} IndexSummary;

typedef struct FileIndex FileIndex;

/* Any bytes, or NULL; those that are no index give an empty one. */
FileIndex *file_index_decode(GBytes *memory);
void file_index_free(FileIndex *index);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FileIndex, file_index_free)

IndexSummary file_index_summary(GBytes *memory);
IndexSummary file_index_last_summary(const FileIndex *index);
size_t file_index_closed_count(const FileIndex *index);

/* Finds a file's latest record, whose pointers are borrowed. From then on it is kept. */
bool file_index_recall(FileIndex *index, uint64_t name, FileRecord *record);
void file_index_keep_all(FileIndex *index);

/* Records a file anew, with copies of what the record points to. */
void file_index_write(FileIndex *index, FileRecord record);

/* Visits each kept or new record. The visitor must not write. */
typedef void (*RecordVisitor)(const FileRecord *record, void *context);
void file_index_foreach(const FileIndex *index, RecordVisitor visitor, void *context);

/* Whether any record has been written, or has not been kept. */
bool file_index_has_changed(const FileIndex *index);

/* The kept and the new records: the very bytes that were decoded, if nothing has changed. */
GBytes *file_index_encode(FileIndex *index, IndexSummary summary);

/* The least file_recency() among the `count` newest closed files; 0 if there are fewer. */
uint64_t file_index_recent_from(const FileIndex *index, unsigned count);

/* Orders files by their newest sighting, with no ties. */
static inline uint64_t file_recency(const FileRecord *record)
{
    return (uint64_t)record->last << 32 | (uint32_t)record->name;
}
