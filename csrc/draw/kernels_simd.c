#include "base/lanes_simd.h"

#define SS_NAMED(kernel) kernel##_simd
#include "draw/kernels.inc"
