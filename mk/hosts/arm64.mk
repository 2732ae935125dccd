# Linux on arm64, cross-built by `make arm64`.
include mk/hosts/linux.mk

override CC := aarch64-linux-gnu-gcc
override AR := aarch64-linux-gnu-ar
SYSROOT := $(abspath $(BUILD)/libraries/root)
ARM64_LIBRARIES := $(SYSROOT)/usr/lib/aarch64-linux-gnu:$(SYSROOT)/lib/aarch64-linux-gnu
PKG_CONFIG := PKG_CONFIG_SYSROOT_DIR=$(SYSROOT) \
	PKG_CONFIG_LIBDIR=$(SYSROOT)/usr/lib/aarch64-linux-gnu/pkgconfig pkg-config

HOST_FLAGS := -isystem $(SYSROOT)/usr/include
HOST_LINK += -L$(SYSROOT)/usr/lib/aarch64-linux-gnu -Wl,-rpath-link,$(ARM64_LIBRARIES)
