# `make lint FILES='base/text.c tests/run'` checks only those.
FILES ?= $(call find,base catalog vendors bridge tools tests scripts .ci examples bench packaging)
C_FILES = $(filter %.c %.h,$(FILES))
SHELL_FILES = $(filter %.bats %.bash %.sh,$(FILES)) \
	$(shell awk 'FNR == 1 && /^.!.*[\/ ](ba)?sh$$/ { print FILENAME } { nextfile }' /dev/null $(FILES))

.PHONY: lint lint-format lint-tidy lint-shell lint-includes

lint: lint-format lint-includes lint-shell lint-tidy

lint-format:
	@echo $(C_FILES) | xargs -r clang-format --dry-run --Werror

lint-includes:
	@scripts/check-includes

lint-shell:
	@echo $(sort $(SHELL_FILES)) | xargs -r shellcheck --shell=bash -x -P SCRIPTDIR

lint-tidy: $(PROTO_SOURCES)
	@printf '%s\n' $(filter %.c,$(FILES)) | xargs -r -P "$$(nproc)" -I{} \
		clang-tidy --quiet {} -- $(SOURCE_FLAGS) -fno-caret-diagnostics
