#include "base/lanes_scalar.h"

#define SS_KERNELS ss_scalar_gaussian_kernels
#include "gaussians/kernels.inc"
