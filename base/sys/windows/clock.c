#include "base/sys/clock.h"

#include "base/sys/windows/errors.h"

int64_t cb_now(void) {
    LARGE_INTEGER ticks, rate;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&rate);
    return ticks.QuadPart / rate.QuadPart * CB_SECOND +
           ticks.QuadPart % rate.QuadPart * CB_SECOND / rate.QuadPart;
}

void cb_sleep(int64_t ns) {
    for (const int64_t end = cb_now() + ns; ns > 0; ns = end - cb_now()) {
        Sleep(ns < CB_SECOND ? (DWORD)(ns / CB_MILLISECOND) + 1 : 1000);
    }
}
