FUZZ_BUILD := $(BUILD)/fuzz
FUZZERS := $(addprefix $(BUILD)/test/fuzz-,conf message)
# For each target, from a random seed. Without it, each makes a short pass that repeats from run to run.
FUZZ_SECONDS ?=

$(FUZZERS): $(BUILD)/test/fuzz-%: $(BUILD)/obj/test/fuzz/%.o
	$(LINK) -fsanitize=fuzzer -o $@ $^

$(BUILD)/test/fuzz-conf: $(call objects,dat/conf.c dat/conf_encoding.c dat/conf_fields.c dat/key.c)
$(BUILD)/test/fuzz-message: $(call objects,openib_common/message.c)

fuzzers: $(FUZZERS)

fuzz:
	test/tools/install-packages build fuzz
	$(MAKE) fuzzers BUILD=$(FUZZ_BUILD) CC=clang SANITIZE=fuzzer-no-link,address,undefined
	@test/fuzz/run $(FUZZ_BUILD) $(FUZZ_SECONDS)

.PHONY: fuzz fuzzers
