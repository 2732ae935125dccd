#include "catalog/plan.h"

#include "base/map.h"
#include "base/text.h"
#include "catalog/compile.h"
#include "catalog/match.h"

#include <math.h>
#include <stdlib.h>

typedef struct binder binder;

/* The source, as it reads on one of the GPUs that it may be. */
typedef struct {
    const binder *owner;
    const cb_gpu *gpu;
    const cb_counter *const *meanings;
    cb_map spec_by_key;
    cb_binding best; /* for the metric at hand; without a mapping when none applies */
} product;

struct binder {
    cb_plan *plan;
    const cb_catalog *catalog;
    const cb_descriptor *descriptor;
    const cb_gpu_info *gpu_info;
    cb_matching matching;
    product *products;
    cb_compiled compiled;
    cb_diag cause;
};

typedef struct {
    const cb_mapping *mapping;
    const cb_metric *metric;
    size_t family; /* the place of the first mapping of its metric and instance */
} candidate;

static bool usable(const binder *b, size_t spec) {
    const cb_match_status status = b->matching.matches[spec].status;
    return (status == CB_MATCH_FOUND || status == CB_MATCH_AMBIGUOUS) &&
           !b->descriptor->specs.items[spec].unsampled;
}

static bool supplies(const void *source, const char *key, cb_supplied *supplied) {
    const product *p = source;
    size_t index = 0;
    if (!cb_map_get(&p->spec_by_key, key, strlen(key), &index) || !usable(p->owner, index)) {
        return false;
    }
    const cb_spec *spec = &p->owner->descriptor->specs.items[index];
    *supplied =
        (cb_supplied){(uint32_t)index, p->meanings[index], spec->name, spec->unit, spec->reading};
    return true;
}

static bool index_product(binder *b, size_t which) {
    const size_t specs = b->descriptor->specs.count;
    product *p = &b->products[which];
    *p = (product){.owner = b,
                   .gpu = b->matching.gpus.items[which],
                   .meanings = b->matching.meanings + which * specs};
    for (size_t i = 0, other = 0; i < specs; i++) {
        const char *key = p->meanings[i] != NULL ? p->meanings[i]->key : NULL;
        if (key == NULL) {
            continue;
        }
        const bool settled = cb_map_get(&p->spec_by_key, key, strlen(key), &other) &&
                             b->matching.matches[other].status == CB_MATCH_FOUND;
        if (!settled && !cb_map_put(&p->spec_by_key, key, strlen(key), i)) {
            return false;
        }
    }
    return true;
}

static void name_missing_counter(const product *p, const cb_counter *counter, cb_buf *out) {
    size_t index = 0;
    cb_buf_printf(out, "'%s'", counter->name);
    if (cb_map_get(&p->spec_by_key, counter->key, strlen(counter->key), &index)) {
        const cb_match *match = &p->owner->matching.matches[index];
        cb_buf_printf(out, " (%s)",
                      match->status == CB_MATCH_FOUND ? "described but not sampled" : match->note);
    }
}

static const char *describe_missing(binder *b, const product *p) {
    const cb_compiled *compiled = &b->compiled;
    const size_t counters = compiled->missing_counters.count;
    cb_buf text = {0}, item = {0};
    for (size_t i = 0; i < counters + compiled->missing_constants.count; i++) {
        cb_buf_clear(&item);
        if (i < counters) {
            name_missing_counter(p, compiled->missing_counters.items[i], &item);
        } else {
            cb_buf_printf(&item, "--const %s=VALUE",
                          compiled->missing_constants.items[i - counters]->name);
        }
        if (strstr(cb_buf_text(&text), cb_buf_text(&item)) == NULL) {
            cb_buf_join(&text, " and ", cb_buf_text(&item));
        }
    }
    const char *missing = cb_arena_printf(&b->plan->arena, "needs %s", cb_buf_text(&text));
    b->plan->arena.failed |= text.failed || item.failed;
    cb_buf_free(&text);
    cb_buf_free(&item);
    return missing;
}

static int ascending(const void *left, const void *right) {
    const uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

static void keep_program(binder *b, cb_binding *binding) {
    const size_t count = b->compiled.ops.count;
    const cb_op *ops = cb_arena_copy(&b->plan->arena, b->compiled.ops.items, count, sizeof *ops);
    uint32_t *inputs = cb_arena_alloc(&b->plan->arena, count, sizeof *inputs);
    if (ops == NULL || inputs == NULL) {
        return;
    }
    cb_program *program = &binding->program;
    size_t uses = 0;
    for (size_t i = 0; i < count; i++) {
        program->uses_interval |= ops[i].code == CB_OP_INTERVAL;
        if (ops[i].code == CB_OP_INPUT) {
            inputs[uses++] = ops[i].input;
        }
    }
    cb_sort(inputs, uses, sizeof *inputs, ascending);
    for (size_t i = 0; i < uses; i++) {
        if (i == 0 || inputs[i] != inputs[i - 1]) {
            inputs[binding->inputs.count++] = inputs[i];
        }
    }
    binding->inputs.items = inputs;
    program->ops.items = ops;
    program->ops.count = count;
    const bool scaled = count == 3 && ops[1].code == CB_OP_NUMBER && ops[2].code == CB_OP_MULTIPLY;
    program->direct = ops[0].code == CB_OP_INPUT && (count == 1 || scaled);
    program->input = ops[0].input;
    program->factor = scaled ? ops[1].number : 1;
}

/* Lower is closer to giving a value. */
static size_t shortfall(const binder *b, bool compiled) {
    if (!compiled) {
        return 2;
    }
    if (b->compiled.out_of_scope) {
        return SIZE_MAX;
    }
    if (b->compiled.missing_counters.count > 0) {
        return 2 + b->compiled.missing_counters.count;
    }
    return b->compiled.missing_constants.count > 0;
}

/* `candidates` are one metric's mappings, best first. */
static void bind_product(binder *b, product *p, const candidate *candidates, size_t count) {
    const cb_scope scope = {
        b->catalog, b->plan->vendor->name, p->gpu, b->plan->producer, b->gpu_info, supplies, p};
    size_t least = SIZE_MAX;
    p->best = (cb_binding){.status = CB_BINDING_NEEDS_COUNTER};
    for (const candidate *c = candidates; c < candidates + count && least > 0; c++) {
        if (!cb_applies_to_gpu(c->mapping->gpus, p->gpu) ||
            !cb_applies_to_producer(c->mapping->producers, scope.producer)) {
            continue;
        }
        const bool compiled =
            cb_compile_mapping(&scope, c->mapping, c->metric, &b->compiled, &b->cause);
        b->plan->arena.failed |= !compiled && b->cause.fault == CB_FAULT_MEMORY;
        const size_t lack = shortfall(b, compiled);
        if (lack >= least) {
            continue;
        }
        least = lack;
        p->best = (cb_binding){.metric = c->metric, .mapping = c->mapping, .missing = ""};
        p->best.status = lack == 0   ? CB_BINDING_READY
                         : lack == 1 ? CB_BINDING_NEEDS_CONSTANT
                                     : CB_BINDING_NEEDS_COUNTER;
        if (!compiled) {
            p->best.needs_unit = b->compiled.needs_unit;
            p->best.missing =
                cb_arena_printf(&b->plan->arena, "needs other input: %s", b->cause.message);
            continue;
        }
        keep_program(b, &p->best);
        if (lack > 0) {
            p->best.missing = describe_missing(b, p);
        }
    }
}

static bool same_program(const cb_program *a, const cb_program *b) {
    bool same = a->ops.count == b->ops.count;
    for (size_t i = 0; same && i < a->ops.count; i++) {
        const cb_op x = a->ops.items[i], y = b->ops.items[i];
        same = x.code == y.code && x.input == y.input &&
               (x.number == y.number || (isnan(x.number) && isnan(y.number)));
    }
    return same;
}

static bool has_inputs(const binder *b, const product *p, const cb_binding *binding) {
    for (size_t i = 0; i < binding->inputs.count; i++) {
        const cb_counter *counter = p->meanings[binding->inputs.items[i]];
        const bool ambiguous =
            b->matching.matches[binding->inputs.items[i]].status == CB_MATCH_AMBIGUOUS;
        if (counter == NULL ? !ambiguous
                            : cb_find_counter_by_key(b->catalog, counter->vendor, counter->key,
                                                     p->gpu, b->plan->producer) == NULL) {
            return false;
        }
    }
    return true;
}

static bool better(const cb_binding *a, const cb_binding *b) {
    return a->mapping != NULL && (b->mapping == NULL || a->status < b->status ||
                                  (a->status == b->status && a->inputs.count > b->inputs.count));
}

/* A value stands only if every GPU that could have given its inputs computes it that way. */
static cb_binding bind_metric(binder *b, const candidate *candidates, size_t count) {
    const size_t products = b->matching.gpus.count;
    cb_binding result = {.status = CB_BINDING_NEEDS_COUNTER};
    for (product *p = b->products; p < b->products + products; p++) {
        bind_product(b, p, candidates, count);
        result = better(&p->best, &result) ? p->best : result;
    }
    if (result.mapping == NULL) {
        return (cb_binding){candidates->metric, candidates->mapping, CB_BINDING_NEEDS_COUNTER,
                            .missing = "needs counters that this GPU or its driver does not have"};
    }
    for (const product *p = b->products;
         result.status < CB_BINDING_NEEDS_GPU && p < b->products + products; p++) {
        const bool gives = p->best.status < CB_BINDING_NEEDS_GPU;
        if (gives && same_program(&p->best.program, &result.program)) {
            const bool weaker = p->best.mapping->fidelity > result.mapping->fidelity;
            result.mapping = weaker ? p->best.mapping : result.mapping;
        } else if (has_inputs(b, p, &result)) {
            result.status = CB_BINDING_NEEDS_GPU;
            result.missing = "needs --device GPU, as the formula differs between products";
        }
    }
    if (result.status != CB_BINDING_READY) {
        result.program = (cb_program){0};
    }
    return result;
}

static int best_first(const void *left, const void *right) {
    const candidate *a = left, *b = right;
    if (a->metric != b->metric) {
        return a->metric < b->metric ? -1 : 1;
    }
    if (a->family != b->family) {
        return a->family < b->family ? -1 : 1;
    }
    if (a->mapping->layer != b->mapping->layer) {
        return a->mapping->layer > b->mapping->layer ? -1 : 1;
    }
    if (a->mapping->fidelity != b->mapping->fidelity) {
        return a->mapping->fidelity < b->mapping->fidelity ? -1 : 1;
    }
    return (a->mapping > b->mapping) - (a->mapping < b->mapping);
}

static size_t gather(binder *b, candidate *candidates) {
    cb_map families = {0};
    size_t count = 0;
    for (size_t i = 0; i < b->catalog->mappings.count; i++) {
        const cb_mapping *mapping = &b->catalog->mappings.items[i];
        if (!cb_equal(mapping->vendor, b->plan->vendor->name)) {
            continue;
        }
        const uint64_t family =
            cb_hash(cb_hash(CB_HASH_START, mapping->metric, strlen(mapping->metric) + 1),
                    mapping->instance, strlen(mapping->instance));
        size_t first = count;
        if (cb_map_get(&families, &family, sizeof family, &first)) {
            candidates[count] = (candidate){mapping, candidates[first].metric, first};
        } else {
            b->plan->arena.failed |= !cb_map_put(&families, &family, sizeof family, count);
            candidates[count] =
                (candidate){mapping, cb_find_metric(b->catalog, mapping->metric), count};
        }
        count++;
    }
    cb_map_free(&families);
    cb_sort(candidates, count, sizeof *candidates, best_first);
    return count;
}

/* A share of wall time needs the clock, which most drivers do not give. */
static void point_to_shares(binder *b, cb_binding *bindings, size_t count) {
    for (cb_binding *busy = bindings; busy < bindings + count; busy++) {
        const cb_metric *share = busy->status == CB_BINDING_NEEDS_COUNTER
                                     ? cb_share_beside(b->catalog, busy->metric)
                                     : NULL;
        for (size_t i = 0; share != NULL && i < count; i++) {
            if (bindings[i].metric == share && bindings[i].status != CB_BINDING_NEEDS_COUNTER) {
                busy->missing =
                    cb_arena_printf(&b->plan->arena, "%s; use %s, which leaves out idle time",
                                    busy->missing, share->name);
                break;
            }
        }
    }
}

static void bind_all(binder *b) {
    cb_arena *arena = &b->plan->arena;
    candidate *candidates = cb_arena_alloc(arena, b->catalog->mappings.count, sizeof *candidates);
    const size_t count = candidates != NULL ? gather(b, candidates) : 0;
    cb_binding *bindings = cb_arena_alloc(arena, count, sizeof *bindings);
    b->plan->bindings.items = bindings;
    for (size_t first = 0, end = 0; bindings != NULL && first < count; first = end) {
        while (end < count && candidates[end].family == candidates[first].family) {
            end++;
        }
        const cb_binding binding = bind_metric(b, candidates + first, end - first);
        bindings[b->plan->bindings.count++] = binding;
        for (size_t i = 0; binding.status == CB_BINDING_READY && i < binding.inputs.count; i++) {
            b->matching.matches[binding.inputs.items[i]].mapped = true;
        }
    }
    point_to_shares(b, bindings, b->plan->bindings.count);
}

static cb_binding bind_side(binder *b, const cb_check *check, bool right) {
    const cb_check_side side = cb_side_of_check(check, right);
    const cb_binding found = bind_metric(b, &(candidate){&side.mapping, &side.metric, 0}, 1);
    return (cb_binding){.status = found.status, .inputs = found.inputs, .program = found.program};
}

static void bind_checks(binder *b) {
    cb_bound_check *bound =
        cb_arena_alloc(&b->plan->arena, b->catalog->checks.count, sizeof *bound);
    b->plan->checks.items = bound;
    for (size_t i = 0; bound != NULL && i < b->catalog->checks.count; i++) {
        const cb_check *check = &b->catalog->checks.items[i];
        const bool has_sides = check->relation != CB_RELATION_ALIVE;
        if (!cb_equal(check->vendor, b->plan->vendor->name)) {
            continue;
        }
        *bound = (cb_bound_check){.check = check};
        if (!has_sides || ((bound->left = bind_side(b, check, false)).status == CB_BINDING_READY &&
                           (bound->right = bind_side(b, check, true)).status == CB_BINDING_READY &&
                           bound->left.inputs.count + bound->right.inputs.count > 0)) {
            b->plan->checks.count++;
            bound++;
        }
    }
}

static const cb_gpu_info NO_HINTS = {0};

bool cb_plan_match(cb_plan *plan, const cb_catalog *catalog, const cb_descriptor *descriptor,
                   const cb_gpu_info *gpu_info, cb_diag *diag) {
    *plan = (cb_plan){0};
    cb_matching unused;
    return cb_match_descriptor(plan, catalog, descriptor, gpu_info != NULL ? gpu_info : &NO_HINTS,
                               &unused, diag);
}

bool cb_plan_build(cb_plan *plan, const cb_catalog *catalog, const cb_descriptor *descriptor,
                   const cb_gpu_info *gpu_info, cb_diag *diag) {
    *plan = (cb_plan){0};
    binder b = {plan, catalog, descriptor, .gpu_info = gpu_info != NULL ? gpu_info : &NO_HINTS};
    if (!cb_match_descriptor(plan, catalog, descriptor, b.gpu_info, &b.matching, diag)) {
        return false;
    }
    const size_t products = plan->vendor != NULL ? b.matching.gpus.count : 0;
    b.products = cb_arena_alloc(&plan->arena, products, sizeof *b.products);
    for (size_t i = 0; b.products != NULL && i < products; i++) {
        plan->arena.failed |= !index_product(&b, i);
    }
    if (plan->vendor != NULL && b.products != NULL && !plan->arena.failed) {
        bind_all(&b);
        bind_checks(&b);
    }
    for (size_t i = 0; b.products != NULL && i < products; i++) {
        cb_map_free(&b.products[i].spec_by_key);
    }
    cb_compiled_free(&b.compiled);
    return !plan->arena.failed || cb_fail_memory(diag);
}

void cb_plan_free(cb_plan *plan) {
    cb_arena_free(&plan->arena);
    *plan = (cb_plan){0};
}
