# Runs each fuzzer in turn for SECONDS, or with ONLY="names" some of them. What they learn stays in
# build/fuzz for the next run, beside any input that failed. To try that input again, give it as
# INPUT=file.
ROOT := ../..
BUILD := $(abspath $(ROOT)/build/fuzz)
CLANG ?= clang
PYTHON ?= python3
SECONDS ?= 60

IN_C := obj_text ply_lists polygons rows lzf unpack_spz unpack_chunked player carrier gaussians springs levels clip
IN_C += draw_discs draw_gaussians
IN_PYTHON := ssf model obj obj_points mtl ply stl gltf glb ply_captures spz sog splat text geotiff bvh cage meshes captures
IN_PYTHON += gltf_captures esri_grid pcd ptx colmap_text colmap_binary
ONLY ?= $(IN_C) $(IN_PYTHON)
INPUT ?= $(BUILD)/inputs/$@

ask = $(shell $(PYTHON) -c '$(1)')
FLAGS := -std=gnu11 -O1 -Wall -Wextra -Werror -pthread -ffp-contract=off -fno-math-errno -fPIC \
    -fvisibility=hidden -DCGLM_ALL_UNALIGNED -I$(ROOT)/csrc -I$(ROOT)/tests/c -gline-tables-only \
    -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all \
    -DSS_OBJ_PIECE_BYTES=32
OPTIONS = -max_total_time=$(SECONDS) -timeout=20 -rss_limit_mb=2048 -malloc_limit_mb=1024 \
    -artifact_prefix=$(BUILD)/$@- $(INPUT)
REPORT = 2>$(BUILD)/$@.log && echo "$@: $$(grep ^Done $(BUILD)/$@.log)" \
    || { tail -n 40 $(BUILD)/$@.log; exit 1; }

objects = $(patsubst $(ROOT)/%.c,$(BUILD)/%.o,$(wildcard $(addprefix $(ROOT)/,$(1))))
EXTENSION := $(call objects,csrc/*/*.c)
PROGRAM := $(filter-out $(call objects,csrc/python/*.c csrc/gl/*.c),$(EXTENSION)) \
    $(call objects,tests/fuzz/*.c tests/c/models.c tests/c/gaussian_models.c)

.PHONY: fuzz package $(IN_C) $(IN_PYTHON)
fuzz: $(ONLY)

$(IN_C): $(BUILD)/run
	@mkdir -p $(BUILD)/inputs/$@
	@$< --$@ -max_len=256 -len_control=0 $(OPTIONS) $(REPORT)

# Python keeps memory until it ends, so leaks are left to the targets in C.
$(IN_PYTHON): package
	@PYTHONPATH=$(BUILD)/package:$(ROOT)/tests/support ASAN_OPTIONS=detect_leaks=0 \
	    LD_PRELOAD=$(call ask,import atheris; print(atheris.path()))/asan_with_fuzzer.so \
	    $(PYTHON) fuzz_files.py $@ $(OPTIONS) $(REPORT)

$(BUILD)/run: $(PROGRAM)
	@$(CLANG) $(FLAGS) -fsanitize=fuzzer $^ -lmeshoptimizer -lm -o $@

package: $(BUILD)/_core.abi3.so
	@rm -rf $(BUILD)/package && mkdir $(BUILD)/package
	@cp -R $(ROOT)/structsurfel $(BUILD)/package && cp $< $(BUILD)/package/structsurfel

$(BUILD)/_core.abi3.so: $(EXTENSION)
	@$(CLANG) $(FLAGS) -shared $^ -lepoxy -lzstd -lmeshoptimizer -o $@

$(BUILD)/%.o: $(ROOT)/%.c Makefile
	@mkdir -p $(@D)
	@$(CLANG) $(FLAGS) $(GUIDANCE) $(INCLUDES) -MMD -MP -c $< -o $@

# Only the code under test guides the search. Tracing a kernel's comparisons would take most of the time.
$(BUILD)/csrc/%.o: GUIDANCE := -fsanitize=fuzzer-no-link
$(call objects,csrc/*/kernels_*.c): GUIDANCE := -fsanitize=fuzzer-no-link -fno-sanitize-coverage=trace-cmp
$(BUILD)/csrc/python/%.o: INCLUDES = -isystem $(call ask,import numpy; print(numpy.get_include())) \
    -isystem $(call ask,import sysconfig; print(sysconfig.get_path("include")))

$(call objects,csrc/gl/*.c): $(wildcard $(ROOT)/csrc/gl/shaders/* $(ROOT)/structsurfel/_render/glsl/*)
-include $(sort $(EXTENSION:.o=.d) $(PROGRAM:.o=.d))
