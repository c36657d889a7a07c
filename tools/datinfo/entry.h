/* A line of dat.conf, and what datinfo has learnt about it. */
#pragma once

#include "dapl/net/interface.h"
#include "dat/conf/parser.h"
#include "dat/conf/providers.h"
#include "dat/conf/rdma_ports.h"

enum cause {
	CAUSE_NONE,
	CAUSE_UNKNOWN_NAME,
	CAUSE_NOT_OFFERED,
	CAUSE_API_VERSION,
	CAUSE_THREAD_SAFETY,
	CAUSE_DUPLICATE,
	CAUSE_LIBRARY_MISSING,
	CAUSE_LIBRARY_UNUSABLE,
	CAUSE_NO_DEVICE,
	CAUSE_NO_PORT,
	CAUSE_NO_INTERFACE,
	CAUSE_NO_RDMA,
	CAUSE_WRONG_FABRIC,
	CAUSE_PORT_DOWN,
	CAUSE_NO_ADDRESS,
	CAUSE_NO_DEVICE_FILE,
	CAUSE_NO_PERMISSION,
	CAUSE_LOCKED_MEMORY,
	CAUSE_NO_ENDPOINT,
	CAUSE_OTHER,
};

/* The strings are allocated, or null if they are not known. */
struct entry {
	struct conf_entry line; /* Its number is 0 if it is from no file. */
	enum provider provider;
	char *library_path;

	char *device;
	long port_number; /* 0 if there is none. */
	const struct rdma_port *port;
	struct interface interface; /* Its name is empty if there is none. */
	char *address;

	enum cause cause;
	char *problem;
	char *remedy;
};

struct entry entry_from(const struct conf_entry *line);
void entry_free(struct entry *entry);

/* Whether it names DAPL's provider for the Xeon Phi, which stock files list and distributions do not ship. */
bool entry_is_mcm(const struct entry *entry);
const char *entry_provider_name(const struct entry *entry);
const char *entry_link_name(const struct entry *entry);
const char *entry_state_name(const struct entry *entry);
/* A word for scripts, or "ok". */
const char *cause_name(enum cause cause);
/* Writes the line as dat.conf would have it. */
void entry_write(FILE *file, const struct conf_entry *line);

/* The entry owns both strings from then on. */
void entry_set_cause(struct entry *entry, enum cause cause, char *problem, char *remedy);

/* Both end the program if memory runs out. */
__attribute__((format(printf, 1, 2))) char *text(const char *format, ...);
void *resize(void *array, size_t count, size_t item_size);
