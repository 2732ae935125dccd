#include "bridge/asset.h"

#include "base/text.h"

const char *cb_asset(const char *name) {
    for (const cb_asset_file *file = cb_assets; file->name != NULL; file++) {
        if (cb_equal(file->name, name)) {
            return file->text;
        }
    }
    return NULL;
}
