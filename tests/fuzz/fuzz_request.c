#include "bridge/open/server.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const cb_served SERVED = {"127.0.0.1:9001", "/secret/t.pftrace", "https://ui.example"};
    static const char ASKS[] = "GET /secret/t.pftrace ";
    char *text = calloc(size + 1, 1);
    memcpy(text, data, size);
    if (cb_judge_request(&SERVED, text) == CB_REQUEST_FILE &&
        strncmp(text, ASKS, strlen(ASKS)) != 0) {
        abort();
    }
    free(text);
    return 0;
}
