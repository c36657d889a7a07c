/* The entries that the registry would offer, and those that it would pass over. */
#pragma once

#include "tools/datinfo/entry.h"

struct problem {
	size_t line_number; /* 0 if it is the whole file's. */
	char *message;
};

struct catalogue {
	const char *path; /* Null if the entries are the machine's. */
	struct entry *entries;
	size_t entry_count;
	struct problem *problems;
	size_t problem_count;
};

/* Reads the entries of the ports and the file; either may be null. It checks lines and libraries, but no device. */
struct catalogue catalogue_read(const char *path, const struct rdma_ports *ports);
/* The machine's entries, and then soft on each interface that has an IPv4 address. */
struct catalogue catalogue_propose(const struct rdma_ports *ports);
void catalogue_free(struct catalogue *catalogue);

/* Takes the message. */
void catalogue_add_problem(struct catalogue *catalogue, size_t line_number, char *message);
/* The entry that the registry would open for that name, else the first that has it, else null. */
struct entry *catalogue_find(const struct catalogue *catalogue, const char *name);
/* Makes these the entries of this process's registry, which must not have been used yet. */
void catalogue_give_to_registry(const struct catalogue *catalogue);
