// Detects at run time whether the SIMD kernels may run.
#include "base/cpu.h"

#include <stdatomic.h>

static atomic_bool simd_allowed = true;

#ifdef __x86_64__
#define SIMD_NAME "avx2"
#define SIMD_RUNS                                                                                  \
    (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") &&                           \
     __builtin_cpu_supports("fma"))
#else
#define SIMD_NAME "neon"
#define SIMD_RUNS true // It is part of every 64-bit Arm.
#endif

bool ss_use_simd(void) {
    return SS_HAS_SIMD && simd_allowed && SIMD_RUNS;
}

const char *ss_kernels_name(void) {
    return ss_use_simd() ? SIMD_NAME : "scalar";
}

void ss_allow_simd(bool allowed) {
    simd_allowed = allowed;
}
