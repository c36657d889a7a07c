SANITIZED_BUILD := $(BUILD)/sanitized

check:
	test/tools/install-packages build guest test
	$(MAKE) test-programs
	$(MAKE) test-programs BUILD=$(SANITIZED_BUILD) SANITIZE=address,undefined
	@test/run $(BUILD) $(SANITIZED_BUILD)

.PHONY: check
