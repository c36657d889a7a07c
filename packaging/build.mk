VERSION := 0.1.0
RELEASE := dapple-$(VERSION)

TOOLS := $(filter-out $(EXAMPLES),$(PROGRAMS))
SHARED_LIBRARIES := $(filter %.so.2,$(LIBRARIES))
# Some dat.conf files name a provider without its version.
LIBRARY_LINKS := $(notdir $(SHARED_LIBRARIES:.2=))
HEADERS := $(wildcard dat/include/dat2/*.h)
DAT12_HEADERS := $(wildcard dat/include/dat/*.h)
# DAT 1.2's other headers. Each is a link to udat.h, which has all that a consumer got from them.
DAT12_LINKS := dat.h dat_error.h dat_platform_specific.h dat_registry.h udat_config.h \
	dat_redirection.h udat_redirection.h dat_vendor_specific.h udat_vendor_specific.h
MAN1_PAGES := $(wildcard man/*.1)
MAN5_PAGES := $(wildcard man/*.5)

TO_BIN = $(DESTDIR)$(PREFIX)/bin
TO_LIB = $(DESTDIR)$(LIBDIR)
TO_HEADERS = $(DESTDIR)$(PREFIX)/include/dat2
TO_DAT12_HEADERS = $(DESTDIR)$(PREFIX)/include/dat
TO_MAN = $(DESTDIR)$(PREFIX)/share/man
TO_DOC = $(DESTDIR)$(PREFIX)/share/doc/dapple
TO_EXAMPLES = $(TO_DOC)/examples

# install_pc NAME,DESCRIPTION
install_pc = packaging/write-pc $1 '$2' $(VERSION) '$(PREFIX)' '$(LIBDIR)' | \
	install -D -m 644 /dev/stdin '$(TO_LIB)/pkgconfig/$1.pc'

# Only as an example: in SYSCONFDIR it would hide the site's file, or turn discovery off.
## install: installs under PREFIX
install: install-programs
	install -D -m 644 -t '$(TO_EXAMPLES)' dat.conf

install-programs: all
	$(if $(filter-out /%,$(firstword $(PREFIX)) $(firstword $(LIBDIR)) $(firstword $(SYSCONFDIR))), \
		$(error PREFIX, LIBDIR and SYSCONFDIR must be absolute paths))
	install -D -m 755 -t '$(TO_BIN)' $(TOOLS)
	install -D -m 644 -t '$(TO_LIB)' $(SHARED_LIBRARIES)
	for name in $(LIBRARY_LINKS); do ln -sf $$name.2 '$(TO_LIB)'/$$name || exit; done
	ln -sf libdat2.so.2 '$(TO_LIB)/libdat.so'
	install -D -m 644 -t '$(TO_HEADERS)' $(HEADERS)
	install -D -m 644 -t '$(TO_DAT12_HEADERS)' $(DAT12_HEADERS)
	for name in $(DAT12_LINKS); do ln -sf udat.h '$(TO_DAT12_HEADERS)'/$$name || exit; done
	install -D -m 644 -t '$(TO_MAN)/man1' $(MAN1_PAGES)
	install -D -m 644 -t '$(TO_MAN)/man5' $(MAN5_PAGES)
	$(call install_pc,dat2,The uDAPL 2.0 registry of Dapple)
	$(call install_pc,dat,DAT 1.2 source on the uDAPL 2.0 registry of Dapple)

# remove FOLDER,FILES
remove = rm -f $(foreach name,$(notdir $2),'$1/$(name)')

## uninstall: removes what install put there
uninstall:
	$(call remove,$(TO_BIN),$(TOOLS))
	$(call remove,$(TO_LIB),$(SHARED_LIBRARIES) $(LIBRARY_LINKS) libdat.so)
	$(call remove,$(TO_LIB)/pkgconfig,dat2.pc dat.pc)
	$(call remove,$(TO_HEADERS),$(HEADERS))
	$(call remove,$(TO_DAT12_HEADERS),$(DAT12_HEADERS) $(DAT12_LINKS))
	$(call remove,$(TO_MAN)/man1,$(MAN1_PAGES))
	$(call remove,$(TO_MAN)/man5,$(MAN5_PAGES))
	$(call remove,$(TO_EXAMPLES),dat.conf)
	[ ! -d '$(TO_HEADERS)' ] || rmdir --ignore-fail-on-non-empty '$(TO_HEADERS)'
	[ ! -d '$(TO_DAT12_HEADERS)' ] || rmdir --ignore-fail-on-non-empty '$(TO_DAT12_HEADERS)'
	[ ! -d '$(TO_EXAMPLES)' ] || rmdir --ignore-fail-on-non-empty '$(TO_EXAMPLES)' '$(TO_DOC)'

## dist: makes a source archive
dist:
	packaging/make-dist $(RELEASE) $(BUILD)

## deb: makes a Debian package
deb:
	$(if $(filter yes,$(VERBS)),,$(error The package replaces libdapl2, so it needs cma, scm and ucm. \
		Install libibverbs-dev and librdmacm-dev))
	rm -rf $(BUILD)/deb
	$(MAKE) install-programs DESTDIR='$(abspath $(BUILD))/deb/debian/dapple' PREFIX=/usr SYSCONFDIR=/etc \
		LIBDIR=/usr/lib/$$(dpkg-architecture -qDEB_HOST_MULTIARCH)
	packaging/make-deb $(VERSION) $(BUILD)

.PHONY: install install-programs uninstall dist deb
