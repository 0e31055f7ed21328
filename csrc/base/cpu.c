#include "base/cpu.h"

#include <stdatomic.h>

static atomic_bool simd_allowed = true;

bool ss_use_avx2(void) {
#if SS_HAS_AVX2
    return simd_allowed && __builtin_cpu_supports("avx2");
#else
    return false;
#endif
}

void ss_allow_simd(bool allowed) {
    simd_allowed = allowed;
}
