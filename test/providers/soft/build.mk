QUICK_PROGRAMS += $(BUILD)/test/soft
TEST_PROGRAMS += $(BUILD)/test/conformance-two-hosts

$(BUILD)/test/soft: $(call objects,test/providers/soft/*.c) $(CONFORMANCE_BASE) $(REGISTRY)
	$(LINK_PROGRAM) -lcmocka

# The calls that two_hosts.c wraps.
TWO_HOSTS_CALLS := ia_openv ia_close psp_create psp_create_any rsp_create csp_create ep_create ep_modify ep_connect \
	ep_dup_connect ep_common_connect extension_op

$(BUILD)/test/conformance-two-hosts: $(call objects,$(CONFORMANCE_SOURCES) test/providers/soft/conformance/*.c test/providers/soft/path.c) \
		$(CONFORMANCE_BASE) $(REGISTRY) | $(BUILD)/test/conformance
	$(LINK_PROGRAM) $(TWO_HOSTS_CALLS:%=-Wl,--wrap=dat_%) -lcmocka
