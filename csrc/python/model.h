// Reads the records of structsurfel/_model. Each sets an exception on a mismatch.
#pragma once

#include "python/record.h"

#include "records/model.h"

void ss_py_read_weight_table(ss_py_record record, ss_weight_table *table);

// Returns whether it is a model of Gaussians. One of discs fills only `discs`.
bool ss_py_read_model(ss_py_record record, ss_gaussian_model *model);

// Adds the warp to a model that has been read. The record may be None.
void ss_py_read_warp(ss_py_record record, ss_model *model);
