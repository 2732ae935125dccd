# `make lint FILES='base/text.c tests/run'` checks only those.
FILES ?= $(call find,base catalog vendors bridge tools tests scripts .ci examples bench packaging)
scripts_in = $(shell awk 'FNR == 1 && /^.!.*[\/ ]($1)$$/ { print FILENAME } { nextfile }' /dev/null $(FILES))
C_FILES = $(filter %.c %.h,$(FILES))
SHELL_FILES = $(sort $(filter %.bats %.bash %.sh,$(FILES)) $(call scripts_in,sh|bash))
PYTHON_FILES = $(sort $(filter %.py,$(FILES)) $(call scripts_in,python3))
LINTS := lint-format lint-includes lint-shell lint-python lint-js lint-tidy

.PHONY: lint $(LINTS) lint-circles

# Circles are a fault of the whole, not of some files.
lint: $(LINTS) $(if $(filter file,$(origin FILES)),lint-circles)

lint-format:
	@echo $(C_FILES) | xargs -r clang-format --dry-run --Werror

lint-includes:
	@scripts/check-includes

lint-circles: $(call objects,$(LIBRARY_SOURCES) $(COMMAND_SOURCES))
	@scripts/check-circles $^

lint-shell:
	@echo $(SHELL_FILES) | xargs -r shellcheck --shell=bash -x -P SCRIPTDIR

lint-python:
	@echo $(PYTHON_FILES) | xargs -r flake8

# Only Debian's own Node.js knows where Debian keeps eslint's modules.
lint-js:
	@echo $(filter %.js,$(FILES)) | NODE_PATH=/usr/share/nodejs xargs -r eslint --format unix

lint-tidy: $(PROTO_SOURCES)
	@printf '%s\n' $(filter-out base/sys/windows/%,$(filter %.c,$(FILES))) | xargs -r -P "$$(nproc)" -I{} \
		clang-tidy --quiet {} -- $(SOURCE_FLAGS) $(ALL_FEATURES) -fno-caret-diagnostics
