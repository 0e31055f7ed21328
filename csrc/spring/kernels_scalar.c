// The spring kernels, compiled without SIMD.
#include "base/lanes_scalar.h"

#define SS_KERNELS ss_scalar_spring_kernels
#include "spring/kernels.inc"
