#include "bridge/input/source_options.h"

#include "base/match.h"
#include "base/number.h"
#include "catalog/lookup.h"
#include "catalog/unit.h"
#include "vendors/common/generic_csv.h"

enum { NAMES_SHOWN = 12 };

const cb_export_reader *cb_reader_at(size_t index, const char **vendor) {
    for (const cb_vendor *const *backend = cb_vendors; *backend != NULL; backend++) {
        const cb_export_reader *const *reader = (*backend)->readers;
        for (; reader != NULL && *reader != NULL; reader++) {
            if (index-- == 0) {
                *vendor = (*backend)->name;
                return *reader;
            }
        }
    }
    *vendor = "";
    return index == 0 ? &cb_generic_csv_reader : NULL;
}

bool cb_name_matches(const char *pattern, const char *name) {
    return cb_same_name(pattern, name) ||
           (strpbrk(pattern, "*?") != NULL && cb_glob_caseless(pattern, name));
}

static bool parse_format(cb_source_options *options, const char *name, cb_diag *diag) {
    options->as_trace = cb_same_name(name, CB_TRACE_FORMAT);
    cb_buf names = {0};
    const char *vendor = NULL;
    for (size_t i = 0; (options->reader = cb_reader_at(i, &vendor)) != NULL; i++) {
        if (cb_same_name(name, options->reader->name)) {
            break;
        }
        cb_buf_join(&names, ", ", options->reader->name);
    }
    const bool ok = options->as_trace || options->reader != NULL ||
                    cb_fail_usage(diag, "--input-format takes %s or %s, not '%s'",
                                  cb_buf_text(&names), CB_TRACE_FORMAT, name);
    cb_buf_free(&names);
    return ok;
}

static bool parse_vendor(cb_read_options *read, const char *name, cb_diag *diag) {
    const cb_vendor_info *vendor = cb_find_vendor(read->catalog, name);
    if (vendor != NULL) {
        read->vendor = vendor->name;
        return true;
    }
    cb_buf names = {0};
    for (size_t i = 0; i < read->catalog->vendors.count; i++) {
        cb_buf_join(&names, ", ", read->catalog->vendors.items[i].name);
    }
    cb_set_error(diag, CB_FAULT_USAGE, "--vendor takes one of %s, not '%s'", cb_buf_text(&names),
                 name);
    cb_buf_free(&names);
    return false;
}

static bool parse_words(cb_source_options *options, const cbridge_source *source, cb_diag *diag) {
    if (cb_given(source->time_unit)) {
        options->read.time_unit_ns = cb_time_word_ns(source->time_unit);
        if (options->read.time_unit_ns == 0) {
            return cb_fail_usage(diag, "--time-unit takes ns, us, ms, s or min, not '%s'",
                                 source->time_unit);
        }
    }
    if (cb_given(source->period) && (!cb_parse_duration(source->period, &options->read.period_ns) ||
                                     options->read.period_ns <= 0)) {
        return cb_fail_usage(diag, "--period takes a duration such as 50ms, not '%s'",
                             source->period);
    }
    if (cb_given(source->decimal)) {
        if (!cb_equal(source->decimal, ".") && !cb_equal(source->decimal, ",")) {
            return cb_fail_usage(diag, "--decimal takes . or , and not '%s'", source->decimal);
        }
        options->read.decimal_mark = source->decimal[0];
    }
    if (cb_given(source->stamp)) {
        options->read.stamp = cb_same_name(source->stamp, "start") ? CB_STAMP_START : CB_STAMP_END;
        if (options->read.stamp == CB_STAMP_END && !cb_same_name(source->stamp, "end")) {
            return cb_fail_usage(diag, "--stamp takes start or end, not '%s'", source->stamp);
        }
    }
    return (!cb_given(source->format) || parse_format(options, source->format, diag)) &&
           (!cb_given(source->vendor) || parse_vendor(&options->read, source->vendor, diag));
}

static bool parse_rule(cb_series_rule *rule, const char *text, bool is_unit, cb_arena *arena,
                       cb_diag *diag) {
    const char *equals = strrchr(text, '=');
    if (equals == NULL || equals == text) {
        return cb_fail_usage(diag, "%s, not '%s'",
                             is_unit ? "--unit takes NAME=UNIT" : "--reading takes NAME=KIND",
                             text);
    }
    rule->pattern = cb_arena_span(arena, text, (size_t)(equals - text));
    if (is_unit) {
        cb_unit unit;
        rule->unit = equals + 1;
        return cb_unit_parse(rule->unit, &unit) ||
               cb_fail_usage(diag,
                             "--unit %s: unknown unit; write one such as %%, MHz, MB/s or ms, and "
                             "counted things in braces, as in {waves}/s",
                             text);
    }
    for (int reading = CB_READING_GAUGE; reading <= CB_READING_CUMULATIVE; reading++) {
        rule->reading = (cb_reading)reading;
        if (cb_same_name(equals + 1, cb_reading_name(rule->reading))) {
            return true;
        }
    }
    return cb_fail_usage(diag, "--reading %s: use gauge, rate, ratio, count or cumulative", text);
}

/* The options that take one text. The first few apply to a trace too. */
enum { FLAGS_FOR_TRACES = 3 };
static const struct {
    const char *name;
    size_t offset;
} FLAGS[] = {
    {"instance", offsetof(cbridge_source, instance)},
    {"input-format", offsetof(cbridge_source, format)},
    {"vendor", offsetof(cbridge_source, vendor)},
    {"time-column", offsetof(cbridge_source, time_column)},
    {"name-column", offsetof(cbridge_source, name_column)},
    {"id-column", offsetof(cbridge_source, id_column)},
    {"value-column", offsetof(cbridge_source, value_column)},
    {"unit-column", offsetof(cbridge_source, unit_column)},
    {"time-unit", offsetof(cbridge_source, time_unit)},
    {"instance-column", offsetof(cbridge_source, instance_column)},
    {"decimal", offsetof(cbridge_source, decimal)},
    {"stamp", offsetof(cbridge_source, stamp)},
    {"period", offsetof(cbridge_source, period)},
};

static const char **flag_in(cbridge_source *spec, size_t index) {
    return (const char **)(void *)((char *)spec + FLAGS[index].offset);
}

bool cb_source_options_parse(cb_source_options *options, const cbridge_source *source,
                             const cb_catalog *catalog, cb_arena *arena, cb_diag *diag) {
    const size_t rule_count = source->units.count + source->readings.count;
    cb_fact *given = cb_arena_alloc(arena, CB_COUNT_OF(FLAGS) + rule_count, sizeof *given);
    cb_series_rule *rules = cb_arena_alloc(arena, rule_count, sizeof *rules);
    if (given == NULL || rules == NULL) {
        return cb_fail_memory(diag);
    }
    *options = (cb_source_options){.spec = *source,
                                   .read = {.catalog = catalog,
                                            .instance = source->instance,
                                            .time_column = source->time_column,
                                            .name_column = source->name_column,
                                            .id_column = source->id_column,
                                            .value_column = source->value_column,
                                            .unit_column = source->unit_column,
                                            .instance_column = source->instance_column},
                                   .rules = {rules, rule_count},
                                   .given = {given, 0}};
    for (size_t i = 0; i < CB_COUNT_OF(FLAGS); i++) {
        const char *value = *flag_in(&options->spec, i);
        if (cb_given(value)) {
            given[options->given.count++] = (cb_fact){FLAGS[i].name, value};
            options->table_flag = i >= FLAGS_FOR_TRACES ? FLAGS[i].name : NULL;
        }
    }
    for (size_t i = 0; i < rule_count; i++) {
        const bool is_unit = i < source->units.count;
        const char *text =
            is_unit ? source->units.items[i] : source->readings.items[i - source->units.count];
        options->table_flag = is_unit ? "unit" : "reading";
        given[options->given.count++] = (cb_fact){options->table_flag, text};
        if (!parse_rule(&rules[i], text, is_unit, arena, diag)) {
            return false;
        }
    }
    return parse_words(options, source, diag) && (!arena->failed || cb_fail_memory(diag));
}

/* Where two rules name one counter, the later wins. */
static cbridge_strings inherit_rules(cbridge_strings own, const char *flag, const cb_fact *earlier,
                                     size_t count, cb_arena *arena) {
    const char **rules = cb_arena_alloc(arena, count + own.count, sizeof *rules);
    size_t kept = 0;
    for (size_t i = 0; rules != NULL && i < count; i++) {
        if (cb_equal(earlier[i].label, flag) &&
            !cb_strings_contain((cb_strings){own.items, own.count}, earlier[i].value)) {
            rules[kept++] = earlier[i].value;
        }
    }
    for (size_t i = 0; rules != NULL && i < own.count; i++) {
        rules[kept++] = own.items[i];
    }
    return (cbridge_strings){rules, kept};
}

bool cb_source_options_inherit(cb_source_options *options, const cb_fact *earlier, size_t count,
                               cb_arena *arena, cb_diag *diag) {
    cbridge_source spec = options->spec;
    const bool as_trace = options->as_trace;
    for (size_t i = 0; i < count; i++) {
        for (size_t k = 0; k < CB_COUNT_OF(FLAGS); k++) {
            if (*flag_in(&spec, k) == NULL && cb_equal(earlier[i].label, FLAGS[k].name)) {
                *flag_in(&spec, k) = earlier[i].value;
            }
        }
    }
    spec.units = inherit_rules(spec.units, "unit", earlier, count, arena);
    spec.readings = inherit_rules(spec.readings, "reading", earlier, count, arena);
    const bool ok = cb_source_options_parse(options, &spec, options->read.catalog, arena, diag);
    options->as_trace |= as_trace;
    return ok;
}

static bool names_spec(const char *pattern, const cb_spec *spec) {
    int64_t id = -1;
    return cb_name_matches(pattern, spec->name) || (cb_parse_int(pattern, &id) && id == spec->id);
}

static bool refuse_rule(const cb_series_rule *rule, const cb_capture *capture, cb_diag *diag) {
    cb_buf names = {0};
    for (size_t i = 0; i < capture->series.count && i <= NAMES_SHOWN; i++) {
        cb_buf_join(&names, ", ", i < NAMES_SHOWN ? capture->series.items[i].spec.name : "...");
    }
    cb_set_error(diag, CB_FAULT_FAILED, "--%s names '%s', which is none of its counters: %s",
                 rule->unit != NULL ? "unit" : "reading", rule->pattern, cb_buf_text(&names));
    cb_buf_free(&names);
    return false;
}

bool cb_source_options_apply(const cb_source_options *options, cb_capture *capture, cb_diag *diag) {
    const char *vendor = options->read.vendor;
    if (vendor != NULL && cb_given(capture->gpu_info.vendor) &&
        !cb_equal(vendor, capture->gpu_info.vendor)) {
        return cb_fail(diag,
                       "this format is %s's, not %s's; to read it as a plain table, add "
                       "--input-format %s",
                       capture->gpu_info.vendor, vendor, cb_generic_csv_reader.name);
    }
    capture->gpu_info.vendor = vendor != NULL ? vendor : capture->gpu_info.vendor;
    for (size_t i = 0; options->read.stamp != CB_STAMP_UNKNOWN && i < capture->series.count; i++) {
        capture->series.items[i].spec.stamp = options->read.stamp;
    }
    capture->period_ns = capture->period_ns != 0 ? capture->period_ns : options->read.period_ns;
    for (size_t r = 0; r < options->rules.count; r++) {
        const cb_series_rule *rule = &options->rules.items[r];
        bool used = false;
        for (size_t i = 0; i < capture->series.count; i++) {
            cb_spec *spec = &capture->series.items[i].spec;
            if (names_spec(rule->pattern, spec)) {
                spec->unit = rule->unit != NULL ? rule->unit : spec->unit;
                spec->reading = rule->unit != NULL ? spec->reading : rule->reading;
                used = true;
            }
        }
        if (!used) {
            return refuse_rule(rule, capture, diag);
        }
    }
    return true;
}
