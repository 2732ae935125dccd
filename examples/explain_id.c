/* Explains a counter id of a device.
 *   cc explain_id.c $(pkg-config --cflags --libs cbridge) -o explain_id
 *   ./explain_id adreno-660 145 */
#include <cbridge.h>

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: explain_id DEVICE ID\n", stderr);
        return 2;
    }
    cbridge *cb = cbridge_new();
    if (cb == NULL) {
        return 1;
    }
    cbridge_set_results(cb, stdout, false);
    const cbridge_lookup_options options = {.device = {.device = argv[1]}};
    const cbridge_status status = cbridge_catalog_show(cb, argv[2], &options);
    if (status != CBRIDGE_OK) {
        fprintf(stderr, "%s\n", cbridge_error(cb));
    }
    cbridge_free(cb);
    return status == CBRIDGE_OK ? 0 : 1;
}
