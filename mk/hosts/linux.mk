HOST_SYSTEM := unix
HOST_INSTALL_PACKAGES = scripts/install-packages $(sort $(wildcard packages/build*.txt packages/test*.txt))
HOST_LINK := -Wl,--as-needed
# At a fixed address, the catalog's tables need no relocating at each start.
HOST_LINK_COMMAND := -no-pie
HOST_LIBRARY = libcbridge.so$1
HOST_LINK_LIBRARY = -shared -Wl,-soname,$(SONAME) -Wl,-z,defs
