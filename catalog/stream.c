#include "catalog/stream.h"

#include "base/text.h"

void cb_track_complete(cb_track *track) {
    const char **texts[] = {&track->base,      &track->label,       &track->instance,
                            &track->qualifier, &track->description, &track->unit,
                            &track->vendor,    &track->formula,     &track->caveat,
                            &track->group,     &track->unreliable};
    for (size_t i = 0; i < CB_COUNT_OF(texts); i++) {
        *texts[i] = *texts[i] != NULL ? *texts[i] : "";
    }
}

cb_track cb_metric_track(const cb_metric *metric) {
    return (cb_track){.base = metric->name,
                      .unit = metric->unit,
                      .description = metric->description,
                      .unified = true,
                      .metric = metric,
                      .on_gpu = cb_starts_with(metric->name, "gpu.")};
}

const char *cb_join_labels(cb_arena *arena, const char *outer, const char *inner) {
    if (!cb_given(outer)) {
        return inner != NULL ? inner : "";
    }
    return cb_given(inner) && !cb_same_name(outer, inner)
               ? cb_arena_printf(arena, "%s %s", outer, inner)
               : outer;
}

bool cb_track_shows_load(const cb_track *load, const cb_track *ratio) {
    return load->metric != NULL && cb_equal(load->metric->pressure, "load") &&
           load->fidelity != CB_FIDELITY_PROXY &&
           (ratio->unified ? strncmp(load->base, ratio->base, strcspn(ratio->base, ".") + 1) == 0
                           : load->on_gpu == ratio->on_gpu) &&
           cb_equal(load->label, ratio->label);
}
