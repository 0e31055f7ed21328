// The spring kernels, compiled for AVX2 or NEON.
#include "base/lanes_simd.h"

#define SS_KERNELS ss_simd_spring_kernels
#include "spring/kernels.inc"
