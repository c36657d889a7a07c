/* The providers' shared libraries, each of which is loaded while it has users. */
#pragma once

#include "dat/util/locks.h"

#include <dat2/dat_registry.h>
#include <stdbool.h>
#include <sys/queue.h>

struct library {
	DAT_PROVIDER_INIT_FUNC init;
	DAT_PROVIDER_FINI_FUNC fini; /* May be null. */
	struct recursive_lock lock;  /* Taken for each init and fini. */
	bool has_unlocked_list;	     /* DAPL 2.1.10's opens read a list that its inits change with no lock. */
	struct recursive_lock list_lock;

	void *handle;
	size_t users;
	LIST_ENTRY(library) link;
	char file[];
};

enum library_result {
	LIBRARY_LOADED,
	LIBRARY_ABSENT,
	LIBRARY_UNUSABLE, /* It is there, but does not load or is no provider. */
};

/*
 * The scope is RTLD_GLOBAL or RTLD_LOCAL. On failure, *cause says why, until the thread's next call of the dynamic
 * loader. The caller should hold no recursive lock: a thread that waits for it may be in a constructor, with the
 * loader's lock.
 */
enum library_result library_load(const char *file, int scope, struct library **library, const char **cause);
void library_unload(struct library *library);

/* Lock and unlock a DAPL 2.1.10 provider's list around each init, fini and open. The second takes the first's result.
 */
bool library_guard_list(struct library *library);
void library_unguard_list(struct library *library, bool is_guarded);
