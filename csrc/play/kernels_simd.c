#include "base/lanes_simd.h"

#define SS_KERNELS ss_simd_kernels
#include "play/kernels.inc"
