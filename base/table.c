#include "base/table.h"

#include "base/number.h"
#include "base/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>

/* Rows that are searched for the decimal mark before a number that shows it is believed. */
enum { SURVEY_ROWS = 1000 };

/* ---- Columns ---- */

static const char *skip_filler(const char *name) { return name + strspn(name, " \t\n_-#"); }

bool cb_same_column(const char *a, const char *b) {
    for (;; a++, b++) {
        a = skip_filler(a);
        b = skip_filler(b);
        if (tolower((unsigned char)*a) != tolower((unsigned char)*b)) {
            return false;
        }
        if (*a == '\0') {
            return true;
        }
    }
}

size_t cb_find_column(cb_strings header, const char *name) {
    for (size_t i = 0; i < header.count; i++) {
        if (cb_same_column(header.items[i], name)) {
            return i;
        }
    }
    return CB_NO_COLUMN;
}

size_t cb_choose_column(cb_strings header, const char *name_or_number) {
    size_t column = cb_find_column(header, name_or_number);
    int64_t number = 0;
    if (column == CB_NO_COLUMN && cb_parse_int(name_or_number, &number) && number >= 1 &&
        (uint64_t)number <= header.count) {
        return (size_t)number - 1;
    }
    return column;
}

/* ---- Finding the header ---- */

typedef struct {
    char separator;
    uint64_t line; /* 0 for none */
    size_t names;
    bool fits; /* the row below is as wide */
} layout;

static bool has_no_number(cb_strings cells) {
    for (size_t i = 0; i < cells.count; i++) {
        cb_number number;
        cb_number_status status = cb_number_read(cells.items[i], 0, &number);
        if (status == CB_NUMBER_AMBIGUOUS || (status == CB_NUMBER_FOUND && !*number.unit)) {
            return false;
        }
    }
    return true;
}

static layout find_header(cb_rows *rows, const cb_table_options *options) {
    layout best = {.separator = rows->separator, .names = 1};
    size_t least = 0, most = 0; /* the widths that would fit the row above, if it is the best */
    for (size_t seen = 0; seen < CB_MAX_TITLE_ROWS && cb_rows_next(rows); seen++) {
        best.fits = best.fits || (rows->width >= least && rows->cells.count <= most);
        most = 0;
        size_t names = 0;
        for (size_t i = 0; i < rows->cells.count; i++) {
            names += rows->cells.items[i][0] != '\0';
        }
        if (names > best.names &&
            (options->is_header != NULL ? options->is_header(rows->cells, options->user)
                                        : has_no_number(rows->cells))) {
            best = (layout){.separator = rows->separator, .line = rows->line, .names = names};
            least = rows->cells.count;
            most = rows->width;
        }
    }
    return best;
}

/* Reads `input` if there is one, else `head`. On a tie the rarer separator wins. */
static layout find_layout(const cb_input *input, const char *head, size_t size,
                          const cb_table_options *options) {
    layout best = {.separator = ','};
    for (const char *separator = "\t;,"; *separator != '\0'; separator++) {
        cb_diag ignored = {0}; /* the wrong separator can make nonsense of quotes */
        cb_rows rows = {.separator = *separator};
        if (input != NULL) {
            cb_lines_open(&rows.lines, input, &ignored);
        } else {
            cb_lines_open_text(&rows.lines, head, size, &ignored);
        }
        layout found = find_header(&rows, options);
        cb_rows_close(&rows);
        if (found.line != 0 &&
            (found.fits != best.fits && found.line == best.line ? found.fits
                                                                : found.names > best.names)) {
            best = found;
        }
    }
    return best;
}

bool cb_table_sniff(const char *head, size_t size, const cb_table_options *options) {
    return find_layout(NULL, head, size, options).line != 0;
}

static bool read_header(cb_table *table, uint64_t line) {
    cb_rows *rows = &table->rows;
    for (size_t seen = 0; seen < CB_MAX_TITLE_ROWS && cb_rows_next(rows); seen++) {
        if (rows->line != line) {
            continue;
        }
        const char **names = cb_arena_alloc(&table->arena, rows->cells.count, sizeof *names);
        for (size_t i = 0; names != NULL && i < rows->cells.count; i++) {
            names[i] = cb_arena_text(&table->arena, rows->cells.items[i]);
        }
        table->header = (cb_strings){names, rows->cells.count};
        table->header_line = table->line = line;
        return !table->arena.failed || cb_fail_memory(table->diag);
    }
    const char *expected = table->options.expected;
    return !rows->failed &&
           cb_fail(table->diag,
                   "found no header row with %s; columns must be separated by commas, semicolons "
                   "or tabs",
                   expected != NULL ? expected : "the names of the columns");
}

bool cb_table_open(cb_table *table, const cb_input *input, const cb_table_options *options,
                   cb_diag *diag) {
    layout found = find_layout(input, NULL, 0, options);
    *table = (cb_table){.rows.separator = found.separator, .options = *options, .diag = diag};
    cb_lines_open(&table->rows.lines, input, diag);
    table->failed = !read_header(table, found.line);
    return !table->failed;
}

bool cb_table_next(cb_table *table) {
    if (table->failed || !cb_rows_next(&table->rows)) {
        table->failed = table->failed || table->rows.failed;
        return false;
    }
    table->line = table->rows.line;
    cb_strings cells = table->rows.cells;
    if (cells.count > table->header.count && !table->options.ragged && cells.items[0][0] != '#') {
        table->failed = !cb_fail(table->diag,
                                 "line %" PRIu64 " has %zu cells, but the header on line %" PRIu64
                                 " names %zu; name every column, and put quotes around a cell "
                                 "that holds the separator",
                                 table->line, cells.count, table->header_line, table->header.count);
    }
    return !table->failed;
}

bool cb_table_close(cb_table *table) {
    cb_rows_close(&table->rows);
    cb_arena_free(&table->arena);
    return !table->failed;
}

/* ---- Numbers ---- */

static void note_mark(cb_table *table, char mark) {
    table->shows_point = table->shows_point || mark == '.';
    table->shows_comma = table->shows_comma || mark == ',';
}

/* Looks through the file for numbers that show its decimal mark. True if it also saw a whole number
 * that is long enough to have thousands, and has no separator. */
static bool survey(cb_table *table, bool to_the_end) {
    cb_diag ignored = {0}; /* the main reader will come to any error */
    cb_rows rows = {.separator = table->rows.separator};
    cb_lines_open(&rows.lines, table->rows.lines.input, &ignored);
    bool ungrouped = false;
    for (size_t seen = 0; cb_rows_next(&rows);) {
        if (rows.line <= table->header_line) {
            continue;
        }
        for (size_t i = 0; i < rows.cells.count; i++) {
            cb_number number;
            if (cb_number_read(rows.cells.items[i], 0, &number) == CB_NUMBER_FOUND) {
                note_mark(table, number.mark);
                ungrouped = ungrouped || strspn(rows.cells.items[i], "0123456789") > 3;
            }
        }
        if (++seen >= SURVEY_ROWS && (!to_the_end || table->shows_point || table->shows_comma)) {
            break;
        }
    }
    cb_rows_close(&rows);
    return ungrouped;
}

static bool refuse_ambiguous(cb_table *table) {
    table->failed = true;
    return cb_fail(table->diag,
                   "line %" PRIu64 ": \"%.40s\" could be read two ways, with a decimal mark or "
                   "with a thousands separator, and %s; give the file's decimal mark as "
                   "--decimal . or --decimal ,",
                   table->first_ambiguous_line, table->first_ambiguous,
                   table->shows_point   ? "the file's other numbers use both marks"
                   : table->shows_comma ? "the file's other numbers disagree"
                                        : "no other number in the file settles it");
}

/* Decides how to read `text` and every later number like it. `mark` is the one in `text`. */
static bool settle_mark(cb_table *table, const char *text, char mark) {
    table->first_ambiguous = cb_arena_text(&table->arena, text);
    table->first_ambiguous_line = table->line;
    char separator = table->rows.separator;
    bool usual = mark == '.' && separator == ',';
    bool ungrouped = survey(table, !usual);
    if (table->shows_point != table->shows_comma) {
        table->settled_mark = table->shows_point ? '.' : ',';
        return true;
    }
    /* Semicolons come from the locales that put points between thousands. */
    if (table->shows_point || mark == ',' || (separator == ';' && !ungrouped)) {
        return refuse_ambiguous(table);
    }
    if (!usual) {
        cb_warn(table->diag,
                "%s: line %" PRIu64 ": took the point in \"%.40s\" as a decimal mark; if it "
                "separates thousands, give --decimal ,",
                table->rows.lines.input->name, table->line, text);
    }
    table->settled_mark = '.';
    return true;
}

static cb_number_status read_unmarked(cb_table *table, const char *text, cb_number *number) {
    if (table->settled_mark == 0) {
        cb_number_status status = cb_number_read(text, 0, number);
        if (status == CB_NUMBER_FOUND) {
            note_mark(table, number->mark);
        }
        if (status != CB_NUMBER_AMBIGUOUS || !settle_mark(table, text, number->mark)) {
            return status;
        }
    }
    cb_number_status status = cb_number_read(text, table->settled_mark, number);
    if (status == CB_NUMBER_TEXT && cb_number_read(text, 0, number) == CB_NUMBER_FOUND) {
        /* The other mark after all, so the earlier numbers may be wrong. */
        note_mark(table, number->mark);
        refuse_ambiguous(table);
    }
    return status;
}

static cb_cell read_cell(cb_table *table, size_t column, cb_number *number) {
    if (table->failed) {
        return CB_CELL_ERROR;
    }
    const char *text = cb_table_cell(table, column);
    char mark = table->options.decimal_mark;
    cb_number_status status =
        mark != 0 ? cb_number_read(text, mark, number) : read_unmarked(table, text, number);
    if (table->failed) {
        return CB_CELL_ERROR;
    }
    if (status == CB_NUMBER_FOUND) {
        return CB_CELL_NUMBER;
    }
    return status == CB_NUMBER_MISSING ? CB_CELL_MISSING : CB_CELL_TEXT;
}

cb_cell cb_table_number(cb_table *table, size_t column, double *value, const char **unit) {
    cb_number number;
    cb_cell cell = read_cell(table, column, &number);
    *value = NAN;
    *unit = "";
    if (cell != CB_CELL_NUMBER) {
        return cell;
    }
    double read = cb_number_value(&number);
    if (!isfinite(read)) {
        return CB_CELL_TEXT;
    }
    *value = read;
    *unit = number.unit;
    return CB_CELL_NUMBER;
}

cb_cell cb_table_time(cb_table *table, size_t column, int64_t unit_ns, int64_t *ns) {
    cb_number number;
    cb_cell cell = read_cell(table, column, &number);
    if (cell != CB_CELL_NUMBER) {
        return cell;
    }
    if (*number.unit != '\0') {
        unit_ns = cb_time_word_ns(number.unit);
    } else if (unit_ns == 0) {
        table->failed = !cb_fail(table->diag,
                                 "line %" PRIu64 ": nothing says what unit the time \"%.40s\" is "
                                 "in; give --time-unit ns, us, ms, s or min",
                                 table->line, cb_table_cell(table, column));
        return CB_CELL_ERROR;
    }
    return unit_ns != 0 && cb_number_time(&number, unit_ns, ns) ? CB_CELL_NUMBER : CB_CELL_TEXT;
}
