#include "base/lanes_scalar.h"
#include "play/cpu.h"
#include "play/fill.h"

#include "play/soft.inc"

#include "play/gaps.inc"

const ss_kernels ss_scalar_kernels = {move_nodes, write_soft, count_new, write_new};
