# The spec must state the version itself, so that rpmbuild can take it from the archive.
VERSION := $(shell sed -n 's/^Version: *//p' packaging/dapple.spec)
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
TO_CMAKE = $(TO_LIB)/cmake/dat2
TO_HEADERS = $(DESTDIR)$(PREFIX)/include/dat2
TO_DAT12_HEADERS = $(DESTDIR)$(PREFIX)/include/dat
TO_MAN = $(DESTDIR)$(PREFIX)/share/man
TO_DOC = $(DESTDIR)$(PREFIX)/share/doc/dapple
TO_EXAMPLES = $(TO_DOC)/examples

# Relative where it can be, so that an installation can be moved.
PREFIX_FROM_LIBDIR = $(if $(LIBDIR_IN_PREFIX),$(shell realpath -ms --relative-to='$(LIBDIR)' '$(PREFIX)'),$(PREFIX))
CMAKE_FILES := dat2-config.cmake dat2-config-version.cmake

# install_pc NAME,DESCRIPTION
install_pc = packaging/write-pc $1 '$2' $(VERSION) '$(PREFIX)' '$(LIBDIR)' '$(PREFIX_FROM_LIBDIR)' | \
	install -D -m 644 /dev/stdin '$(TO_LIB)/pkgconfig/$1.pc'

# Only as an example: in SYSCONFDIR it would hide the site's file, or turn discovery off.
## install: installs under PREFIX
install: install-programs install-manual
	install -D -m 644 -t '$(TO_EXAMPLES)' dat.conf

check-folders:
	$(if $(filter-out /%,$(firstword $(PREFIX)) $(firstword $(LIBDIR)) $(firstword $(SYSCONFDIR))), \
		$(error PREFIX, LIBDIR and SYSCONFDIR must be absolute paths))

install-manual: check-folders $(if $(filter yes,$(MANUAL)),man)
	install -D -m 644 -t '$(TO_MAN)/man1' $(MAN1_PAGES)
	install -D -m 644 -t '$(TO_MAN)/man5' $(MAN5_PAGES)
ifeq ($(MANUAL),yes)
	install -D -m 644 -t '$(TO_MAN)/man3' $(MANUAL_FOLDER)/man3/*.3
	install -D -m 644 -t '$(TO_MAN)/man7' $(MANUAL_FOLDER)/man7/dat.7
else
	@echo 'Installed without dat(7) and the manual pages of the calls, which need doxygen and python3.'
endif

install-programs: check-folders all
	install -D -m 755 -t '$(TO_BIN)' $(TOOLS)
	install -D -m 644 -t '$(TO_LIB)' $(SHARED_LIBRARIES)
	for name in $(LIBRARY_LINKS); do ln -sf $$name.2 '$(TO_LIB)'/$$name || exit; done
	ln -sf libdat2.so.2 '$(TO_LIB)/libdat.so'
	install -D -m 644 -t '$(TO_HEADERS)' $(HEADERS)
	install -D -m 644 -t '$(TO_DAT12_HEADERS)' $(DAT12_HEADERS)
	for name in $(DAT12_LINKS); do ln -sf udat.h '$(TO_DAT12_HEADERS)'/$$name || exit; done
	for name in $(CMAKE_FILES); do \
		sed 's|@VERSION@|$(VERSION)|; s|@PREFIX@|$(subst &,\&,$(PREFIX_FROM_LIBDIR))|' packaging/$$name.in | \
			install -D -m 644 /dev/stdin '$(TO_CMAKE)'/$$name || exit; \
	done
	$(call install_pc,dat2,The uDAPL 2.0 registry of Dapple)
	$(call install_pc,dat,DAT 1.2 source on the uDAPL 2.0 registry of Dapple)

# remove FOLDER,FILES
remove = rm -f $(foreach name,$(notdir $2),'$1/$(name)')

# The pages that we made are known by their heading, so removing them needs no doxygen.
## uninstall: removes what install put there
uninstall:
	$(call remove,$(TO_BIN),$(TOOLS))
	$(call remove,$(TO_LIB),$(SHARED_LIBRARIES) $(LIBRARY_LINKS) libdat.so)
	$(call remove,$(TO_LIB)/pkgconfig,dat2.pc dat.pc)
	$(call remove,$(TO_HEADERS),$(HEADERS))
	$(call remove,$(TO_DAT12_HEADERS),$(DAT12_HEADERS) $(DAT12_LINKS))
	$(call remove,$(TO_MAN)/man1,$(MAN1_PAGES))
	$(call remove,$(TO_MAN)/man5,$(MAN5_PAGES))
	grep -lsZ '^\.TH .* "Dapple ' '$(TO_MAN)'/man3/dat*.3 '$(TO_MAN)/man7/dat.7' | xargs -0 rm -f
	$(call remove,$(TO_CMAKE),$(CMAKE_FILES))
	$(call remove,$(TO_EXAMPLES),dat.conf)
	[ ! -d '$(TO_CMAKE)' ] || rmdir --ignore-fail-on-non-empty '$(TO_CMAKE)'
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
	$(MAKE) install-programs install-manual MANUAL=yes DESTDIR='$(abspath $(BUILD))/deb/debian/dapple' \
		PREFIX=/usr SYSCONFDIR=/etc LIBDIR=/usr/lib/$$(dpkg-architecture -qDEB_HOST_MULTIARCH)
	packaging/make-deb $(VERSION) $(BUILD)

## rpm: makes packages for the Red Hat family; RPMFLAGS has options for rpmbuild
rpm: dist
	packaging/make-rpm $(BUILD)/$(RELEASE).tar.gz $(if $(filter 1,$(V)),,--quiet) $(RPMFLAGS)

.PHONY: check-folders install install-manual install-programs uninstall dist deb rpm
