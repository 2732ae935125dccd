/* Turns a Mali's raw counts of bus beats into bandwidth.
 *   cc mali_bandwidth.c $(pkg-config --cflags --libs cbridge) -o mali_bandwidth
 *   echo 1000000 50000 20000 | ./mali_bandwidth mali-g715 mali.bus_bytes=32
 * Each line holds a sample's length in nanoseconds, its read beats and its write beats. */
#include <cbridge.h>

#include <stdlib.h>

static void print_samples(const cbridge_plan *plan) {
    size_t count = 0;
    const cbridge_track *tracks = cbridge_plan_tracks(plan, &count);
    double *results = calloc(count, sizeof *results);
    for (char line[256]; results != NULL && fgets(line, sizeof line, stdin) != NULL;) {
        char *at = line;
        const int64_t duration_ns = strtoll(at, &at, 10);
        const double read = strtod(at, &at), written = strtod(at, &at);
        cbridge_plan_evaluate(plan, (const double[]){read, written}, duration_ns, results);
        for (size_t i = 0; i < count; i++) {
            printf("%s %.0f %s\n", tracks[i].metric, results[i], tracks[i].unit);
        }
    }
    free(results);
}

int main(int argc, const char **argv) {
    if (argc < 2) {
        fputs("usage: mali_bandwidth GPU [NAME=VALUE...]\n", stderr);
        return 2;
    }
    cbridge *cb = cbridge_new();
    if (cb == NULL) {
        return 1;
    }
    const char *const counters[] = {"MaliExtBusRdBt", "MaliExtBusWrBt"};
    const cbridge_plan_options options = {
        .counters = {counters, 2},
        .device = {.device = argv[1], .constants = {argv + 2, (size_t)argc - 2}}};
    cbridge_plan *plan = NULL;
    const cbridge_status status = cbridge_plan_new(cb, &options, &plan);
    if (status == CBRIDGE_OK) {
        print_samples(plan);
    } else {
        fprintf(stderr, "%s\n", cbridge_error(cb));
    }
    cbridge_plan_free(plan);
    cbridge_free(cb);
    return status == CBRIDGE_OK ? 0 : 1;
}
