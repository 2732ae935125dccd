#include "bridge/compare/significance.h"

#include <math.h>

enum { SIMPSON_STEPS = 256, BISECTIONS = 40 };

void cb_runs_add(cb_runs *runs, double value) {
    double distance = value - runs->mean;
    runs->count++;
    runs->mean += distance / (double)runs->count;
    runs->squares += distance * (value - runs->mean);
}

/* With t = sqrt(df) tan(angle), Student's density is proportional to cos(angle)^(df - 1). */
static double area_up_to(double angle, double degrees_of_freedom) {
    double step = angle / SIMPSON_STEPS, sum = 0;
    for (int i = 0; i <= SIMPSON_STEPS; i++) {
        double weight = i == 0 || i == SIMPSON_STEPS ? 1 : 2 + 2 * (i % 2);
        sum += weight * pow(cos(i * step), degrees_of_freedom - 1);
    }
    return sum * step / 3;
}

double cb_student_t(double confidence, double degrees_of_freedom) {
    const double pi = acos(-1);
    const double whole =
        sqrt(pi) / 2 * exp(lgamma(degrees_of_freedom / 2) - lgamma((degrees_of_freedom + 1) / 2));
    double low = 0, high = pi / 2;
    for (int i = 0; i < BISECTIONS; i++) {
        double middle = (low + high) / 2;
        if (area_up_to(middle, degrees_of_freedom) < confidence * whole) {
            low = middle;
        } else {
            high = middle;
        }
    }
    return sqrt(degrees_of_freedom) * tan(low);
}

static double variance_of_mean(cb_runs runs) {
    return runs.squares / (double)(runs.count - 1) / (double)runs.count;
}

double cb_welch_margin(cb_runs before, cb_runs after, double confidence) {
    if (before.count < 2 || after.count < 2) {
        return NAN;
    }
    double variance = variance_of_mean(before) + variance_of_mean(after);
    if (variance == 0) {
        return 0;
    }
    double share = variance_of_mean(before) / variance;
    double degrees_of_freedom = 1 / (share * share / (double)(before.count - 1) +
                                     (1 - share) * (1 - share) / (double)(after.count - 1));
    return cb_student_t(confidence, degrees_of_freedom) * sqrt(variance);
}
