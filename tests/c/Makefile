# Runs every test_*.c on the C core under ASan and UBSan. Those that reach SIMD code run twice more:
# built with no SIMD, and for 64-bit Arm under qemu. Those of the threads also run under TSan.
# `make sanitized`, `make scalar`, `make arm` and `make threads` run one build, and ONLY="words"
# picks tests by their names.
ROOT := ../..
BUILD := $(ROOT)/build/c-tests
CLANG ?= clang
ARM_CC ?= aarch64-linux-gnu-gcc
FLAGS := -std=gnu11 -O1 -Wall -Wextra -Werror -pthread -ffp-contract=off \
    -DCGLM_ALL_UNALIGNED -I$(ROOT)/csrc

CORE := $(filter-out csrc/python/%,$(patsubst $(ROOT)/%,%,$(wildcard $(ROOT)/csrc/*/*.c)))
SOURCES := $(CORE) $(addprefix tests/c/,$(wildcard *.c))
FOR_KERNELS := $(filter csrc/base/% csrc/geometry/% csrc/bake/% csrc/cloud/% \
    csrc/elastic/% csrc/play/% csrc/gaussians/% csrc/spring/% csrc/draw/%,$(CORE)) $(patsubst %,tests/c/%.c,harness models \
    gaussian_models test_draw test_gaussians test_geometry test_kernels test_lanes test_spring test_subdivision)
BASE := $(filter csrc/base/% tests/c/harness.c tests/c/test_base.c,$(SOURCES))

sanitized_CC := $(CLANG) -gline-tables-only -fsanitize=address,undefined -fno-sanitize-recover=all \
    -fno-omit-frame-pointer
sanitized_LINK := -lepoxy -lmeshoptimizer -ldl
scalar_CC := $(CLANG) -DSS_NO_SIMD -DTEST_WITHOUT_GL
arm_CC := $(ARM_CC) -DTEST_WITHOUT_GL
arm_LINK := -static
arm_RUN := qemu-aarch64
threads_CC := $(CLANG) -gline-tables-only -fsanitize=thread -DTEST_WITHOUT_GL
threads_RUN := TSAN_OPTIONS="halt_on_error=1 atexit_sleep_ms=0"

.PHONY: test sanitized scalar arm threads clean
test: sanitized scalar arm threads
scalar arm: ONLY ?= lanes kernels kdtree plain_sum
threads: ONLY ?= parallel task

sanitized scalar arm threads: %: $(BUILD)/%/run
	@{ $($*_RUN) $< $(ONLY) || echo "FAILED $<"; } | awk ' \
	    /^ok / { passed++; next } /^FAILED / { failed++ } { print } \
	    END { printf "$*: %d passed, %d failed\n", passed, failed; exit failed || !passed }'

clean:
	rm -rf $(BUILD)

define variant
$(BUILD)/$(1)/run: $(patsubst %.c,$(BUILD)/$(1)/%.o,$(2))
	@$($(1)_CC) $(FLAGS) $$^ $($(1)_LINK) -lm -Wl,--wrap=ss_arena_alloc -o $$@

$(BUILD)/$(1)/%.o: $(ROOT)/%.c Makefile
	@mkdir -p $$(@D)
	@$($(1)_CC) $(FLAGS) $$(OWN_FLAGS) -MMD -MP -c $$< -o $$@

-include $(patsubst %.c,$(BUILD)/$(1)/%.d,$(2))
endef

$(eval $(call variant,sanitized,$(SOURCES)))
$(eval $(call variant,scalar,$(FOR_KERNELS)))
$(eval $(call variant,arm,$(FOR_KERNELS)))
$(eval $(call variant,threads,$(BASE)))

# These two builds are there for their kernels, and the rest compiles sooner unoptimised.
$(BUILD)/scalar/%.o $(BUILD)/arm/%.o: OWN_FLAGS = $(if $(findstring kernels_,$@),,-O0)

# Optimised and inlined, a sanitized kernel takes over a minute to compile.
$(BUILD)/sanitized/%/kernels_simd.o $(BUILD)/sanitized/%/kernels_scalar.o: \
    OWN_FLAGS := -Dalways_inline=unused -O0

# The compiler's own lists leave out the shaders, which the assembler embeds.
SHADERS := $(wildcard $(ROOT)/csrc/gl/shaders/* $(ROOT)/structsurfel/_render/glsl/*)
$(patsubst %.c,$(BUILD)/sanitized/%.o,$(filter csrc/gl/%,$(CORE))): $(SHADERS)

include windows.mk
