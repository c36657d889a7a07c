SANITIZED_BUILD := $(BUILD)/sanitized
THREAD_SANITIZED_BUILD := $(BUILD)/thread-sanitized

check:
	test/tools/install-packages build guest test
	$(MAKE) test-programs
	$(MAKE) test-programs BUILD=$(SANITIZED_BUILD) SANITIZE=address,undefined
	$(MAKE) BUILD=$(THREAD_SANITIZED_BUILD) SANITIZE=thread \
		$(addprefix $(THREAD_SANITIZED_BUILD)/,lib/$(notdir $(SOFT)) test/conformance test/soft test/model)
	@test/run $(BUILD) $(SANITIZED_BUILD) $(THREAD_SANITIZED_BUILD)

check-mixed:
	test/tools/install-packages build guest test
	$(MAKE) test-programs
	@test/run --mixed $(BUILD)

.PHONY: check check-mixed
