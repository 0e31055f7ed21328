// The choice between SIMD kernels and their scalar twins, made at run time.
#pragma once

#include <stdbool.h>

#if defined(__x86_64__) && !defined(SS_NO_SIMD)
#define SS_HAS_AVX2 1
#define SS_TARGET_AVX2 __attribute__((target("avx2")))
#else
#define SS_HAS_AVX2 0
#endif

bool ss_use_avx2(void);

// False forces the scalar twins.
void ss_allow_simd(bool allowed);
