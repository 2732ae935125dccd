/* Runs every decoder over a trace, and checks what the normalizer and the rewriter promise. */
#include "bridge/context.h"
#include "bridge/perfetto/slices.h"
#include "bridge/perfetto/stages.h"
#include "bridge/write/rewriter.h"

#include <math.h>
#include <stdlib.h>

static const cb_spec spare_specs[] = {{3, "GPU % Utilization", "%", ""}};
static const cb_descriptor fallback = {.specs = {spare_specs, 1}};
static const cb_normalize_options options = {
    .catalog = &cb_builtin_catalog, .fallback = &fallback, .vendor_tracks = CB_VENDOR_TRACKS_ALL};

typedef struct {
    cb_stage_decoder stages;
    cb_slice_decoder *slices;
    int64_t *ends; /* by track */
} observer;

static void require(bool holds) {
    if (!holds) {
        abort();
    }
}

static bool check_stage(void *user, const cb_trace_stage *item, cb_diag *diag) {
    (void)user;
    (void)diag;
    require(item->stage.queue != NULL && item->stage.name != NULL && item->stage.duration_ns >= 0);
    return true;
}

static bool check_slice(void *user, const cb_slice *slice, cb_diag *diag) {
    (void)user;
    (void)diag;
    require(strlen(slice->name) <= CB_MAX_NAME_BYTES && slice->start_ns <= slice->end_ns);
    return true;
}

static bool check_row(void *user, const cb_row *row, cb_diag *diag) {
    (void)diag;
    observer *self = user;
    for (size_t i = 0; i < row->count; i++) {
        require(self->ends[row->first + i] <= row->start_ns && row->start_ns < row->end_ns &&
                !isinf(row->values[i]));
        self->ends[row->first + i] = row->end_ns;
    }
    return true;
}

static bool feed(void *user, const cb_packet *packet, cb_diag *diag) {
    observer *self = user;
    return cb_stages_feed(&self->stages, packet, diag) &&
           cb_slices_feed(self->slices, packet, diag);
}

static void observe(const cb_scan *scan, cb_diag *diag) {
    cb_normalizer *normalizer = cb_normalizer_new(scan, &options, diag);
    require(normalizer != NULL);
    observer self = {.stages = {.on_stage = check_stage},
                     .slices = cb_slices_new((cb_slice_sink){.on_slice = check_slice}),
                     .ends = calloc(cb_normalizer_tracks(normalizer).count + 1, sizeof(int64_t))};
    if (cb_normalizer_run(normalizer, &(cb_row_sink){check_row, feed, &self}, diag)) {
        cb_slices_finish(self.slices, diag);
        cb_normalizer_summarize(normalizer, diag);
    }
    free(self.ends);
    cb_slices_free(self.slices);
    cb_stages_free(&self.stages);
    cb_normalizer_free(normalizer);
}

static bool rewrite(const cb_scan *scan, char **bytes, size_t *size, cb_diag *diag) {
    static int64_t times[] = {0, 5, 1000000000000, INT64_MAX};
    static double values[] = {1, NAN, 2, 0};
    static cb_axis axis = {{times, 4, 4}, 1};
    static const cb_line line = {{&axis, values, 4, 4}};
    static const cb_stage stage = {1000000000000, 5, "queue", "stage", 7};
    static const cb_added_track tracks[] = {
        {{.base = "gpu.utilization", .unified = true, .on_gpu = true}, &line},
        {{.base = "dsp.utilization", .unified = true}, &line}};
    static const cb_added_source source = {
        .origin = {.name = "fuzz", .hash = "1"}, .tracks = {tracks, 2}, .stages = {&stage, 1}};
    const cb_rewrite_request request = {.catalog = &cb_builtin_catalog,
                                        .scan = scan,
                                        .normalize = &options,
                                        .sources = {&source, 1}};
    cb_output output = {.stream = open_memstream(bytes, size), .name = "memory"};
    const bool ok = cb_rewrite(&request, &output, NULL, diag);
    fclose(output.stream);
    return ok;
}

/* False when the trace is refused. */
static bool process(const void *data, size_t size, char **out, size_t *out_size) {
    cb_diag diag = {0};
    cb_input input;
    cb_scan scan;
    require(cb_input_from_bytes(&input, "fuzz", data, size, &diag));
    const bool known = cb_is_trace(&input);
    bool ok = cb_scan_trace(&scan, &input, NULL, NULL, &diag);
    require(ok ? known : diag.message[0] != '\0');
    if (ok) {
        observe(&scan, &diag);
        ok = rewrite(&scan, out, out_size, &diag);
    }
    cb_scan_free(&scan);
    cb_input_close(&input);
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
