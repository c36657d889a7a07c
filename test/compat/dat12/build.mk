# The client and the server are built as a user's would be: from an installation, with its pkg-config file.
DAT12 := $(BUILD)/test/dat12
DAT12_PKG_CONFIG = PKG_CONFIG_SYSROOT_DIR='$(abspath $(DAT12))/root' PKG_CONFIG_PATH= \
	PKG_CONFIG_LIBDIR='$(DAT12)/root$(LIBDIR)/pkgconfig' pkg-config --keep-system-cflags --keep-system-libs

$(DAT12)/root: all
	rm -rf $@
	$(MAKE) -s install-programs DESTDIR='$(abspath $@)'

$(DAT12)/client: test/compat/dat12/local.c
$(DAT12)/client $(DAT12)/server: $(DAT12)/%: test/compat/dat12/%.c test/compat/dat12/common.c $(DAT12)/root
	$(LINK) -o $@ $(filter %.c,$^) $$($(DAT12_PKG_CONFIG) --cflags --libs dat)

TEST_PROGRAMS += $(DAT12)/client $(DAT12)/server
