MOCKS := $(BUILD)/test/registry
REGISTRY_TESTS := $(patsubst test/unit/registry/%.c,$(BUILD)/test/registry_%,$(wildcard test/unit/registry/*_test.c))
QUICK_PROGRAMS += $(REGISTRY_TESTS)

# The mock also goes by the names of real providers, which the registry treats specially.
MOCK_LIBRARIES := $(addprefix $(MOCKS)/,libmock.so libdaplofa.so.2 libdaploscm.so.2)
MOCK_FILES := $(MOCK_LIBRARIES) $(addprefix $(MOCKS)/,libthird.so libplugin.so libneedy.so libdat2.so.2 mock.conf probe)

# With -rdynamic, the mock library finds the program's record of what it did.
$(REGISTRY_TESTS): $(BUILD)/test/registry_%: $(BUILD)/obj/test/unit/registry/%.o $(REGISTRY) \
		$(call objects,test/unit/registry/harness.c $(addprefix test/support/,check.c cleanup.c clock.c process.c)) \
		| $(MOCK_FILES)
	$(LINK) -Wl,-rpath,'$$ORIGIN/../lib' -rdynamic -o $@ $(filter %.o,$^) $(REGISTRY) -lcmocka -ldl

$(BUILD)/test/registry_conf_test: $(call objects,dat/conf/*.c dat/util/locks.c dat/util/log.c dapl/util/fork_guard.c)
$(BUILD)/test/registry_stress_test: | $(SOFT)

$(MOCKS):
	mkdir -p $@

# Like DAPL's providers, it does not name the registry as a dependency.
$(MOCK_LIBRARIES): $(call objects,test/unit/registry/mock.c test/unit/registry/mock_mark.c)
$(MOCKS)/libthird.so: $(call objects,test/unit/registry/mock.c)
$(MOCKS)/libplugin.so: $(call objects,test/unit/registry/plugin.c)
$(MOCK_LIBRARIES) $(MOCKS)/libthird.so $(MOCKS)/libplugin.so: | $(MOCKS)
	$(LINK) -shared -o $@ $^

# It needs a library that the loader will not find.
$(MOCKS)/libneedy.so: $(BUILD)/obj/test/unit/registry/mock.o $(MOCKS)/libmock.so
	$(LINK) -shared -o $@ $< -Wl,--no-as-needed -L$(MOCKS) -lmock

$(MOCKS)/probe: $(BUILD)/obj/test/unit/registry/probe.o | $(MOCKS)
	$(LINK) -rdynamic -o $@ $^ -ldl

$(MOCKS)/libdat2.so.2: $(REGISTRY) | $(MOCKS)
	cp $< $@

$(MOCKS)/mock.conf: test/unit/registry/mock.conf | $(MOCKS)
	cp $< $@
