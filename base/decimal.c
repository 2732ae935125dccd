#include "base/decimal.h"

#include <inttypes.h>

static cb_number_status refuse(const cb_decimal *decimal, cb_diag *diag) {
    cb_set_error(diag, CB_FAULT_FAILED,
                 "line %" PRIu64 ": \"%s\" could be read two ways, with a decimal mark or "
                 "with a thousands separator, and %s; give the file's decimal mark as "
                 "--decimal . or --decimal ,",
                 decimal->first_ambiguous_line, decimal->first_ambiguous.text,
                 decimal->shows_point && decimal->shows_comma
                     ? "the file's other numbers use both marks"
                 : decimal->mark != 0 ? "a later number disagrees"
                                      : "no other number settles it");
    return CB_NUMBER_AMBIGUOUS;
}

cb_number_status cb_decimal_settle(cb_decimal *decimal, cb_number_status status, const char *text,
                                   uint64_t line, cb_number *number, cb_diag *diag) {
    if (status == CB_NUMBER_AMBIGUOUS) {
        snprintf(decimal->first_ambiguous.text, sizeof decimal->first_ambiguous.text, "%s", text);
        decimal->first_ambiguous_line = line;
        if (decimal->shows_point == decimal->shows_comma &&
            (decimal->shows_point || number->mark != '.' || !decimal->point_is_usual)) {
            return refuse(decimal, diag);
        }
        decimal->mark = decimal->shows_comma ? ',' : '.';
        return cb_number_read(text, decimal->mark, number);
    }
    if (status == CB_NUMBER_FOUND && decimal->mark == 0) {
        cb_decimal_note(decimal, number);
    } else if (status == CB_NUMBER_TEXT && decimal->first_ambiguous_line != 0 &&
               cb_number_read(text, 0, number) == CB_NUMBER_FOUND) {
        /* The other mark after all, so the earlier numbers may be wrong. */
        cb_decimal_note(decimal, number);
        return refuse(decimal, diag);
    }
    return status;
}
