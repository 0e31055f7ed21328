// The choice between SIMD kernels and their scalar twins, made at run time.
#pragma once

#include <stdbool.h>

#if defined(SS_NO_SIMD) || !(defined(__x86_64__) || defined(__aarch64__))
#define SS_HAS_SIMD 0
#else
#define SS_HAS_SIMD 1
#endif

// For plain loops that the compiler vectorises: a second copy for AVX2, which the loader picks.
#if SS_HAS_SIMD && defined(__x86_64__) && defined(__linux__) && !defined(__clang__)
#define SS_ALSO_AVX2 __attribute__((target_clones("avx2", "default")))
#else
#define SS_ALSO_AVX2
#endif

// For the helpers of such a loop, so that each copy of it compiles them for its own target.
#define SS_INLINE __attribute__((always_inline)) static inline

// Whether kernels that were compiled with lanes_simd.h may run.
bool ss_use_simd(void);

// "avx2", "neon" or "scalar": the kernels in use.
const char *ss_kernels_name(void);

// False forces the scalar twins.
void ss_allow_simd(bool allowed);
