# Runs each fuzzer in turn for SECONDS, or with ONLY="names" some of them. What they learn stays in
# build/fuzz for the next run, beside any input that failed. To try that input again, give it to
# `build/fuzz/run --NAME` or to `fuzz_files.py NAME`.
ROOT := ../..
BUILD := $(ROOT)/build/fuzz
CLANG ?= clang
PYTHON ?= python3
SECONDS ?= 60

IN_C := rows unpack_spz unpack_chunked player carrier gaussians springs levels clip
IN_PYTHON := ssf model obj ply stl gltf glb ply_captures spz splat text cage
ONLY ?= $(IN_C) $(IN_PYTHON)

FLAGS := -std=gnu11 -O1 -Wall -Wextra -Werror -pthread -ffp-contract=off -DCGLM_ALL_UNALIGNED \
    -I$(ROOT)/csrc -I$(ROOT)/tests/c -gline-tables-only -fno-omit-frame-pointer \
    -fsanitize=address,undefined -fno-sanitize-recover=all
OPTIONS = -max_total_time=$(SECONDS) -timeout=20 -rss_limit_mb=2048 -malloc_limit_mb=1024 \
    -artifact_prefix=$(BUILD)/$@- $(BUILD)/inputs/$@
REPORT = 2>$(BUILD)/$@.log && echo "$@: $$(grep ^Done $(BUILD)/$@.log)" \
    || { tail -n 40 $(BUILD)/$@.log; exit 1; }

# Only the code under test guides the search. The rest, which makes the seeds, is the C tests' build.
find = $(patsubst $(ROOT)/%.c,%.o,$(wildcard $(addprefix $(ROOT)/,$(1))))
CORE := $(filter-out csrc/python/% csrc/gl/%,$(call find,csrc/*/*.c))
GUIDING := $(call find,tests/fuzz/*.c csrc/formats/*.c csrc/play/*.c csrc/detail/*.c \
    csrc/gaussians/pla*.c)
REUSED := $(addprefix $(ROOT)/build/c-tests/sanitized/, \
    $(filter-out $(GUIDING),$(CORE)) tests/c/models.o tests/c/gaussian_models.o)

.PHONY: fuzz reused $(IN_C) $(IN_PYTHON)
fuzz: $(ONLY)

$(IN_C): $(BUILD)/run
	@mkdir -p $(BUILD)/inputs/$@
	@$< --$@ -max_len=256 -len_control=0 $(OPTIONS) $(REPORT)

$(IN_PYTHON):
	@PYTHONPATH=$(ROOT):$(ROOT)/tests $(PYTHON) fuzz_files.py $@ $(OPTIONS) $(REPORT)

$(BUILD)/run: $(addprefix $(BUILD)/,$(GUIDING)) reused
	@$(CLANG) $(FLAGS) -fsanitize=fuzzer $(filter %.o,$^) $(REUSED) -lm -o $@

reused:
	@$(MAKE) -s -C $(ROOT)/tests/c $(REUSED)

$(BUILD)/%.o: $(ROOT)/%.c
	@mkdir -p $(@D)
	@$(CLANG) $(FLAGS) $(OWN_FLAGS) -fsanitize=fuzzer-no-link -MMD -MP -c $< -o $@

# As in tests/c. Tracing each comparison of a kernel would take most of the time.
$(BUILD)/%/kernels_simd.o $(BUILD)/%/kernels_scalar.o: \
    OWN_FLAGS := -Dalways_inline=unused -O0 -fno-sanitize-coverage=trace-cmp

-include $(patsubst %.o,$(BUILD)/%.d,$(GUIDING))
