REGISTRY_OBJECTS := $(call objects,dat/*.c dat/*/*.c)
$(REGISTRY_OBJECTS): OBJECT_FLAGS := $(LIBRARY_FLAGS)

# The run path makes dlopen prefer the providers beside the registry to the system's.
$(REGISTRY): $(REGISTRY_OBJECTS) $(call objects,dapl/util/fork_guard.c) dat/libdat2.map
	$(LINK_LIBRARY) -Wl,--enable-new-dtags,-rpath,'$$ORIGIN' -ldl

$(BUILD)/lib/libdat2.so: $(REGISTRY)
	ln -sf $(<F) $@

LIBRARIES += $(REGISTRY) $(BUILD)/lib/libdat2.so

# The folders that are built in. Every program links the registry, so a change of either relinks those too.
LIBDIR_IN_PREFIX := $(call in_prefix,$(LIBDIR))
SYSCONFDIR_IN_PREFIX := $(call in_prefix,$(SYSCONFDIR))
SOURCE_FLAGS += -DLIBDIR_IN_PREFIX='"$(LIBDIR_IN_PREFIX)"' -DSYSCONFDIR_IN_PREFIX='"$(SYSCONFDIR_IN_PREFIX)"'
$(BUILD)/obj/dat/conf/file.o: $(BUILD)/folders
$(BUILD)/folders: FORCE
	@$(call record,$(SYSCONFDIR) $(LIBDIR_FROM_BIN) $(LIBDIR_IN_PREFIX) $(SYSCONFDIR_IN_PREFIX))
