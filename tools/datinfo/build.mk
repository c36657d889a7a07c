# It reads dat.conf, sysfs and the environment with the code that the registry and the providers use.
$(BUILD)/bin/datinfo: $(call objects,tools/datinfo/*.c dat/conf*.c \
		$(addprefix dat/,key.c library.c locks.c log.c rdma_ports.c trial.c) \
		$(addprefix dapl/,interface.c log.c settings.c util/fork_guard.c)) $(REGISTRY)
	$(LINK_PROGRAM) -Wl,--enable-new-dtags -ldl

PROGRAMS += $(BUILD)/bin/datinfo
