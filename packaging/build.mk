VERSION := 0.1.0
RELEASE := dapple-$(VERSION)

TOOLS := $(filter-out $(EXAMPLES),$(PROGRAMS))
SHARED_LIBRARIES := $(filter %.so.2,$(LIBRARIES))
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
TO_CONF = $(DESTDIR)$(SYSCONFDIR)

# install_pc NAME,DESCRIPTION
install_pc = packaging/write-pc $1 '$2' $(VERSION) '$(PREFIX)' '$(LIBDIR)' | \
	install -D -m 644 /dev/stdin '$(TO_LIB)/pkgconfig/$1.pc'

install: install-programs
	@packaging/install-conf dat.conf '$(DESTDIR)' '$(SYSCONFDIR)'

install-programs: all
	$(if $(filter-out /%,$(firstword $(PREFIX)) $(firstword $(LIBDIR)) $(firstword $(SYSCONFDIR))), \
		$(error PREFIX, LIBDIR and SYSCONFDIR must be absolute paths))
	install -D -m 755 -t '$(TO_BIN)' $(TOOLS)
	install -D -m 644 -t '$(TO_LIB)' $(SHARED_LIBRARIES)
	ln -sf libdat2.so.2 '$(TO_LIB)/libdat2.so'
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

# A dat.conf that was edited stays.
uninstall:
	$(call remove,$(TO_BIN),$(TOOLS))
	$(call remove,$(TO_LIB),$(LIBRARIES) libdat.so)
	$(call remove,$(TO_LIB)/pkgconfig,dat2.pc dat.pc)
	$(call remove,$(TO_HEADERS),$(HEADERS))
	$(call remove,$(TO_DAT12_HEADERS),$(DAT12_HEADERS) $(DAT12_LINKS))
	$(call remove,$(TO_MAN)/man1,$(MAN1_PAGES))
	$(call remove,$(TO_MAN)/man5,$(MAN5_PAGES))
	[ ! -d '$(TO_HEADERS)' ] || rmdir --ignore-fail-on-non-empty '$(TO_HEADERS)'
	[ ! -d '$(TO_DAT12_HEADERS)' ] || rmdir --ignore-fail-on-non-empty '$(TO_DAT12_HEADERS)'
	! cmp -s dat.conf '$(TO_CONF)/dat.conf' || rm '$(TO_CONF)/dat.conf'

dist:
	packaging/make-dist $(RELEASE) $(BUILD)

deb:
	rm -rf $(BUILD)/deb
	$(MAKE) install-programs DESTDIR='$(abspath $(BUILD))/deb/debian/dapple' PREFIX=/usr SYSCONFDIR=/etc \
		LIBDIR=/usr/lib/$$(dpkg-architecture -qDEB_HOST_MULTIARCH)
	packaging/make-deb $(VERSION) $(BUILD)

.PHONY: install install-programs uninstall dist deb
