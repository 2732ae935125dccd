/* Runs every decoder over a trace, and checks what the engine and the trace writer promise. */
#include "bridge/context.h"
#include "bridge/derive/summary.h"
#include "bridge/perfetto/slices.h"
#include "bridge/write/trace_writer.h"
#include "tests/support/fuzz_stream.h"

static const cb_spec spare_specs[] = {{3, "GPU % Utilization", "%", ""}};
static const cb_descriptor fallback = {.specs = {spare_specs, 1}};
static const cb_device_info device = {.descriptor = &fallback};

static const char TABLE[] = "time_ns,GPU % Utilization,fan\n5,1,2\n10,,3\n1000000000000,4,5\n";

static bool check_marker(void *user, const cb_slice *slice, cb_diag *diag) {
    (void)user;
    (void)diag;
    require(strlen(slice->name) <= CB_MAX_NAME_BYTES && slice->start_ns <= slice->end_ns);
    return true;
}

static bool is_own_metric(const void *unused, const cb_track *track) {
    (void)unused;
    return track->unified && track->basis != CB_FROM_MERGE;
}

static bool rewrite(cb_stream *trace, char **bytes, size_t *size, cb_diag *diag) {
    cb_stream table = {0};
    require(load_bytes(&table, TABLE, strlen(TABLE), &(cb_load_options){.device = &device}, diag));
    cb_placement placement = {&table};
    cb_output output = {.stream = open_memstream(bytes, size), .name = "memory"};
    cb_write_result added;
    const bool ok =
        cb_stream_select(trace, is_own_metric, NULL, diag) && cb_stream_check(trace, diag) &&
        cb_write_trace(&(cb_write_request){trace, true, &placement, 1}, &output, &added, diag);
    fclose(output.stream);
    cb_stream_close(&table);
    return ok;
}

/* False when the trace is refused. */
static bool process(const void *data, size_t size, char **out, size_t *out_size) {
    cb_diag diag = {0};
    cb_stream stream = {.source.options.read.catalog = &cb_builtin_catalog};
    cb_slice_decoder *markers = cb_slices_new((cb_slice_sink){.on_slice = check_marker});
    require(cb_input_from_bytes(&stream.source.input, "fuzz", data, size, &diag));
    const bool known = cb_is_trace(&stream.source.input);
    bool ok =
        cb_stream_load(&stream, &(cb_load_options){&device, NULL, cb_slices_feed, markers}, &diag);
    require(ok ? known : diag.message[0] != '\0');
    if (ok) {
        cb_slices_finish(markers, &diag);
        check_stream(&(cb_placement){&stream}, false);
        ok = rewrite(&stream, out, out_size, &diag);
    }
    cb_slices_free(markers);
    cb_stream_close(&stream);
    return ok;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *once = NULL, *twice = NULL;
    size_t once_size = 0, twice_size = 0;
    if (process(data, size, &once, &once_size)) {
        require(process(once, once_size, &twice, &twice_size) && once_size == twice_size &&
                memcmp(once, twice, once_size) == 0);
    }
    free(once);
    free(twice);
    return 0;
}
