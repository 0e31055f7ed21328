# Runs every test_*.c on the C core under ASan and UBSan, with and without SIMD.
# `make ONLY=word` runs the tests whose names hold that word.
ROOT := ../..
BUILD := $(ROOT)/build/c-tests
CLANG ?= clang
FLAGS := -std=gnu11 -O1 -g -Wall -Wextra -Werror -pthread -ffp-contract=off \
    -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer \
    -DCGLM_ALL_UNALIGNED -I$(ROOT)/csrc
LIBRARIES := -lepoxy -ldl -lm

CORE := $(filter-out csrc/python/%,$(patsubst $(ROOT)/%,%,$(wildcard $(ROOT)/csrc/*/*.c)))
SOURCES := $(CORE) $(addprefix tests/c/,harness.c $(wildcard test_*.c))
RUNNERS := $(BUILD)/simd/run $(BUILD)/scalar/run

.PHONY: test clean
test: $(RUNNERS)
	@for runner in $^; do $$runner $(ONLY) || echo "FAILED $$runner"; done | awk ' \
	    /^ok / { passed++; next } /^FAILED / { failed++ } { print } \
	    END { printf "%d passed, %d failed\n", passed, failed; exit failed || !passed }'

clean:
	rm -rf $(BUILD)

define variant
$(BUILD)/$(1)/run: $(SOURCES:%.c=$(BUILD)/$(1)/%.o)
	@$(CLANG) $(FLAGS) $$^ $(LIBRARIES) -o $$@

$(BUILD)/$(1)/%.o: $(ROOT)/%.c Makefile
	@mkdir -p $$(@D)
	@$(CLANG) $(FLAGS) $(2) -MMD -MP -c $$< -o $$@

# The compiler's own lists leave out the shaders, which the assembler embeds.
$(patsubst %.c,$(BUILD)/$(1)/%.o,$(filter csrc/gl/%,$(CORE))): $(wildcard $(ROOT)/csrc/gl/shaders/*)

-include $(SOURCES:%.c=$(BUILD)/$(1)/%.d)
endef

$(eval $(call variant,simd,))
$(eval $(call variant,scalar,-DSS_NO_SIMD))
