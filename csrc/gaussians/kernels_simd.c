#include "base/lanes_simd.h"

#define SS_KERNELS ss_simd_gaussian_kernels
#include "gaussians/kernels.inc"
