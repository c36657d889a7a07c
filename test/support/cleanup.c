#include "test/support/cleanup.h"

#include "test/support/check.h"

#include <stdlib.h>
#include <sys/mman.h>

struct deferred {
	struct deferred *next;
	cleanup_action *action;
	void *argument;
};

static struct deferred *stages[CLEANUP_STAGES];

void defer(enum cleanup_stage stage, cleanup_action *action, void *argument)
{
	struct deferred *entry = malloc(sizeof(*entry));

	require(entry != NULL);
	*entry = (struct deferred){ stages[stage], action, argument };
	stages[stage] = entry;
}

void cancel_deferred(cleanup_action *action, const void *argument)
{
	for (size_t stage = 0; stage < CLEANUP_STAGES; stage++)
		for (struct deferred *entry = stages[stage]; entry; entry = entry->next)
			if (entry->action == action && entry->argument == argument)
				entry->action = NULL;
}

bool run_deferred(void)
{
	bool clean = true;

	for (size_t stage = 0; stage < CLEANUP_STAGES; stage++) {
		while (stages[stage]) {
			const struct deferred entry = *stages[stage];

			free(stages[stage]);
			stages[stage] = entry.next;
			if (entry.action && !entry.action(entry.argument))
				clean = false;
		}
	}
	return clean;
}

static bool release_memory(void *memory)
{
	free(memory);
	return true;
}

void *scratch(size_t size)
{
	void *memory = calloc(1, size);

	require(memory != NULL);
	defer(RELEASE_MEMORY, release_memory, memory);
	return memory;
}

struct mapping {
	void *start;
	size_t size;
};

static bool release_mapping(void *argument)
{
	const struct mapping *mapping = argument;

	return munmap(mapping->start, mapping->size) == 0;
}

void *scratch_pages(size_t size)
{
	struct mapping *mapping = scratch(sizeof(*mapping));

	mapping->size = size;
	mapping->start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	require(mapping->start != MAP_FAILED);
	defer(RELEASE_MEMORY, release_mapping, mapping);
	return mapping->start;
}

struct variable {
	const char *name;
	const char *old_value;
};

static bool restore_variable(void *argument)
{
	const struct variable *variable = argument;

	return (variable->old_value ? setenv(variable->name, variable->old_value, 1) : unsetenv(variable->name)) == 0;
}

void set_environment(const char *name, const char *value)
{
	struct variable *variable = scratch(sizeof(*variable));
	const char *old_value = getenv(name);

	variable->name = name;
	if (old_value)
		variable->old_value = memcpy(scratch(strlen(old_value) + 1), old_value, strlen(old_value) + 1);
	defer(RELEASE_MEMORY, restore_variable, variable);
	require(setenv(name, value, 1) == 0);
}
