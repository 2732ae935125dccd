PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
# Rises with each release in which a struct of cbridge.h grows, as programs must be rebuilt.
SONAME := libcbridge.so.1
SHARE = $(DESTDIR)$(PREFIX)/share

.PHONY: install deb

all: $(BUILD)/$(SONAME) $(BUILD)/cbridge.1

$(BUILD)/$(SONAME): $(BUILD)/libcbridge-internal.a
	$(LINK) -shared -Wl,-soname,$(SONAME) -Wl,-z,defs -o $@ $(LIBRARY_OBJECTS) $(LIBS)

$(BUILD)/cbridge.1: $(BUILD)/cbridge
	$< --manual >$@

install: all
	install -D -m755 $(BUILD)/cbridge "$(DESTDIR)$(PREFIX)/bin/cbridge"
	install -D -m644 $(BUILD)/$(SONAME) "$(DESTDIR)$(LIBDIR)/$(SONAME)"
	ln -sf $(SONAME) "$(DESTDIR)$(LIBDIR)/libcbridge.so"
	install -D -m644 -t "$(DESTDIR)$(PREFIX)/include" bridge/include/cbridge.h
	install -d "$(DESTDIR)$(LIBDIR)/pkgconfig"
	sed -e 's|@PREFIX@|$(PREFIX)|' -e 's|@LIBDIR@|$(LIBDIR)|' -e 's|@VERSION@|$(VERSION)|' \
		packaging/cbridge.pc.in | install -m644 /dev/stdin "$(DESTDIR)$(LIBDIR)/pkgconfig/cbridge.pc"
	install -D -m644 packaging/sql/cbridge/samples.sql "$(SHARE)/cbridge/sql/cbridge/samples.sql"
	install -D -m644 $(BUILD)/cbridge.1 "$(SHARE)/man/man1/cbridge.1"
	install -D -m644 packaging/cbridge.bash "$(SHARE)/bash-completion/completions/cbridge"
	install -D -m644 packaging/cbridge.zsh "$(SHARE)/zsh/site-functions/_cbridge"
	install -D -m644 packaging/cbridge.fish "$(SHARE)/fish/vendor_completions.d/cbridge.fish"
	install -D -m644 -t "$(SHARE)/doc/cbridge" README.md LICENSE
	install -D -m644 -t "$(SHARE)/doc/cbridge/docs" docs/*.md
	install -D -m644 -t "$(SHARE)/doc/cbridge/docs/images" docs/images/*
	install -D -m644 -t "$(SHARE)/doc/cbridge/examples" examples/*.c

deb: all
	rm -rf $(BUILD)/deb
	$(MAKE) install DESTDIR=$(BUILD)/deb PREFIX=/usr LIBDIR=/usr/lib/$$(dpkg-architecture -qDEB_HOST_MULTIARCH)
	packaging/make-deb $(BUILD)/deb $(VERSION) $(BUILD)
