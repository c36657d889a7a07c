# Everything is written under $(BUILD). Each folder's build.mk adds its targets to the lists below.

BUILD ?= build
CFLAGS ?= -O2 -g
# A list for -fsanitize=, such as address,undefined. Use it with a BUILD of its own.
SANITIZE ?=
# CI sets this to -Werror. A user's newer compiler may warn without stopping the build.
WERROR ?=

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
SYSCONFDIR ?= $(if $(filter /usr /usr/,$(PREFIX)),/etc,$(PREFIX)/etc)
LIBDIR_FROM_BIN := $(shell realpath -ms --relative-to='$(PREFIX)/bin' '$(LIBDIR)')
# in_prefix FOLDER: its path from PREFIX, or nothing if it lies outside and so does not move with it.
in_prefix = $(shell realpath -ms --relative-base='$(PREFIX)' '$1' | grep -v '^/')

# yes or no: whether to build cma, scm and ucm. They need rdma-core 32 or later.
ifndef VERBS
VERBS := $(shell echo 'int main(void) { return !rdma_create_event_channel() + (int)ibv_query_gid_table(0, 0, 0, 0); }' | \
	$(CC) $(CPPFLAGS) $(CFLAGS) -w -include rdma/rdma_cma.h -x c - $(LDFLAGS) -lrdmacm -libverbs -o /dev/null \
	2>/dev/null && echo yes || echo no)
endif

WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 \
	-Wundef -Wvla -Wwrite-strings -Wimplicit-fallthrough $(WERROR)
SOURCE_FLAGS := -std=gnu11 -D_GNU_SOURCE -I. -Idat/include -DSYSCONFDIR='"$(SYSCONFDIR)"'
SANITIZE_FLAGS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all -fno-omit-frame-pointer)
# Link-time optimisation inlines a provider's transport into the core's data path.
LTO ?= $(if $(SANITIZE),,-flto=auto)

# Each step prints one short line: none under make -s, and its whole command with V=1.
ifneq ($(V),1)
.SILENT:
announce = $(if $(findstring s,$(firstword -$(MAKEFLAGS))),,$(info $1 $2))
endif
MAKEFLAGS += --no-print-directory
# For a sub-make: a job for each processor, unless the user has chosen a number.
IN_PARALLEL = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

# record TEXT: for a rule that always runs. Its target changes only when the text does.
record = mkdir -p $(@D) && text='$(subst ','\'',$1)' && { echo "$$text" | cmp -s - $@ || echo "$$text" >$@; }

COMPILE = $(call announce,CC,$<)$(CC) $(SOURCE_FLAGS) $(CPPFLAGS) $(WARNINGS) -fPIC -pthread $(SANITIZE_FLAGS) $(OBJECT_FLAGS) $(CFLAGS)
LINK = $(call announce,LD,$@)$(CC) $(WARNINGS) -pthread $(SANITIZE_FLAGS) $(LTO) $(CFLAGS) $(LDFLAGS)
# For a rule whose prerequisites are objects, libraries and one version script. Never unloaded: stale
# handles point into these libraries.
LINK_LIBRARY = $(LINK) -shared -Wl,-soname,$(@F) -Wl,--version-script,$(filter %.map,$^) \
	-Wl,-z,nodelete,-z,defs,-z,now -o $@ $(filter-out %.map,$^)
# For a program one folder below $(BUILD). It finds the libraries of its own build, or installation.
LINK_PROGRAM = $(LINK) -Wl,-rpath,'$$ORIGIN/$(LIBDIR_FROM_BIN)' -Wl,-rpath,'$$ORIGIN/../lib' -o $@ $^ -ldl
# Packing scalar stores into vectors only adds shuffles to the data path.
LIBRARY_FLAGS := $(LTO) -fno-tree-slp-vectorize -fno-plt -fno-semantic-interposition

REGISTRY := $(BUILD)/lib/libdat2.so.2
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard $1))

LIBRARIES :=
PROGRAMS :=
# What `make check` runs, which must build with only a compiler and CMocka; and what only the other tiers run.
QUICK_PROGRAMS :=
TEST_PROGRAMS :=

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
FOLDERS := dat dapl openib_common openib_cma openib_scm openib_ucm soft
FOLDERS += examples tools/datinfo tools/datperf
FOLDERS += bench test test/conformance
FOLDERS += $(filter-out test/conformance,$(patsubst %/build.mk,%,$(wildcard test/*/build.mk test/*/*/build.mk)))
include $(addsuffix /build.mk,$(FOLDERS))

ifneq ($(VERBS),yes)
LIBRARIES := $(filter-out $(CMA) $(SCM) $(UCM),$(LIBRARIES))
endif
include man/build.mk packaging/build.mk

## all: builds the libraries, the tools and the examples (the default)
all: $(LIBRARIES) $(PROGRAMS)
ifneq ($(VERBS),yes)
	@echo 'Built without cma, scm and ucm, which need the headers and libraries of rdma-core 32 or later.'
endif
quick-programs: $(QUICK_PROGRAMS)
test-programs: all $(QUICK_PROGRAMS) $(TEST_PROGRAMS)

$(BUILD)/flags: FORCE
	@$(call record,$(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) $(WARNINGS) $(SANITIZE_FLAGS) $(LTO))

$(BUILD)/obj/%.o: %.c $(BUILD)/flags $(MAKEFILE_LIST)
	@mkdir -p $(@D) $(BUILD)/lib $(BUILD)/bin $(BUILD)/test
	$(COMPILE) -MMD -MP -c -o $@ $<

SOURCES := $(sort $(shell find $(sort $(foreach folder,$(FOLDERS),$(firstword $(subst /, ,$(folder))))) -name '*.[ch]'))
OBJECTS := $(call objects,$(filter %.c,$(SOURCES)))
TIDY := $(addprefix tidy/,$(filter %.c,$(SOURCES)))

## format: applies clang-format
format:
	clang-format -i $(SOURCES)
check-format:
	clang-format --dry-run -Werror $(SOURCES)
$(TIDY): tidy/%:
	clang-tidy --quiet $* -- $(SOURCE_FLAGS) $(WARNINGS)
check-layers:
	test/scripts/check-layers
## lint: checks the format and the layers, and runs clang-tidy; tidy/FILE does one file
lint: check-format check-layers $(TIDY)

## clean: removes the build folder
clean:
	rm -rf $(BUILD)

# Each line of a makefile that begins with two hashes describes a target.
help:
	sed -n 's/^## \([^:]*\): /\1\t/p' $(filter-out %.d,$(MAKEFILE_LIST)) | expand -t 28
	printf '\nV=1 prints each command. BUILD=DIR builds there, and PREFIX=DIR installs there.\n'

.PHONY: FORCE help check-layers all quick-programs test-programs format check-format lint clean $(TIDY)
-include $(wildcard $(OBJECTS:.o=.d))
