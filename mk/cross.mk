# Builds and checks for other hosts, from Debian. Each keeps its libraries in its own build folder.
CROSS_MAKE = $(MAKE) HOST=$1 BUILD=$(BUILD)/$1 COMPILE_CATALOG=$(COMPILE_CATALOG)
WINDOWS_ZIP := cbridge-$(VERSION)-windows

.PHONY: windows test-windows arm64 test-arm64 check-macos

ifeq ($(filter windows arm64,$(HOST)),)
$(BUILD)/%/libraries/ready: scripts/cross-libraries
	scripts/install-packages packages/$*.txt
	scripts/cross-libraries $* $(@D)
	touch $@
endif

windows: $(BUILD)/windows/libraries/ready $(COMPILE_CATALOG)
	+$(call CROSS_MAKE,windows) $(BUILD)/windows/cbridge.exe
	cd $(BUILD)/windows && rm -rf $(WINDOWS_ZIP) $(WINDOWS_ZIP).zip && mkdir $(WINDOWS_ZIP) && \
		cp -R cbridge.exe libraries/licenses \
			$(abspath README.md LICENSE docs packaging/sql $(wildcard CHANGELOG.md)) $(WINDOWS_ZIP) && \
		zip -qr $(WINDOWS_ZIP).zip $(WINDOWS_ZIP) && rm -r $(WINDOWS_ZIP)
	@grep lacks $(BUILD)/windows/libraries/licenses/VERSIONS.txt || true

test-windows: windows $(BUILD)/cbridge
	tests/run $(BUILD) windows

arm64: $(BUILD)/arm64/libraries/ready $(COMPILE_CATALOG)
	+$(call CROSS_MAKE,arm64) $(BUILD)/arm64/cbridge $(UNIT_TESTS:$(BUILD)/%=$(BUILD)/arm64/%)

test-arm64: arm64
	tests/run $(BUILD) arm64

# zig's package carries Apple's C headers. Nothing else of it is used.
MACOS_HEADERS := $(BUILD)/macos/zig/lib/zig/libc/include/any-macos-any
$(MACOS_HEADERS):
	micromamba create -q -y --no-deps -p $(abspath $(BUILD)/macos/zig) -c conda-forge zig=0.13.0

MACOS_CHECK = clang --target=arm64-apple-macos13 -fsyntax-only -Werror -Wunguarded-availability-new \
	-nostdlibinc -isystem $(MACOS_HEADERS) -idirafter /usr/include $(SOURCE_FLAGS)

check-macos: $(MACOS_HEADERS) $(PROTO_SOURCES)
	$(MACOS_CHECK) $(WARNINGS) $(filter-out base/sys/%,$(LIBRARY_SOURCES)) $(COMMAND_SOURCES) \
		tools/build/*.c
	$(MACOS_CHECK) $(WARNINGS) $(ALL_FEATURES) $(filter base/sys/%,$(LIBRARY_SOURCES))
	$(MACOS_CHECK) $(TEST_WARNINGS) $(ALL_FEATURES) tests/unit/*.c
