// Reads what _rigging.py lays out. Each sets an exception on a mismatch.
#pragma once

#include "python/binding.h"

#include "bake/weight_transfer.h"
#include "play/plan.h"

// None leaves these two zeroed.
void ss_py_read_weighted_surface(PyObject *tuple, ss_weighted_surface *weighted);
void ss_py_read_carrier(PyObject *tuple, ss_carrier *carrier);

void ss_py_read_weight_table(PyObject *tuple, ss_weight_table *table);
