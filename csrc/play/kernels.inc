// All the kernels, under the name SS_KERNELS, for the lanes that were included before this.
#include "play/cpu.h"
#include "play/fill.h"

// Each uses those before it.
// clang-format off
#include "play/blend.inc"
#include "play/rows.inc"
#include "play/rigid.inc"
#include "play/nodes.inc"
#include "play/soft.inc"
#include "play/chores.inc"
#include "play/count.inc"
#include "play/patch.inc"
// clang-format on

const ss_kernels SS_KERNELS = {move_nodes, count_new, write_soft, write_new, write_rigid};
