#include "base/table.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>

/* Rows that are searched for the decimal mark before a number that shows it is believed. */
enum { SURVEY_ROWS = 1000 };

/* Rows of numbers that show the row above them to be a header, and no title. */
enum { CONVINCING_ROWS = 2 };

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

bool cb_has_bare_number(cb_strings cells) {
    for (size_t i = 0; i < cells.count; i++) {
        cb_number number;
        cb_number_status status = cb_number_read(cells.items[i], 0, &number);
        if (status == CB_NUMBER_AMBIGUOUS || (status == CB_NUMBER_FOUND && !*number.unit)) {
            return true;
        }
    }
    return false;
}

static layout find_header(cb_rows *rows, const cb_table_options *options) {
    layout best = {.separator = rows->separator, .names = !options->one_column};
    size_t least = 0, most = 0; /* the widths that fit the best row */
    size_t rows_below = 0, rows_of_numbers = 0;
    for (size_t seen = 0;
         seen < CB_MAX_TITLE_ROWS && rows_of_numbers < CONVINCING_ROWS && cb_rows_next(rows);
         seen++) {
        const bool fits = rows->width >= least && rows->cells.count <= most;
        best.fits = rows_below++ == 0 ? fits : best.fits;
        if (options->is_data != NULL && options->is_data(rows->cells, options->user)) {
            return best;
        }
        size_t names = 0, numbers = 0;
        for (size_t i = 0; i < rows->cells.count; i++) {
            names += rows->cells.items[i][0] != '\0';
            numbers += isdigit((unsigned char)rows->cells.items[i][0]) != 0;
        }
        rows_of_numbers = fits && numbers > 1 && options->is_data == NULL ? rows_of_numbers + 1 : 0;
        if (names > (options->is_data != NULL ? 1 : best.names) &&
            (options->is_header != NULL ? options->is_header(rows->cells, options->user)
                                        : !cb_has_bare_number(rows->cells))) {
            best = (layout){.separator = rows->separator, .line = rows->line, .names = names};
            least = rows->cells.count;
            most = rows->width;
            rows_below = rows_of_numbers = 0;
        }
    }
    return options->is_data == NULL ? best : (layout){0};
}

/* Reads `input` if there is one, else `head`. On a tie the earlier separator wins. */
static layout find_layout(const cb_input *input, const char *head, size_t size,
                          const cb_table_options *options) {
    layout best = {.separator = ','};
    for (const char *separator = "\t;,|"; *separator != '\0'; separator++) {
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

bool cb_table_has_header(const cb_input *input, const cb_table_options *options) {
    return find_layout(input, NULL, 0, options).line != 0;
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
        table->ignored = cb_arena_alloc(&table->arena, rows->cells.count, sizeof *table->ignored);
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
    *table = (cb_table){.rows.separator = found.separator,
                        .options = *options,
                        .decimal.mark = options->decimal_mark,
                        .diag = diag};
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
    /* Where free text should start, a number is the rest of one that a decimal comma split. */
    const char *text = cb_table_cell(table, table->options.free_text);
    const bool too_wide = table->options.free_text == 0
                              ? cells.count > table->header.count
                              : table->rows.width > table->header.count && text[0] != '\0' &&
                                    text[strspn(text, "0123456789")] == '\0';
    if (too_wide && cells.items[0][0] != '#') {
        table->failed =
            !cb_fail(table->diag,
                     "line %" PRIu64 " has %zu cells, but the header on line %" PRIu64
                     " names %zu; name every column, and put quotes around a cell "
                     "that holds the separator",
                     table->line, table->rows.width, table->header_line, table->header.count);
    }
    return !table->failed;
}

bool cb_table_close(cb_table *table) {
    cb_rows_close(&table->rows);
    cb_arena_free(&table->arena);
    return !table->failed;
}

/* ---- Numbers ---- */

/* Looks through the file for numbers that show its decimal mark. True if it also saw a whole number
 * that is long enough to have thousands, and has no separator. */
static bool survey(cb_table *table, bool to_the_end) {
    cb_diag ignored = {0}; /* the main reader will come to any error */
    cb_rows rows = {.separator = table->rows.separator};
    cb_lines_open(&rows.lines, table->rows.lines.input, &ignored);
    cb_decimal *decimal = &table->decimal;
    bool ungrouped = false;
    for (size_t seen = 0; cb_rows_next(&rows);) {
        if (rows.line <= table->header_line) {
            continue;
        }
        for (size_t i = 0; i < rows.cells.count && i < table->header.count; i++) {
            cb_number number;
            if (!table->ignored[i] &&
                cb_number_read(rows.cells.items[i], 0, &number) == CB_NUMBER_FOUND) {
                cb_decimal_note(decimal, &number);
                ungrouped = ungrouped || strspn(rows.cells.items[i], "0123456789") > 3;
            }
        }
        if (++seen >= SURVEY_ROWS &&
            (!to_the_end || decimal->shows_point || decimal->shows_comma)) {
            break;
        }
    }
    cb_rows_close(&rows);
    return ungrouped;
}

/* Before the first number that reads two ways. `mark` is the one in `text`. */
static void weigh_evidence(cb_table *table, const char *text, char mark) {
    cb_decimal *decimal = &table->decimal;
    const char separator = table->rows.separator, *file = table->rows.lines.input->name;
    const bool usual = mark == '.' && separator == ',';
    /* Semicolons come from the locales that put points between thousands. */
    decimal->point_is_usual = survey(table, !usual) || separator != ';';
    if (decimal->shows_comma) {
        return;
    }
    if (mark == '.' && !usual && decimal->point_is_usual && !decimal->shows_point) {
        cb_warn(table->diag,
                "%s: line %" PRIu64 ": took the point in \"%.40s\" as a decimal mark; if it "
                "separates thousands, give --decimal ,",
                file, table->line, text);
    } else if (mark == ',' && separator == ';' && decimal->shows_point) {
        cb_warn(table->diag,
                "%s: line %" PRIu64 ": took the comma in \"%.40s\" to separate thousands, as other "
                "numbers have a decimal point; if it is a decimal mark, give --decimal ,",
                file, table->line, text);
    }
}

static cb_cell settle(cb_table *table, cb_number_status status, const char *text,
                      cb_number *number) {
    if (status == CB_NUMBER_AMBIGUOUS) {
        weigh_evidence(table, text, number->mark);
    }
    switch (cb_decimal_settle(&table->decimal, status, text, table->line, number, table->diag)) {
    case CB_NUMBER_FOUND:
        return CB_CELL_NUMBER;
    case CB_NUMBER_MISSING:
        return CB_CELL_MISSING;
    case CB_NUMBER_TEXT:
        return CB_CELL_TEXT;
    case CB_NUMBER_AMBIGUOUS:
        break;
    }
    table->failed = true;
    return CB_CELL_ERROR;
}

static inline cb_cell read_any(cb_table *table, const char *text, cb_number *number) {
    const cb_number_status status = cb_number_read(text, table->decimal.mark, number);
    if (status != CB_NUMBER_FOUND || table->failed) {
        return table->failed ? CB_CELL_ERROR : settle(table, status, text, number);
    }
    if (table->decimal.mark == 0) {
        cb_decimal_note(&table->decimal, number);
    }
    return CB_CELL_NUMBER;
}

cb_cell cb_table_number(cb_table *table, size_t column, double *value, const char **unit) {
    const char *text = cb_table_cell(table, column);
    cb_number number;
    *unit = "";
    cb_cell cell = read_any(table, text, &number);
    *value = cell == CB_CELL_NUMBER ? cb_number_value(&number) : NAN;
    if (isinf(*value)) {
        *value = NAN;
        return CB_CELL_TEXT;
    }
    *unit = cell == CB_CELL_NUMBER ? number.unit : "";
    return cell;
}

/* A spreadsheet saves 81234512345678 as 8.12345E+13. */
static void warn_of_rounding(cb_table *table, const char *text, const cb_number *number) {
    if (!table->rounded_times && number->exponent > 0 && strstr(text, "E+") != NULL) {
        table->rounded_times = true;
        cb_warn(table->diag,
                "%s: line %" PRIu64 ": the time \"%.40s\" has lost its last digits, as when a "
                "spreadsheet has rounded it; use the original export",
                table->rows.lines.input->name, table->line, text);
    }
}

cb_cell cb_table_time(cb_table *table, size_t column, int64_t unit_ns, int64_t *ns) {
    const char *text = cb_table_cell(table, column);
    cb_number number;
    cb_cell cell = read_any(table, text, &number);
    if (cell != CB_CELL_NUMBER) {
        return cell;
    }
    warn_of_rounding(table, text, &number);
    if (*number.unit != '\0') {
        unit_ns = cb_time_word_ns(number.unit);
    } else if (unit_ns == 0) {
        table->failed = !cb_fail(table->diag,
                                 "line %" PRIu64 ": nothing says what unit the time \"%.40s\" is "
                                 "in; give --time-unit ns, us, ms, s or min",
                                 table->line, text);
        return CB_CELL_ERROR;
    }
    return unit_ns != 0 && cb_number_time(&number, unit_ns, ns) ? CB_CELL_NUMBER : CB_CELL_TEXT;
}
