# The tiers of tests. Each installs and builds what it needs, and test/run lists its suites.

LOOPBACK_UP := $(BUILD)/test/loopback-up
QUICK_PROGRAMS += $(SOFT) $(LOOPBACK_UP)

$(LOOPBACK_UP): $(call objects,test/scripts/loopback_up.c)
	$(LINK) -o $@ $^
# test/providers/soft/run needs it to run any of these.
$(addprefix $(BUILD)/test/,conformance soft model mpi): | $(LOOPBACK_UP)

sanitized-programs:
	$(MAKE) test-programs BUILD=$(BUILD)/sanitized SANITIZE=address,undefined
thread-sanitized-programs:
	$(MAKE) quick-programs BUILD=$(BUILD)/thread-sanitized SANITIZE=thread

## check: runs the quick tests, which need only a compiler and CMocka
check:
	@test/scripts/install-packages quick
	@echo 'Building the tests.'
	@$(MAKE) -s $(IN_PARALLEL) quick-programs
	@test/run $(BUILD) quick

## check-host: runs those under sanitizers, and the other tests that need no guest
check-host:
	test/scripts/install-packages build test
	$(MAKE) -s $(IN_PARALLEL) test-programs sanitized-programs thread-sanitized-programs
	@test/run $(BUILD) host

## check-verbs: tests cma, scm and ucm in guests; with PROVIDER=NAME, on your own adapter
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

## check-profiles: runs the conformance suite in a guest under the rules of each real driver
check-profiles:
	test/scripts/install-packages build guest test
	$(MAKE) -s $(IN_PARALLEL) all $(addprefix $(BUILD)/test/,profiles breaches)
	@test/run $(BUILD) profiles

## check-all: runs check, check-host and check-verbs
check-all:
	test/scripts/install-packages build guest test
	$(MAKE) -s $(IN_PARALLEL) test-programs sanitized-programs thread-sanitized-programs
	@test/run $(BUILD) quick host verbs

## check-mixed: mixes our libraries with DAPL 2.1.10's, and with release 0.1.0's
check-mixed:
	test/scripts/install-packages build guest test
	$(MAKE) -s $(IN_PARALLEL) test-programs
	@test/run $(BUILD) mixed

.PHONY: sanitized-programs thread-sanitized-programs check check-host check-verbs check-profiles check-all check-mixed
