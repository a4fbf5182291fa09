#include "probes/readers/table.h"

#define LONGEST_HEADING 60 /* of one column */

/* Steps over one cell and its separator. */
static Slice take_cell(Slice *row, char separator)
{
    slice_skip(row, " ");
    Slice cell = *row;
    bool may_quote = separator != '|' && slice_peek(cell, 0) == '"', quoted = false;
    for (; row->at < row->end && (quoted || *row->at != separator); row->at++) {
        quoted ^= may_quote && *row->at == '"';
        row->at += separator == '|' && *row->at == '\\' && slice_peek(*row, 1) == '|';
    }
    cell.end = row->at;
    row->at += row->at < row->end;
    return slice_trim(cell, " \"*`");
}

static Slice without_border(Slice row, char separator)
{
    slice_skip(&row, " `#");
    if (separator == '|')
        slice_take(&row, "|");
    return row;
}

static bool is_number(Slice cell)
{
    return slice_skip(&cell, G_CSET_DIGITS ".") && slice_is_empty(cell);
}

static bool read_columns(Table *table, Slice line, char separator)
{
    bool has_time = false;
    table->count = 0;
    table->has_status = false;
    table->separator = separator;
    for (Slice rest = without_border(line, separator);
         !slice_is_empty(rest) && table->count < MOST_COLUMNS;) {
        Slice cell = take_cell(&rest, separator);
        if (slice_size(cell) > LONGEST_HEADING || is_number(cell))
            return false;
        Key *key = &table->columns[table->count++];
        *key = key_named(cell);
        has_time |= (key_gives_time(key) && !key->role) || key->timely;
        table->has_status |= key->role >= ROLE_STATUS && key->role <= ROLE_EXIT_CODE;
    }
    return has_time && table->count > 1;
}

bool table_read_header(Table *table, Slice line)
{
    for (const char *separator = "|\t;,"; *separator; separator++) {
        Table found;
        if (memchr(line.at, *separator, slice_size(line)) &&
            read_columns(&found, line, *separator)) {
            *table = found;
            return true;
        }
    }
    return false;
}

const char *table_row_end(const Table *table, Slice line, Slice text)
{
    if (table->separator == '|' || !memchr(line.at, '"', slice_size(line)))
        return line.end;

    bool quoted = false, at_cell = true;
    for (Slice rest = slice_head(text, LONGEST_LINE); !slice_is_empty(rest); rest.at++) {
        if (!quoted && is_one_of(*rest.at, "\r\n"))
            return rest.at;
        bool is_quote = *rest.at == '"' && (quoted || at_cell);
        quoted ^= is_quote;
        at_cell = is_quote || *rest.at == table->separator;
    }
    return quoted || slice_size(text) > LONGEST_LINE ? line.end : text.end;
}

bool table_read_row(const Table *table, Slice row, Facts *facts)
{
    if (!memchr(row.at, table->separator, slice_size(row)))
        return false;
    Record record = {0};
    row = without_border(row, table->separator);
    for (size_t i = 0; i < table->count && !slice_is_empty(row); i++)
        record_add(&record, &table->columns[i], take_cell(&row, table->separator));
    *facts = record_facts(&record, true);
    return stamp_is_stated(&facts->time) || stamp_is_stated(&facts->start);
}
