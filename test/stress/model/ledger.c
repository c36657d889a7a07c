#include "test/stress/model/ledger.h"

#include "test/support/cleanup.h"
#include "test/support/process.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define DESCRIPTOR_VARIABLE "MODEL_LEDGER"

static struct ledger *map_ledger(int file)
{
	void *pages = scratch_pages(sizeof(struct ledger));

	require(mmap(pages, sizeof(struct ledger), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, 0) == pages);
	return pages;
}

struct ledger *create_ledger(void)
{
	const int file = close_at_end(memfd_create("ledger", 0));
	char number[16];

	require(ftruncate(file, sizeof(struct ledger)) == 0);
	snprintf(number, sizeof(number), "%d", file);
	set_environment(DESCRIPTOR_VARIABLE, number);
	return map_ledger(file);
}

struct ledger *open_ledger(void)
{
	const char *number = getenv(DESCRIPTOR_VARIABLE);

	require(number != NULL);
	return map_ledger((int)strtol(number, NULL, 10));
}
