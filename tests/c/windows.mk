# `make windows` runs the tests as a Windows program under Wine, OpenGL's on a virtual screen.
# It needs what `make test-windows` installs at the root.
WINDOWS_LIBRARIES := $(abspath $(ROOT)/build/windows-libraries)
WINDOWS_CC ?= x86_64-w64-mingw32-gcc
# Not in the checkout: it links to /, and setuptools follows links as it looks for packages.
WINEPREFIX ?= $(HOME)/.wine-structsurfel
WINE := WINEPREFIX=$(WINEPREFIX) WINEPATH=$(WINDOWS_LIBRARIES)/bin WINEDEBUG=-all \
    WINEDLLOVERRIDES="mscoree,mshtml,winedbg.exe=" wine
WINDOWS_OBJECTS := $(patsubst %.c,$(BUILD)/windows/%.o,$(SOURCES))

# setup.py gives the reasons for these flags.
$(BUILD)/windows/%.o: $(ROOT)/%.c windows.mk
	@mkdir -p $(@D)
	@$(WINDOWS_CC) $(filter-out -pthread,$(FLAGS)) -Wno-format \
	    -Wa,-muse-unaligned-vector-move -isystem $(WINDOWS_LIBRARIES)/include -MMD -MP -c $< -o $@

$(BUILD)/windows/run.exe: $(WINDOWS_OBJECTS)
	@$(WINDOWS_CC) $^ -L$(WINDOWS_LIBRARIES)/lib -lepoxy -lopengl32 -lgdi32 -static-libgcc \
	    -lmeshoptimizer -l:libstdc++.a -Wl,--wrap=ss_arena_alloc -o $@

$(filter $(BUILD)/windows/csrc/gl/%,$(WINDOWS_OBJECTS)): $(SHADERS)
-include $(WINDOWS_OBJECTS:.o=.d)

.PHONY: windows
windows: $(BUILD)/windows/run.exe
	@{ xvfb-run --auto-servernum env $(WINE) $< $(ONLY) || echo "FAILED $<"; } | awk ' \
	    /^ok / { passed++; next } /^FAILED / { failed++ } { print } \
	    END { printf "windows: %d passed, %d failed\n", passed, failed; exit failed || !passed }'
