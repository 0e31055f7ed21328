// The choice between SIMD kernels and their scalar twins, made at run time.
#pragma once

#include <stdbool.h>

#if defined(__x86_64__) && !defined(SS_NO_SIMD)
#define SS_HAS_AVX2 1
#define SS_TARGET_AVX2 __attribute__((target("avx2")))
#else
#define SS_HAS_AVX2 0
#endif

// For plain loops that the compiler vectorises: a second copy for AVX2, which the loader picks.
#if SS_HAS_AVX2 && defined(__linux__) && !defined(__clang__)
#define SS_ALSO_AVX2 __attribute__((target_clones("avx2", "default")))
#else
#define SS_ALSO_AVX2
#endif

bool ss_use_avx2(void);

// False forces the scalar twins.
void ss_allow_simd(bool allowed);
