UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/tests/%,$(wildcard tests/unit/test_*.c))
FUZZERS := $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_SECONDS ?= 300
SANITIZE := -O1 -g1 -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all
TEST_WARNINGS := -Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers \
	$(if $(WERROR),-Werror)
FUZZ_MAKE = $(MAKE) BUILD=$(BUILD)/fuzz CC=clang CFLAGS='$(SANITIZE) -fsanitize=fuzzer-no-link'

.PHONY: test test-programs sanitized fuzzers fuzz

test: all test-programs sanitized
	PATH="$(HOST_TEST_PATH)$$PATH" tests/run $(BUILD) install sanitized plain lab

test-programs: $(BUILD)/cbridge $(UNIT_TESTS)

sanitized: | $(BUILD)/inputs
	$(MAKE) BUILD=$(BUILD)/sanitize CFLAGS='$(SANITIZE)' test-programs

$(BUILD)/obj/tests/%.o: tests/%.c | $(PROTO_SOURCES)
	@mkdir -p $(@D)
	$(COMPILE) $(TEST_WARNINGS) -c -o $@ $<

$(BUILD)/tests/test_%: $(BUILD)/obj/tests/unit/test_%.o $(BUILD)/libcbridge-internal.a
	@mkdir -p $(@D)
	$(LINK) -o $@ $< $(LIBRARY_OBJECTS) $(LIBS) -lcmocka

$(BUILD)/fuzz_%: $(BUILD)/obj/tests/fuzz/fuzz_%.o $(BUILD)/libcbridge-internal.a
	$(LINK) -fsanitize=fuzzer -o $@ $< $(LIBRARY_OBJECTS) $(LIBS)

fuzzers: | $(BUILD)/inputs
	+$(FUZZ_MAKE) $(FUZZERS:%=$(BUILD)/fuzz/fuzz_%)

fuzz: fuzzers
	tests/fuzz/run $(BUILD)/fuzz

# Runs one fuzzer. Its corpus and any finding stay in the build folder.
fuzz-%: | $(BUILD)/inputs
	+$(FUZZ_MAKE) $(BUILD)/fuzz/fuzz_$*
	@mkdir -p $(BUILD)/fuzz/corpus/$*
	$(BUILD)/fuzz/fuzz_$* -max_total_time=$(FUZZ_SECONDS) -timeout=60 -print_final_stats=1 \
		-artifact_prefix=$(BUILD)/fuzz/$*- $(BUILD)/fuzz/corpus/$* tests/fuzz/seeds/$*
