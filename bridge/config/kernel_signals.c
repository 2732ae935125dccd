#include "bridge/config/kernel_signals.h"

#include "base/text.h"
#include "catalog/lookup.h"

/* A fingerprint ends in "BUILD:TYPE/KEYS". */
static bool is_debug_build(const cb_profile *profile) {
    return strstr(profile->build, ":userdebug/") != NULL || strstr(profile->build, ":eng/") != NULL;
}

static cb_kernel_reach reach_of(const cb_kernel_signal *signal, const cb_profile *profile) {
    const char *source = cb_given(signal->event) ? CB_SOURCE_FTRACE : signal->data_source;
    if (!cb_given(source) || cb_profile_has_source(profile, source) == CB_EVIDENCE_NO) {
        return CB_KERNEL_NEVER;
    }
    const bool retail = signal->retail_api > 0 &&
                        (profile->android_sdk == 0 || profile->android_sdk >= signal->retail_api);
    return retail || is_debug_build(profile) ? CB_KERNEL_ALLOWED : CB_KERNEL_DEBUG_BUILD;
}

cb_kernel_reach cb_kernel_reach_of(const cb_catalog *catalog, const cb_profile *profile,
                                   const char *metric) {
    cb_kernel_reach best = CB_KERNEL_NEVER;
    size_t at = 0;
    for (const cb_kernel_signal *s; (s = cb_next_signal_of(catalog, metric, &at)) != NULL;) {
        const cb_kernel_reach reach = reach_of(s, profile);
        best = reach > best ? reach : best;
    }
    return best;
}

static void ask_for_event(cb_node *root, const char *event, cb_arena *arena) {
    cb_node *ftrace = cb_node_first(cb_source_named(root, CB_SOURCE_FTRACE), "ftrace_config");
    cb_node *last = cb_node_first(ftrace, "ftrace_events");
    while (last != NULL && cb_node_next(last) != NULL) {
        last = cb_node_next(last);
    }
    if (!cb_asks_for_event(root, event)) {
        cb_node_move_after(ftrace, cb_node_add_text(arena, ftrace, "ftrace_events", event), last);
    }
}

void cb_ask_for_allowed_events(cb_node *root, const cb_catalog *catalog, const cb_profile *profile,
                               cb_arena *arena) {
    for (size_t i = 0; i < catalog->signals.count; i++) {
        const cb_kernel_signal *signal = &catalog->signals.items[i];
        if (cb_given(signal->event) && reach_of(signal, profile) == CB_KERNEL_ALLOWED) {
            ask_for_event(root, signal->event, arena);
        }
    }
}

static void ask_for_source(cb_node *root, const cb_node *model, const cb_kernel_signal *signal,
                           cb_arena *arena) {
    if (cb_asks_for_kernel_signal(root, signal)) {
        return;
    }
    cb_node *config = cb_source_named(root, signal->data_source);
    if (config == NULL) {
        config = cb_node_add(arena, cb_node_add(arena, root, "data_sources"), "config");
        cb_node_add_text(arena, config, "name", signal->data_source);
    }
    const cb_node *copy = cb_tree_copy(arena, cb_source_named(model, signal->data_source));
    if (config != NULL && copy != NULL) {
        config->first = copy->first;
        config->last = copy->last;
    }
}

static void add_once(cb_buf *names, const char *name) {
    if (strstr(cb_buf_text(names), name) == NULL) {
        cb_buf_join(names, ", ", name);
    }
}

void cb_ask_for_kernel_metric(cb_node *root, const cb_node *model, const cb_catalog *catalog,
                              const cb_profile *profile, cb_kernel_metric wanted, cb_arena *arena,
                              cb_diag *diag) {
    const char *metric = wanted.name;
    cb_buf allowed = {0}, refused = {0};
    size_t at = 0;
    for (const cb_kernel_signal *s; (s = cb_next_signal_of(catalog, metric, &at)) != NULL;) {
        const cb_kernel_reach reach = reach_of(s, profile);
        if (reach < (wanted.outright ? CB_KERNEL_DEBUG_BUILD : CB_KERNEL_ALLOWED)) {
            continue;
        }
        /* Asking is harmless, and a vendor may allow more than Android does. */
        if (cb_given(s->event)) {
            ask_for_event(root, s->event, arena);
        } else {
            ask_for_source(root, model, s, arena);
        }
        add_once(reach == CB_KERNEL_ALLOWED ? &allowed : &refused, cb_given(s->event) ? s->event
                                                                   : cb_given(s->setting)
                                                                       ? s->setting
                                                                       : s->data_source);
    }
    if (allowed.size == 0) {
        cb_warn(diag, "a retail build will refuse what gives %s (%s); use a userdebug build",
                metric, cb_buf_text(&refused));
    } else if (wanted.outright) {
        cb_inform(diag, "%s comes from the kernel, if the driver sends %s%s%s", metric,
                  cb_buf_text(&allowed), refused.size > 0 ? "; a retail build will refuse " : "",
                  cb_buf_text(&refused));
    }
    cb_buf_free(&allowed);
    cb_buf_free(&refused);
}
