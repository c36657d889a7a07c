# The tiers of tests. Each installs and builds what it needs, and test/run lists its suites.

LOOPBACK_UP := $(BUILD)/test/loopback-up
QUICK_PROGRAMS += $(SOFT) $(LOOPBACK_UP)

$(LOOPBACK_UP): $(call objects,test/scripts/loopback_up.c)
	$(LINK) -o $@ $^
# test/providers/soft/run needs it to run any of these.
$(addprefix $(BUILD)/test/,conformance soft model mpi): | $(LOOPBACK_UP)

# With a job for each processor, unless the user has chosen a number.
IN_PARALLEL = --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

sanitized-programs:
	$(MAKE) test-programs BUILD=$(BUILD)/sanitized SANITIZE=address,undefined
thread-sanitized-programs:
	$(MAKE) quick-programs BUILD=$(BUILD)/thread-sanitized SANITIZE=thread

check:
	@test/scripts/install-packages quick
	@echo 'Building the tests.'
	@$(MAKE) -s $(IN_PARALLEL) quick-programs
	@test/run $(BUILD) quick

check-host:
	test/scripts/install-packages build test
	$(MAKE) -s $(IN_PARALLEL) test-programs sanitized-programs thread-sanitized-programs
	@test/run $(BUILD) host

check-verbs:
ifdef PROVIDER
	test/scripts/install-packages build quick
	$(MAKE) -s $(IN_PARALLEL) all $(addprefix $(BUILD)/test/,conformance model scale)
	@test/run $(BUILD) adapter; status=$$?; \
		test/scripts/adapter-report $(BUILD) "$$PROVIDER" $(VERSION) conformance model scale; exit $$status
else
	test/scripts/install-packages build guest test
	$(MAKE) -s $(IN_PARALLEL) test-programs sanitized-programs
	@test/run $(BUILD) verbs
endif

check-profiles:
	test/scripts/install-packages build guest test
	$(MAKE) -s $(IN_PARALLEL) all $(addprefix $(BUILD)/test/,profiles breaches)
	@test/run $(BUILD) profiles

check-all:
	test/scripts/install-packages build guest test
	$(MAKE) -s $(IN_PARALLEL) test-programs sanitized-programs thread-sanitized-programs
	@test/run $(BUILD) quick host verbs

check-mixed:
	test/scripts/install-packages build guest test
	$(MAKE) -s $(IN_PARALLEL) test-programs
	@test/run $(BUILD) mixed

.PHONY: sanitized-programs thread-sanitized-programs check check-host check-verbs check-profiles check-all check-mixed
