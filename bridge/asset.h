/* Files compiled into the library: everything in a folder named `assets` under bridge/. */
#ifndef CB_BRIDGE_ASSET_H
#define CB_BRIDGE_ASSET_H

typedef struct {
    const char *name; /* without its folder */
    const char *text;
} cb_asset_file;

/* Made by the build; ends in a NULL name. */
extern const cb_asset_file cb_assets[];

/* NULL when there is no such file. */
const char *cb_asset(const char *name);

#endif
