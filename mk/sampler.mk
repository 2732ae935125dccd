# The program that reads counters on the phone. It needs no C library, so any clang with lld builds
# it, on any host. See docs/sampler.md.
SAMPLER_CC ?= clang
SAMPLER_LINK = $(SAMPLER_CC) --target=aarch64-linux-gnu -std=c11 -I. -O2 -ffreestanding -nostdlib \
	-static -fno-pic -fno-stack-protector -fno-asynchronous-unwind-tables -fuse-ld=lld
SAMPLER_INPUTS := $(SAMPLER_SOURCES) $(wildcard tools/sampler/* vendors/sampler*.h)
STAND_INS := $(wildcard tests/lab/drivers/*.[ch])

$(BUILD)/cbridge-sampler: $(SAMPLER_INPUTS)
	@mkdir -p $(@D)
	$(SAMPLER_LINK) $(WARNINGS) -s -o $@ $(filter-out %.h,$^)

$(BUILD)/gen/sampler_image.c: $(BUILD)/cbridge-sampler
	@mkdir -p $(@D)
	@{ echo '#include <stddef.h>'; echo 'const unsigned char cb_sampler_image[] = {'; \
		od -An -v -tu1 $< | sed 's/[0-9][0-9]*/&,/g'; \
		echo '}; const size_t cb_sampler_image_size = sizeof cb_sampler_image;'; } >$@

# The same program with stand-in drivers, for tests.
$(BUILD)/lab-sampler: $(SAMPLER_INPUTS) $(STAND_INS)
	@mkdir -p $(@D)
	$(SAMPLER_LINK) $(TEST_WARNINGS) -fno-strict-aliasing -Wl,--wrap=cb_system_call -o $@ \
		$(filter-out %.h,$^)

test-programs test-lab bench: $(BUILD)/lab-sampler
