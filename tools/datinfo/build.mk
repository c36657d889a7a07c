# It reads dat.conf, sysfs and the environment with the code that the registry and the providers use.
$(BUILD)/bin/datinfo: $(call objects,tools/datinfo/*.c tools/datinfo/process/*.c tools/common/*.c dat/conf/*.c \
		$(addprefix dat/,library.c util/*.c trial.c) \
		dapl/provider/settings.c $(addprefix dapl/net/,address.c interface*.c) \
		$(addprefix dapl/util/,cause.c fork_guard.c log.c)) $(REGISTRY)
	$(LINK_PROGRAM) -Wl,--enable-new-dtags,--dynamic-list=tools/datinfo/exports -ldl

PROGRAMS += $(BUILD)/bin/datinfo
