FUZZ_BUILD := $(BUILD)/fuzz
FUZZERS := $(addprefix $(BUILD)/test/fuzz-,conf message cm_msg tag name lane stream ring)
# For each target, from a random seed. Without it, each makes a short pass that repeats from run to run.
FUZZ_SECONDS ?=

$(FUZZERS): $(BUILD)/test/fuzz-%: $(BUILD)/obj/test/fuzz/%.o
	$(LINK) -fsanitize=fuzzer -Wl,--wrap=progress_thread_start -o $@ $^

$(BUILD)/test/fuzz-conf: $(call objects,$(addprefix dat/conf/,parser.c text.c fields.c key.c))
$(BUILD)/test/fuzz-message: $(call objects,openib_common/handshake/message.c)
$(BUILD)/test/fuzz-cm_msg: $(call objects,soft/wire/cm_msg.c)
$(BUILD)/test/fuzz-tag: $(call objects,dapl/tag/wire.c)
$(BUILD)/test/fuzz-name: $(call objects,dapl/name/wire.c)
$(BUILD)/test/fuzz-lane: $(call objects,dapl/scalable/header.c)
# All of soft but its connection manager. victim.c stands in for the core, and for the device's thread.
$(BUILD)/test/fuzz-stream $(BUILD)/test/fuzz-ring: $(call objects,test/fuzz/victim.c dapl/util/*.c \
	dapl/provider/*.c dapl/layout/*.c dapl/net/address.c dapl/net/interface*.c) \
	$(filter-out $(call objects,soft/cm/*.c),$(SOFT_OBJECTS))

fuzzers: $(FUZZERS)

## fuzz: fuzzes each decoder briefly, or for FUZZ_SECONDS
fuzz:
	test/scripts/install-packages build fuzz
	$(MAKE) fuzzers BUILD=$(FUZZ_BUILD) CC=clang SANITIZE=fuzzer-no-link,address,undefined
	@test/fuzz/run $(FUZZ_BUILD) $(FUZZ_SECONDS)

.PHONY: fuzz fuzzers
