#include "catalog/match.h"

#include "base/map.h"
#include "catalog/unit.h"

/* The ranks of a name's meanings add up; lower is better. */
enum { RANK_ALIAS = 1, RANK_ANY_PRODUCER = 2, RANK_OLD = 4, RANK_NONE = 8 };

typedef struct {
    const cb_catalog *catalog;
    const cb_vendor_info *vendor; /* NULL for any */
    const cb_producer *producer;
    const cb_gpu *gpu;
    bool any_unit;
} context;

typedef struct {
    const cb_counter *counter;
    const cb_counter *rival; /* another counter with an equal claim to the name */
    const cb_counter *older; /* another counter that once had the name */
    int rank;
} meaning;

static bool unit_fits(const char *stated, const char *known) {
    cb_unit a, b;
    if (!cb_given(stated) || !cb_given(known)) {
        return true;
    }
    return cb_unit_parse(stated, &a) && cb_unit_parse(known, &b) ? cb_unit_convertible(a, b)
                                                                 : cb_same_name(stated, known);
}

static bool same_key(const cb_counter *a, const cb_counter *b) { return cb_equal(a->key, b->key); }

static void consider(meaning *best, const cb_counter *counter, int rank) {
    if (rank < best->rank) {
        *best = (meaning){.counter = counter, .rank = rank, .older = best->older};
    } else if (rank == best->rank && best->counter != NULL && !same_key(counter, best->counter)) {
        best->rival = counter;
    }
}

static meaning look_up(const context *in, const cb_spec *spec) {
    static const cb_alias own_name = {0};
    const cb_index hits = cb_index_range(in->catalog->by_name, spec->name);
    meaning best = {.rank = RANK_NONE};
    for (size_t i = 0; i < hits.count; i++) {
        const cb_index_entry hit = hits.items[i];
        const cb_counter *counter = &in->catalog->counters.items[hit.counter];
        const cb_alias *alias = hit.alias > 0 ? &counter->aliases.items[hit.alias - 1] : &own_name;
        if ((in->vendor != NULL && !cb_equal(counter->vendor, in->vendor->name)) ||
            !cb_applies_to_producer(counter->producers, in->producer) ||
            !cb_applies_to_producer(alias->producers, in->producer) ||
            !cb_applies_to_gpu(counter->gpus, in->gpu) ||
            !cb_applies_to_gpu(alias->gpus, in->gpu) ||
            !cb_same_name(cb_indexed_name(in->catalog, hit), spec->name) ||
            (!in->any_unit && !unit_fits(spec->unit, counter->unit))) {
            continue;
        }
        const bool general = counter->producers.count + alias->producers.count == 0;
        consider(&best, counter,
                 (hit.alias > 0 ? RANK_ALIAS : 0) + (general ? RANK_ANY_PRODUCER : 0) +
                     (alias->old ? RANK_OLD : 0));
        if (alias->old && (best.older == NULL || !same_key(counter, best.counter))) {
            best.older = counter;
        }
    }
    return best;
}

static size_t known_names(const context *in, const cb_descriptor *descriptor) {
    size_t known = 0;
    for (size_t i = 0; i < descriptor->specs.count; i++) {
        known += look_up(in, &descriptor->specs.items[i]).counter != NULL;
    }
    return known;
}

static size_t old_names(const context *in, const cb_descriptor *descriptor) {
    size_t old = 0;
    for (size_t i = 0; i < descriptor->specs.count; i++) {
        old += (look_up(in, &descriptor->specs.items[i]).rank & RANK_OLD) != 0;
    }
    return old;
}

/* A driver with a source name of its own is the least likely author of names that came without it.
 */
static int likelihood(const cb_producer *producer) {
    return producer->is_default ? 2 : producer->source_names.count == 0;
}

/* Of two producers that know as many names: the one that still uses them, else the usual one. */
static bool wins_tie(const context *rival, const context *in, const cb_descriptor *descriptor) {
    const size_t ours = old_names(rival, descriptor), theirs = old_names(in, descriptor);
    return ours != theirs ? ours < theirs : likelihood(rival->producer) > likelihood(in->producer);
}

/* The vendor's producer that knows the most names. A given one wins a tie. */
static void choose_producer(context *in, const cb_descriptor *descriptor, bool from_perfetto) {
    const cb_producer *const given = in->producer;
    size_t most = given != NULL ? known_names(in, descriptor) : 0;
    context trial = *in;
    for (size_t i = 0; i < in->catalog->producers.count; i++) {
        const cb_producer *producer = trial.producer = &in->catalog->producers.items[i];
        if (!cb_equal(producer->vendor, in->vendor->name) ||
            (from_perfetto && !producer->is_default && producer->source_names.count == 0) ||
            (given != NULL && (producer == given || most == descriptor->specs.count))) {
            continue;
        }
        const size_t known = known_names(&trial, descriptor);
        if (in->producer == NULL || known > most ||
            (known == most && given == NULL && wins_tie(&trial, in, descriptor))) {
            in->producer = producer;
            most = known;
        }
    }
}

static bool has_telling_name(context in, const cb_descriptor *descriptor) {
    in.any_unit = true;
    for (size_t i = 0; i < descriptor->specs.count; i++) {
        const cb_counter *counter = look_up(&in, &descriptor->specs.items[i]).counter;
        if (counter != NULL && !counter->common) {
            return true;
        }
    }
    return false;
}

static bool has_producers(const context *in) {
    for (size_t i = 0; i < in->catalog->producers.count; i++) {
        if (cb_equal(in->catalog->producers.items[i].vendor, in->vendor->name)) {
            return true;
        }
    }
    return false;
}

/* A vendor none of whose producers can have made the descriptor has no vote. */
static void vote(context *in, const cb_descriptor *descriptor, bool from_perfetto) {
    context best = *in;
    size_t most = 0;
    bool tied = false;
    for (size_t i = 0; i < in->catalog->vendors.count; i++) {
        context candidate = {.catalog = in->catalog, .vendor = &in->catalog->vendors.items[i]};
        choose_producer(&candidate, descriptor, from_perfetto);
        /* A known name in the wrong unit still tells whose descriptor this is. */
        candidate.any_unit = true;
        const size_t known = known_names(&candidate, descriptor);
        candidate.any_unit = false;
        if ((candidate.producer == NULL && has_producers(&candidate)) ||
            !has_telling_name(candidate, descriptor)) {
            continue;
        }
        tied = known == most || (known < most && tied);
        if (known > most) {
            best = candidate;
            most = known;
        }
    }
    if (!tied && most > 0) {
        *in = best;
    }
}

static bool identify(context *in, const cb_descriptor *descriptor, const cb_gpu_info *gpu_info,
                     cb_diag *diag) {
    const cb_catalog *catalog = in->catalog;
    const cb_gpu *gpu = cb_find_gpu(catalog, gpu_info->gpu);
    const cb_producer *producer = cb_find_producer(catalog, gpu_info->producer);
    bool named_by_source = false;
    for (size_t i = 0; i < catalog->producers.count; i++) {
        if (cb_given(gpu_info->source_name) &&
            cb_strings_contain(catalog->producers.items[i].source_names, gpu_info->source_name)) {
            producer = &catalog->producers.items[i];
            named_by_source = true;
        }
    }
    const char *vendor = cb_given(gpu_info->vendor) ? gpu_info->vendor
                         : producer != NULL         ? producer->vendor
                         : gpu != NULL              ? gpu->vendor
                                                    : NULL;
    const bool from_perfetto =
        cb_given(gpu_info->source_name) ||
        (!gpu_info->fixed_ids && descriptor->specs.count > 0 && descriptor->specs.items[0].id >= 0);
    if (vendor == NULL) {
        vote(in, descriptor, from_perfetto);
        return true;
    }
    in->vendor = cb_find_vendor(catalog, vendor);
    if (in->vendor == NULL) {
        return cb_fail(diag, "unknown vendor '%s'; `cbridge catalog matrix` lists them", vendor);
    }
    in->producer =
        producer != NULL && cb_equal(producer->vendor, in->vendor->name) ? producer : NULL;
    /* A profile names the GPU's usual driver, but this source may come from another. */
    if (in->producer == NULL || (from_perfetto && !named_by_source)) {
        choose_producer(in, descriptor, from_perfetto);
    }
    in->gpu = gpu != NULL && cb_equal(gpu->vendor, in->vendor->name) ? gpu : NULL;
    return true;
}

/* The GPUs that have every name that any of them has; all of them if none does. */
static cb_gpu_list possible_gpus(context in, const cb_descriptor *descriptor, cb_arena *arena) {
    if (in.gpu != NULL || in.vendor == NULL) {
        return (cb_gpu_list){cb_arena_copy(arena, &in.gpu, 1, sizeof in.gpu), 1};
    }
    const cb_gpu_list all = cb_distinct_gpus(in.catalog, in.vendor->name, arena);
    const cb_gpu **kept = cb_arena_alloc(arena, all.count, sizeof *kept);
    in.any_unit = true;
    const size_t known = known_names(&in, descriptor);
    size_t count = 0;
    for (size_t i = 0; kept != NULL && i < all.count; i++) {
        in.gpu = all.items[i];
        if (known_names(&in, descriptor) == known) {
            kept[count++] = in.gpu;
        }
    }
    return count > 0 ? (cb_gpu_list){kept, count} : all;
}

static void mark_wrong_unit(cb_match *match, const cb_spec *spec, const cb_counter *counter,
                            cb_arena *arena) {
    match->status = CB_MATCH_UNIT;
    match->note = cb_arena_printf(arena, "its unit is %s, but the catalog's '%s' is in %s",
                                  spec->unit, counter->name, counter->unit);
}

static void explain_unknown(context in, const cb_spec *spec, cb_match *match,
                            const cb_counter **meant, cb_arena *arena) {
    in.any_unit = true;
    const cb_counter *counter = in.vendor != NULL ? look_up(&in, spec).counter : NULL;
    if (counter != NULL) {
        *meant = counter;
        mark_wrong_unit(match, spec, counter, arena);
        return;
    }
    counter = look_up(&(context){.catalog = in.catalog, .any_unit = true}, spec).counter;
    if (counter == NULL) {
        match->note = "not in the catalog";
    } else if (in.vendor == NULL) {
        match->note = cb_arena_printf(arena,
                                      "%s has a counter of this name, but the names do not show "
                                      "whose it is; --device, or --vendor for an export, says so",
                                      counter->vendor);
    } else {
        match->note = cb_arena_printf(arena, "a name of %s, but not of %s", counter->vendor,
                                      in.producer != NULL ? in.producer->title : in.vendor->title);
    }
}

/* Reads the name on each possible GPU. A current meaning on any of them beats an old one. */
static int match_name(context in, const cb_spec *spec, cb_gpu_list gpus, cb_match *match,
                      const cb_counter **meanings, size_t stride, cb_arena *arena) {
    meaning all = {.rank = RANK_NONE};
    const cb_counter *older = NULL, *rival_on_one_gpu = NULL;
    for (size_t i = 0; in.vendor != NULL && i < gpus.count; i++) {
        in.gpu = gpus.items[i];
        const meaning here = look_up(&in, spec);
        if (here.counter != NULL) {
            const int age = here.rank & RANK_OLD;
            rival_on_one_gpu = age < all.rank ? NULL : rival_on_one_gpu;
            consider(&all, here.counter, age);
            rival_on_one_gpu = age == all.rank && here.rival ? here.rival : rival_on_one_gpu;
            older = here.older != NULL && !same_key(here.older, all.counter) ? here.older : older;
            meanings[i * stride] = here.rival == NULL ? here.counter : NULL;
        }
    }
    in.gpu = NULL;
    if (all.counter == NULL && in.vendor != NULL) {
        all = look_up(&in, spec);
        rival_on_one_gpu = all.rival;
        match->note = "the catalog has it only for other GPUs";
    }
    const cb_counter *meant = all.counter;
    if (meant == NULL) {
        explain_unknown(in, spec, match, &meant, arena);
    } else if (all.rival != NULL || rival_on_one_gpu != NULL) {
        const cb_counter *rival = rival_on_one_gpu != NULL ? rival_on_one_gpu : all.rival;
        match->status = CB_MATCH_AMBIGUOUS;
        match->note = cb_arena_printf(
            arena, "the name is ambiguous: it may be %s or %s%s", meant->key, rival->key,
            all.rival != NULL && gpus.count > 1 ? "; --device tells" : "");
        return all.rank;
    } else {
        match->status = CB_MATCH_FOUND;
        match->counter = meant;
        if (older != NULL && !same_key(older, meant)) {
            match->note = cb_arena_printf(
                arena, "read by its current meaning; older drivers or tools used it for '%s'",
                older->name);
        }
    }
    for (size_t i = 0; i < gpus.count; i++) {
        meanings[i * stride] = meant;
    }
    return all.rank;
}

static void mark_repeated(cb_match *match) {
    match->status = CB_MATCH_REPEATED;
    match->counter = NULL;
    match->note = "ambiguous, as the descriptor has this counter more than once";
}

/* Two specs that are one counter are both set aside, unless only one has its current name. */
static bool find_repeats(const cb_descriptor *descriptor, cb_match *matches, const int *ranks) {
    cb_map first_by_counter = {0};
    bool ok = true;
    for (size_t i = 0, first = 0; ok && i < descriptor->specs.count; i++) {
        const cb_spec *spec = &descriptor->specs.items[i];
        const bool found = matches[i].status == CB_MATCH_FOUND;
        const char *key = found ? matches[i].counter->key : "";
        const uint64_t identity =
            found ? cb_hash(CB_HASH_START, key, strlen(key)) : cb_name_hash(spec->name);
        if (!cb_map_get(&first_by_counter, &identity, sizeof identity, &first)) {
            ok = cb_map_put(&first_by_counter, &identity, sizeof identity, i);
        } else if (found && (ranks[i] & RANK_OLD) != (ranks[first] & RANK_OLD)) {
            const bool is_old = (ranks[i] & RANK_OLD) != 0;
            mark_repeated(&matches[is_old ? i : first]);
            ok = is_old || cb_map_put(&first_by_counter, &identity, sizeof identity, i);
        } else if (found || (cb_given(spec->name) &&
                             cb_same_name(spec->name, descriptor->specs.items[first].name))) {
            mark_repeated(&matches[i]);
            mark_repeated(&matches[first]);
        }
    }
    cb_map_free(&first_by_counter);
    return ok;
}

static void describe(const context *in, const cb_spec *spec, cb_match *match) {
    const cb_counter *counter = match->counter;
    cb_unit unit;
    const bool own_unit =
        counter == NULL || !cb_given(counter->unit) || cb_unit_parse(spec->unit, &unit);
    match->unit = own_unit ? spec->unit : counter->unit;
    match->reading =
        spec->reading == CB_READING_UNKNOWN && counter != NULL ? counter->reading : spec->reading;
    const cb_stamp usual = in->producer != NULL ? in->producer->stamps : CB_STAMP_UNKNOWN;
    match->stamp = spec->stamp != CB_STAMP_UNKNOWN ? spec->stamp
                   : usual != CB_STAMP_UNKNOWN     ? usual
                                                   : CB_STAMP_END;
}

bool cb_match_descriptor(cb_plan *plan, const cb_catalog *catalog, const cb_descriptor *descriptor,
                         const cb_gpu_info *gpu_info, cb_matching *out, cb_diag *diag) {
    context in = {.catalog = catalog};
    if (!identify(&in, descriptor, gpu_info, diag)) {
        return false;
    }
    cb_arena *arena = &plan->arena;
    const size_t specs = descriptor->specs.count;
    out->gpus = possible_gpus(in, descriptor, arena);
    out->matches = cb_arena_alloc(arena, specs, sizeof *out->matches);
    out->meanings = cb_arena_alloc(arena, specs * out->gpus.count, sizeof *out->meanings);
    int *ranks = cb_arena_alloc(arena, specs, sizeof *ranks);
    if (arena->failed) {
        return cb_fail_memory(diag);
    }
    for (size_t i = 0; i < specs; i++) {
        const cb_spec *spec = &descriptor->specs.items[i];
        cb_match *match = &out->matches[i];
        const cb_counter *fixed = gpu_info->fixed_ids && in.vendor != NULL
                                      ? cb_find_counter_by_id(catalog, in.vendor->name, spec->id)
                                      : NULL;
        match->note = "";
        if (fixed == NULL) {
            ranks[i] = match_name(in, spec, out->gpus, match, out->meanings + i, specs, arena);
        } else if (unit_fits(spec->unit, fixed->unit)) {
            *match = (cb_match){.status = CB_MATCH_FOUND, .counter = fixed, .note = ""};
        } else {
            mark_wrong_unit(match, spec, fixed, arena);
        }
        for (size_t g = 0; fixed != NULL && g < out->gpus.count; g++) {
            out->meanings[g * specs + i] = fixed;
        }
        describe(&in, spec, match);
    }
    plan->vendor = in.vendor;
    plan->producer = in.producer;
    plan->gpu = in.gpu;
    plan->matches.items = out->matches;
    plan->matches.count = specs;
    return find_repeats(descriptor, out->matches, ranks) || cb_fail_memory(diag);
}
