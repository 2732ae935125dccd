#include "bridge/derive/resample.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SAME_SAMPLE_PARTS = 10 };

bool cb_queue_sample(cb_sample_queue *queue, cb_queued_sample sample, size_t most) {
    queue->first += queue->samples.count - queue->first > most;
    if (queue->first > queue->samples.count / 2) {
        queue->samples.count -= queue->first;
        memmove(queue->samples.items, queue->samples.items + queue->first,
                queue->samples.count * sizeof sample);
        queue->first = 0;
    }
    queue->until_ns = sample.range.end_ns;
    return CB_PUSH(queue->samples, sample);
}

double cb_resample(cb_sample_queue *queue, cb_range range, bool amounts) {
    const cb_queued_sample *samples = queue->samples.items;
    const size_t count = queue->samples.count;
    while (queue->first < count && samples[queue->first].range.end_ns <= range.start_ns) {
        queue->first++;
    }
    /* A profiler may stamp each counter of one sample a little later than the last. */
    const int64_t length_ns = cb_range_ns(range), slack_ns = length_ns / SAME_SAMPLE_PARTS;
    double sum = 0;
    int64_t covered_ns = 0;
    for (size_t i = queue->first; i < count && samples[i].range.start_ns < range.end_ns; i++) {
        const cb_range own = samples[i].range;
        if (llabs(own.start_ns - range.start_ns) <= slack_ns &&
            llabs(own.end_ns - range.end_ns) <= slack_ns) {
            return samples[i].value * (amounts ? (double)length_ns / (double)cb_range_ns(own) : 1);
        }
        if (!isnan(samples[i].value)) {
            const int64_t shared_ns = cb_overlap_ns(own, range);
            sum += samples[i].value * (double)shared_ns / (amounts ? (double)cb_range_ns(own) : 1);
            covered_ns += shared_ns;
        }
    }
    if (covered_ns == 0 || covered_ns < length_ns / 2) {
        return NAN;
    }
    return sum / (double)covered_ns * (amounts ? (double)length_ns : 1);
}
