#include "probes/sources/file_version.h"

#include "base/hash.h"

uint32_t file_mark(uint64_t hash)
{
    return (uint32_t)(hash % UINT32_MAX) + 1;
}

static uint32_t mark_of(const FileVersion *version, uint64_t from, uint64_t until)
{
    return file_mark(hash_bytes(0, version->data + (from - version->offset), until - from));
}

uint64_t version_needed_from(const FileRecord *record)
{
    return record->resume_at > OVERLAP ? record->resume_at - OVERLAP : 0;
}

/* Whatever is put in or taken out further up moves the old ending. An edit that keeps the size
 * does not, and shows only where the whole file is at hand. */
static bool keeps_old_bytes(const FileVersion *version, const FileRecord *record)
{
    uint64_t from = version_needed_from(record);
    if (!record->resume_at || version->offset > from || record->size < record->resume_at ||
        version->size < record->size || mark_of(version, from, record->size) != record->ending)
        return false;
    return version->offset || !from || !(record->flags & FILE_WHOLE) ||
           mark_of(version, 0, record->size) == record->content;
}

VersionChange version_compare(const FileVersion *version, const FileRecord *record)
{
    bool may_be_as_long = !record->open || version->size == record->size;
    if (!version->offset && may_be_as_long && record->content &&
        mark_of(version, 0, version->size) == record->content)
        return VERSION_SAME;
    if (!keeps_old_bytes(version, record))
        return VERSION_OTHER;
    if (version->size > record->size)
        return VERSION_GREW;
    bool was_written =
        version->stamp && record->stamp && file_mark(version->stamp) != record->stamp;
    return was_written ? VERSION_OTHER : VERSION_SAME;
}

void version_note(const FileVersion *version, uint64_t resume_at, FileRecord *record)
{
    record->stamp = version->stamp ? file_mark(version->stamp) : 0;
    record->content = mark_of(version, version->offset, version->size);
    record->flags = (record->flags & ~FILE_WHOLE) | (version->offset ? 0 : FILE_WHOLE);
    record->size = version->size;
    record->resume_at = resume_at;
    if (resume_at > version->size || version_needed_from(record) < version->offset)
        record->resume_at = 0;
    record->ending =
        record->resume_at ? mark_of(version, version_needed_from(record), version->size) : 0;
}
