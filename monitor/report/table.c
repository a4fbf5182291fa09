#include "monitor/report/table.h"

#include <string.h>

#include "monitor/judge/reason.h"

constexpr int MOST_COLUMNS = 16;
constexpr int GUTTER = 2;

Cell cell_taking(char *text)
{
    return (Cell){text ? CELL_TEXT : CELL_NULL, text};
}

Cell cell_text(const char *text)
{
    return cell_taking(g_strdup(text));
}

Cell cell_number(int64_t number)
{
    return (Cell){CELL_NUMBER, .number = number};
}

Cell cell_duration(Seconds duration, Format format)
{
    if (!duration)
        return (Cell){};
    return format == FORMAT_TEXT ? cell_text(duration_text(duration).text) : cell_number(duration);
}

Cell cell_cost(Cost cost, Format format)
{
    if (!cost)
        return (Cell){};
    return format == FORMAT_TEXT ? cell_text(cost_text(cost).text)
                                 : (Cell){CELL_COST, .number = cost};
}

Cell cell_flag(bool flag)
{
    return (Cell){CELL_FLAG, .number = flag};
}

Cell cell_time(Time time, GTimeZone *zone)
{
    return time && time < NEVER ? (Cell){CELL_TIME, .number = time, .zone = zone} : (Cell){};
}

Cell cell_state(SlotState state)
{
    return (Cell){CELL_TEXT, g_strdup(state_names[state]), .colour = state_colour(state)};
}

json_t *json_texts(const GPtrArray *texts)
{
    json_t *array = json_array();
    for (guint i = 0; i < texts->len; i++)
        json_array_append_new(array, json_string(texts->pdata[i]));
    return array;
}

void json_print(json_t *value)
{
    json_dumpf(value, stdout, JSON_INDENT(2));
    putchar('\n');
    json_decref(value);
}

typedef struct {
    Cell cells[MOST_COLUMNS];
} Row;

static void row_clear(Row *row)
{
    for (size_t i = 0; i < MOST_COLUMNS; i++)
        g_free(row->cells[i].text);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Row, row_clear)

static Row row_of(const Table *table, size_t index, Format format)
{
    Row row = {};
    table->fill(row.cells, index, format, table->context);
    return row;
}

static size_t column_count(const Table *table)
{
    size_t count = 0;
    while (table->columns[count].key || table->columns[count].title)
        count++;
    g_assert(count <= MOST_COLUMNS);
    return count;
}

static json_t *cell_json(const Cell *cell)
{
    switch (cell->type) {
    case CELL_TEXT:
        return json_string(cell->text);
    case CELL_NUMBER:
        return json_integer(cell->number);
    case CELL_COST:
        return json_real((double)cell->number / DOLLAR);
    case CELL_FLAG:
        return json_boolean(cell->number);
    default:
        return json_time(cell->number);
    }
}

static json_t *row_json(const Table *table, size_t index)
{
    g_auto(Row) row = row_of(table, index, FORMAT_JSON);
    json_t *object = json_object();
    for (size_t i = 0, count = column_count(table); i < count; i++) {
        const Cell *cell = &row.cells[i];
        if (table->columns[i].key)
            json_object_set_new_nocheck(object, table->columns[i].key, cell_json(cell));
    }
    return object;
}

json_t *table_json(const Table *table)
{
    json_t *array = json_array();
    for (size_t i = 0; i < table->row_count; i++)
        json_array_append_new(array, row_json(table, i));
    return array;
}

static void print_json(const Table *table, FILE *out)
{
    if (table->key)
        fprintf(out, "{\"%s\": ", table->key);
    fputc('[', out);
    for (size_t i = 0; i < table->row_count; i++) {
        g_autoptr(json_t) object = row_json(table, i);
        g_autofree char *text = json_dumps(object, JSON_REAL_PRECISION(15));
        fprintf(out, "%s\n  %s", i ? "," : "", text);
    }
    fprintf(out, "%s]%s\n", table->row_count ? "\n" : "", table->key ? "}" : "");
}

/* Turns any cell into a text one. */
static const char *spell(Cell *cell, Format format)
{
    if (cell->type == CELL_NUMBER)
        cell->text = g_strdup_printf("%" G_GINT64_FORMAT, cell->number);
    else if (cell->type == CELL_COST)
        cell->text = g_strdup_printf("%.6f", (double)cell->number / DOLLAR);
    else if (cell->type == CELL_FLAG)
        cell->text = g_strdup(cell->number ? "true" : "false");
    else if (cell->type == CELL_TIME)
        cell->text = g_strdup(
            (format == FORMAT_TEXT ? time_local(cell->number, cell->zone) : time_iso(cell->number))
                .text);
    return cell->text ? cell->text : "";
}

static void append_csv(GString *line, const char *text)
{
    bool needs_quotes = strpbrk(text, ",;\"\n");
    g_string_append(line, needs_quotes ? "\"" : "");
    /* A spreadsheet would run it as a formula. */
    if (*text && strchr("=+-@", *text))
        g_string_append_c(line, '\'');
    for (; *text; text++)
        g_string_append_len(line, *text == '"' ? "\"\"" : text, *text == '"' ? 2 : 1);
    g_string_append(line, needs_quotes ? "\"," : ",");
}

static void print_csv(const Table *table, FILE *out)
{
    g_autoptr(GString) line = g_string_new(nullptr);
    for (size_t index = 0; index <= table->row_count; index++) {
        g_auto(Row) row = index ? row_of(table, index - 1, FORMAT_CSV) : (Row){};
        for (size_t i = 0, count = column_count(table); i < count; i++)
            if (table->columns[i].key)
                append_csv(line, index ? spell(&row.cells[i], FORMAT_CSV) : table->columns[i].key);
        fprintf(out, "%s\n", g_string_truncate(line, line->len - 1)->str);
        g_string_truncate(line, 0);
    }
}

/* A column that is empty throughout gets no width, and is left out. */
static void measure(const Table *table, size_t count, size_t *widths)
{
    for (size_t index = 0; index < table->row_count; index++) {
        g_auto(Row) row = row_of(table, index, FORMAT_TEXT);
        for (size_t i = 0; i < count; i++) {
            size_t width =
                table->columns[i].title ? terminal_width(spell(&row.cells[i], FORMAT_TEXT)) : 0;
            if (width)
                widths[i] = MAX(MAX(widths[i], width), strlen(table->columns[i].title));
        }
    }
}

static void print_text(const Table *table, FILE *out)
{
    size_t count = column_count(table), widths[MOST_COLUMNS] = {};
    measure(table, count, widths);

    g_autoptr(GString) line = g_string_new(nullptr);
    for (size_t index = 0; table->row_count && index <= table->row_count; index++) {
        g_auto(Row) row = index ? row_of(table, index - 1, FORMAT_TEXT) : (Row){};
        for (size_t i = 0; i < count; i++) {
            if (!widths[i])
                continue;
            const char *text = index ? spell(&row.cells[i], FORMAT_TEXT) : table->columns[i].title;
            terminal_append(line, out, index ? row.cells[i].colour : COLOUR_FAINT, text);
            for (size_t width = terminal_width(text); width < widths[i] + GUTTER; width++)
                g_string_append_c(line, ' ');
        }
        fprintf(out, "%s\n", g_strchomp(line->str));
        g_string_truncate(line, 0);
    }
}

void table_print(const Table *table, Format format, FILE *out)
{
    (format == FORMAT_JSON  ? print_json
     : format == FORMAT_CSV ? print_csv
                            : print_text)(table, out);
}
