# It reads dat.conf, sysfs and the environment with the code that the registry and the providers use.
$(BUILD)/bin/datinfo: $(call objects,tools/datinfo/*.c tools/common/*.c dat/conf/*.c \
		$(addprefix dat/,library.c locks.c log.c trial.c) \
		$(addprefix dapl/,address.c interface.c interface_list.c log.c settings.c util/cause.c util/fork_guard.c)) $(REGISTRY)
	$(LINK_PROGRAM) -Wl,--enable-new-dtags,--dynamic-list=tools/datinfo/exports -ldl

PROGRAMS += $(BUILD)/bin/datinfo
