PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
# Rises with each release in which a struct of cbridge.h grows, as programs must be rebuilt.
SOVERSION := 1
SONAME := $(call HOST_LIBRARY,.$(SOVERSION))
SHARE = $(DESTDIR)$(PREFIX)/share

.PHONY: install deb

all: $(BUILD)/$(SONAME) $(BUILD)/cbridge.1

$(BUILD)/$(SONAME): $(BUILD)/libcbridge-internal.a
	$(LINK) $(HOST_LINK_LIBRARY) -o $@ $(LIBRARY_OBJECTS) $(LIBS)

$(BUILD)/cbridge.1: $(BUILD)/cbridge
	$< --manual >$@

# put MODE,FILES,FOLDER[,NAME]: BSD's install makes no folders on its way.
put = install -d "$3" && install -m$1 $2 "$3/$4"

install: all
	$(call put,755,$(BUILD)/cbridge,$(DESTDIR)$(PREFIX)/bin)
	$(call put,644,$(BUILD)/$(SONAME),$(DESTDIR)$(LIBDIR))
	ln -sf $(SONAME) "$(DESTDIR)$(LIBDIR)/$(call HOST_LIBRARY)"
	$(HOST_AFTER_INSTALL)
	$(call put,644,bridge/include/cbridge.h,$(DESTDIR)$(PREFIX)/include)
	install -d "$(DESTDIR)$(LIBDIR)/pkgconfig"
	sed -e 's|@PREFIX@|$(PREFIX)|' -e 's|@LIBDIR@|$(LIBDIR)|' -e 's|@VERSION@|$(VERSION)|' \
		packaging/cbridge.pc.in >"$(DESTDIR)$(LIBDIR)/pkgconfig/cbridge.pc"
	chmod 644 "$(DESTDIR)$(LIBDIR)/pkgconfig/cbridge.pc"
	$(call put,644,$(BUILD)/cbridge.1,$(SHARE)/man/man1)
	$(call put,644,packaging/cbridge.bash,$(SHARE)/bash-completion/completions,cbridge)
	$(call put,644,packaging/cbridge.zsh,$(SHARE)/zsh/site-functions,_cbridge)
	$(call put,644,packaging/cbridge.fish,$(SHARE)/fish/vendor_completions.d)
	$(call put,644,packaging/sql/cbridge/*.sql,$(SHARE)/cbridge/sql/cbridge)
	$(call put,644,README.md LICENSE $(wildcard CHANGELOG.md),$(SHARE)/doc/cbridge)
	$(call put,644,docs/*.md,$(SHARE)/doc/cbridge/docs)
	$(call put,644,docs/images/*,$(SHARE)/doc/cbridge/docs/images)
	$(call put,644,examples/*.c,$(SHARE)/doc/cbridge/examples)

deb: all
	rm -rf $(BUILD)/deb
	$(MAKE) install DESTDIR=$(BUILD)/deb PREFIX=/usr LIBDIR=/usr/lib/$$(dpkg-architecture -qDEB_HOST_MULTIARCH)
	packaging/make-deb $(BUILD)/deb $(VERSION) $(BUILD)
