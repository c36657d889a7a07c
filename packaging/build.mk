VERSION := 0.1.0
RELEASE := dapple-$(VERSION)

TOOLS := $(filter-out $(EXAMPLES),$(PROGRAMS))
SHARED_LIBRARIES := $(filter %.so.2,$(LIBRARIES))
HEADERS := $(wildcard dat/include/dat2/*.h)
MAN1_PAGES := $(wildcard man/*.1)
MAN5_PAGES := $(wildcard man/*.5)

TO_BIN = $(DESTDIR)$(PREFIX)/bin
TO_LIB = $(DESTDIR)$(LIBDIR)
TO_HEADERS = $(DESTDIR)$(PREFIX)/include/dat2
TO_MAN = $(DESTDIR)$(PREFIX)/share/man
TO_CONF = $(DESTDIR)$(SYSCONFDIR)

install: install-programs
	@packaging/install-conf dat.conf '$(DESTDIR)' '$(SYSCONFDIR)'

install-programs: all
	$(if $(filter-out /%,$(firstword $(PREFIX)) $(firstword $(LIBDIR)) $(firstword $(SYSCONFDIR))), \
		$(error PREFIX, LIBDIR and SYSCONFDIR must be absolute paths))
	install -D -m 755 -t '$(TO_BIN)' $(TOOLS)
	install -D -m 644 -t '$(TO_LIB)' $(SHARED_LIBRARIES)
	ln -sf libdat2.so.2 '$(TO_LIB)/libdat2.so'
	install -D -m 644 -t '$(TO_HEADERS)' $(HEADERS)
	install -D -m 644 -t '$(TO_MAN)/man1' $(MAN1_PAGES)
	install -D -m 644 -t '$(TO_MAN)/man5' $(MAN5_PAGES)
	packaging/write-pc $(VERSION) '$(PREFIX)' '$(LIBDIR)' | install -D -m 644 /dev/stdin '$(TO_LIB)/pkgconfig/dat2.pc'

# remove FOLDER,FILES
remove = rm -f $(foreach name,$(notdir $2),'$1/$(name)')

# A dat.conf that was edited stays.
uninstall:
	$(call remove,$(TO_BIN),$(TOOLS))
	$(call remove,$(TO_LIB),$(LIBRARIES))
	$(call remove,$(TO_LIB)/pkgconfig,dat2.pc)
	$(call remove,$(TO_HEADERS),$(HEADERS))
	$(call remove,$(TO_MAN)/man1,$(MAN1_PAGES))
	$(call remove,$(TO_MAN)/man5,$(MAN5_PAGES))
	[ ! -d '$(TO_HEADERS)' ] || rmdir --ignore-fail-on-non-empty '$(TO_HEADERS)'
	! cmp -s dat.conf '$(TO_CONF)/dat.conf' || rm '$(TO_CONF)/dat.conf'

dist:
	packaging/make-dist $(RELEASE) $(BUILD)

deb:
	rm -rf $(BUILD)/deb
	$(MAKE) install-programs DESTDIR='$(abspath $(BUILD))/deb/debian/dapple' PREFIX=/usr SYSCONFDIR=/etc \
		LIBDIR=/usr/lib/$$(dpkg-architecture -qDEB_HOST_MULTIARCH)
	packaging/make-deb $(VERSION) $(BUILD)

.PHONY: install install-programs uninstall dist deb
