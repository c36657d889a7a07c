COVERAGE_BUILD := $(BUILD)/coverage

## coverage: runs check-all, and reports the lines that it reached
coverage:
	test/scripts/install-packages coverage
	@test/coverage/run $(COVERAGE_BUILD) $(MAKE) check-all BUILD=$(COVERAGE_BUILD) LTO= VERBS=$(VERBS) \
		CFLAGS='$(CFLAGS) --coverage -fprofile-update=atomic'

.PHONY: coverage
