# For the system's own make, which is GNU make 3.81.
BREW := $(shell brew --prefix)
# Homebrew keeps some of its packages out of the usual paths.
PKG_CONFIG ?= PKG_CONFIG_PATH=$(BREW)/opt/libarchive/lib/pkgconfig:$(BREW)/opt/libxml2/lib/pkgconfig pkg-config
SAMPLER_CC ?= PATH="$(BREW)/opt/lld/bin:$$PATH" $(BREW)/opt/llvm/bin/clang

HOST_SYSTEM := unix
HOST_INSTALL_PACKAGES := brew bundle --file=packages/Brewfile
# Fused arithmetic would round otherwise than on the other hosts.
HOST_FLAGS := -ffp-contract=off -isystem $(BREW)/include
HOST_LINK := -L$(BREW)/lib -Wl,-dead_strip_dylibs
HOST_LIBRARY = libcbridge$1.dylib
HOST_LINK_LIBRARY = -dynamiclib -install_name @rpath/$(SONAME) -headerpad_max_install_names
# Programs then find the library where it was installed.
HOST_AFTER_INSTALL = install_name_tool -id "$(LIBDIR)/$(SONAME)" "$(DESTDIR)$(LIBDIR)/$(SONAME)"
# The test scripts use GNU's tools.
HOST_TEST_PATH := $(subst : ,:,$(foreach tool,coreutils findutils gnu-sed grep,$(BREW)/opt/$(tool)/libexec/gnubin:))$(BREW)/bin:
