// All the kernels, under the name SS_KERNELS, for the lanes that were included before this.
#include "gaussians/field.h"
#include "gaussians/kernels.h"
#include "gaussians/splitting.h"
#include "play/cpu.h"

// Each uses those before it.
// clang-format off
#include "play/blend.inc"
#include "gaussians/shape.inc"
#include "gaussians/rigid.inc"
#include "gaussians/split.inc"
#include "gaussians/stretch.inc"
#include "gaussians/spine.inc"
#include "gaussians/bend.inc"
#include "gaussians/harmonics.inc"
// clang-format on

const ss_gaussian_kernels SS_KERNELS = {bend_tiles, write_new,      write_still,
                                        write_hard, turn_harmonics, probe_band};
