# `make` builds, `make deps` installs the packages, `make test` tests. See docs/development.md.
BUILD = build
# One spelling, or the recorded header dependencies would not match their objects.
override BUILD := $(patsubst $(CURDIR)/%,%,$(abspath $(BUILD)))
CFLAGS ?= -O2 -g
VERSION := $(shell sed -n 's/^\#define CBRIDGE_VERSION "\(.*\)"/\1/p' bridge/include/cbridge.h)

.DEFAULT_GOAL := all
# What cbridge is built for. Its file in mk/hosts sets the variables that start with HOST_.
HOST := $(if $(filter Darwin,$(shell uname)),macos,linux)
include mk/hosts/$(HOST).mk
PKG_CONFIG ?= pkg-config

WARNINGS := -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wstrict-prototypes \
	-Wmissing-prototypes -Wwrite-strings -Wformat=2 -Wundef -Wvla $(HOST_WARNINGS) \
	$(if $(WERROR),-Werror)
PACKAGES := libprotobuf-c libcjson libxml-2.0 libusb-1.0 zlib libzstd libarchive
# Expanded late, so that `make deps demo` finds the packages that it has just installed.
PACKAGE_FLAGS = $(eval PACKAGE_FLAGS := \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(PACKAGES))))$(PACKAGE_FLAGS)
LIBS = $(or $(HOST_LIBS),$(shell $(PKG_CONFIG) --libs $(PACKAGES)) -lcsv -lm)
SOURCE_FLAGS = -std=c11 $(FEATURES) -I. -Ibridge/include -isystem $(BUILD)/gen $(HOST_FLAGS) \
	$(PACKAGE_FLAGS)
# Only base/sys and the tests see the calls that some host lacks.
FEATURES = -D_POSIX_C_SOURCE=200809L
ALL_FEATURES := -D_GNU_SOURCE -D_DARWIN_C_SOURCE
$(BUILD)/obj/base/sys/%.o $(BUILD)/obj/tests/%.o: FEATURES = $(ALL_FEATURES)
COMPILE = $(CC) $(SOURCE_FLAGS) $(CPPFLAGS) $(CFLAGS) -fPIC -fvisibility=hidden -MD -MP
LINK = $(CC) $(CFLAGS) $(LDFLAGS) $(HOST_LINK)

find = $(sort $(shell find $1 -type f $2))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$1)

CORE_SOURCES := $(call find,base catalog,-name '*.c' ! -path 'base/sys/*/*') \
	$(wildcard base/sys/$(HOST_SYSTEM)/*.c)
SAMPLER_SOURCES := vendors/samplers.c $(wildcard vendors/*/sampler.c)
LIBRARY_SOURCES := $(CORE_SOURCES) $(filter-out $(SAMPLER_SOURCES),$(call find,vendors bridge,-name '*.c'))
COMMAND_SOURCES := $(wildcard tools/*.c)
# Lists follow this order, so the GPU's metrics come first.
CATALOG_FILES := $(call find,catalog,-name 'gpu-load.json') \
	$(call find,catalog,-name 'gpu-*.json' ! -name gpu-load.json) \
	$(call find,catalog vendors,-name '*.json' ! -path 'catalog/metrics/gpu-*' ! -path 'catalog/kernel/*') \
	$(call find,catalog/kernel,-name '*.json')
ASSETS := $(call find,bridge,-path '*/assets/*')
PROTOS := $(call find,bridge,-name '*.proto')
PROTO_SOURCES := $(PROTOS:%.proto=$(BUILD)/gen/%.pb-c.c)
GENERATED := $(PROTO_SOURCES) $(BUILD)/gen/catalog_tables.c $(BUILD)/gen/assets.c \
	$(BUILD)/gen/sampler_image.c
LIBRARY_OBJECTS := $(call objects,$(LIBRARY_SOURCES)) $(GENERATED:.c=.o)

.PHONY: all clean deps FORCE
.DELETE_ON_ERROR:
.SECONDARY:

all: $(BUILD)/cbridge$(HOST_EXE)

deps:
	$(HOST_INSTALL_PACKAGES)

clean:
	rm -rf $(BUILD)

$(BUILD)/cbridge$(HOST_EXE): $(call objects,$(COMMAND_SOURCES)) $(BUILD)/libcbridge-internal.a
	$(LINK) $(HOST_LINK_COMMAND) -o $@ $(call objects,$(COMMAND_SOURCES)) $(LIBRARY_OBJECTS) $(LIBS)

$(BUILD)/libcbridge-internal.a: $(LIBRARY_OBJECTS) $(BUILD)/inputs
	@rm -f $@
	@$(AR) qcs $@ $(LIBRARY_OBJECTS)

$(BUILD)/obj/%.o: %.c | $(PROTO_SOURCES)
	@mkdir -p $(@D)
	$(COMPILE) $(WARNINGS) -c -o $@ $<

$(BUILD)/gen/%.o: $(BUILD)/gen/%.c | $(PROTO_SOURCES)
	$(COMPILE) -c -o $@ $<

# Changes when a file is added or removed, which no timestamp shows.
INPUTS := $(LIBRARY_SOURCES) $(CATALOG_FILES) $(ASSETS)
$(BUILD)/inputs: FORCE | $(filter deps,$(MAKECMDGOALS))
	@mkdir -p $(@D)
	@echo $(INPUTS) | cmp -s - $@ || echo $(INPUTS) >$@

$(BUILD)/gen/%.pb-c.c: %.proto $(PROTOS) | $(BUILD)/inputs
	@mkdir -p $(BUILD)/gen
	protoc-c -I. --c_out=$(BUILD)/gen $<

$(BUILD)/compile-catalog: $(call objects,tools/build/compile_catalog.c $(CORE_SOURCES))
	$(LINK) -o $@ $^ $(LIBS)

# A build for another host borrows this machine's.
COMPILE_CATALOG = $(BUILD)/compile-catalog
$(BUILD)/gen/catalog_tables.c: $(COMPILE_CATALOG) $(CATALOG_FILES) $(BUILD)/inputs
	@mkdir -p $(@D)
	@$(COMPILE_CATALOG) $(CATALOG_FILES) >$@

$(BUILD)/gen/assets.c: tools/build/embed-assets $(ASSETS) $(BUILD)/inputs
	@mkdir -p $(@D)
	@tools/build/embed-assets $(ASSETS) >$@

include $(sort $(wildcard mk/*.mk))
-include $(shell find $(BUILD)/obj $(BUILD)/gen -name '*.d' 2>/dev/null)
