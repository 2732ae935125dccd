/* How sure a difference between two sets of runs is. */
#ifndef CB_BRIDGE_COMPARE_SIGNIFICANCE_H
#define CB_BRIDGE_COMPARE_SIGNIFICANCE_H

#include <stddef.h>

/* Start from {0}. */
typedef struct {
    size_t count;
    double mean, squares; /* the sum of squared distances from the mean */
} cb_runs;

void cb_runs_add(cb_runs *runs, double value);
/* The t with `confidence` (0 to 1) of Student's distribution between -t and t. */
double cb_student_t(double confidence, double degrees_of_freedom);
/* Half the width of Welch's interval for the difference of the means; NaN below two runs each. */
double cb_welch_margin(cb_runs before, cb_runs after, double confidence);

#endif
