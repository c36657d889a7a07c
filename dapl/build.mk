# The core, which every provider library links.
CORE_OBJECTS := $(call objects,dapl/*.c dapl/*/*.c)
$(CORE_OBJECTS): OBJECT_FLAGS := $(LIBRARY_FLAGS)

# provider VARIABLE,SONAME,SYMBOL-VERSION,SOURCES,MORE-OBJECTS,LIBRARIES
# Links a provider, and sets VARIABLE to its path and VARIABLE_OBJECTS to the objects of its own sources.
define provider
$1 := $(BUILD)/lib/$2
$1_OBJECTS := $(call objects,$4)
LIBRARIES += $$($1)

$$($1_OBJECTS): OBJECT_FLAGS := $(LIBRARY_FLAGS)
$$($1): $(CORE_OBJECTS) $5 $$($1_OBJECTS) $(REGISTRY) $(BUILD)/obj/$3.map
	$$(LINK_LIBRARY) $6
endef

$(BUILD)/obj/%.map: dapl/provider.map.in
	@mkdir -p $(@D)
	sed 's/@VERSION@/$*/' $< >$@
