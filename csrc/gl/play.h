// The GPU's form of the animation line. For any thread.
#pragma once

#include "play/player.h"

ss_backend_fn ss_gl_backend;
