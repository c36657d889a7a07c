/*
 * What a consumer holds in place of an object. Any registry jumps through a handle's first word before a
 * check can run, so handles come from a pool that is never unmapped, and that word always stays valid.
 * The object itself is ordinary memory, and may be touched only after its type was seen under a lock.
 */
#pragma once

#include <dat2/udat.h>

#include <dat2/dat_registry.h>

#include "dapl/util/lock.h"

enum object_type {
	OBJECT_NONE, /* a freed handle */
	OBJECT_IA,
	OBJECT_QUERY,
	OBJECT_PZ,
	OBJECT_LMR,
	OBJECT_RMR,
	OBJECT_EVD,
	OBJECT_CNO,
	OBJECT_EP,
	OBJECT_SRQ,
	OBJECT_PSP,
	OBJECT_RSP,
	OBJECT_CSP,
	OBJECT_CR,
	OBJECT_TAGQ,
	OBJECT_KEY,
	OBJECT_SEP,
	OBJECT_STX,
	OBJECT_TYPE_COUNT
};

struct handle {
	_Alignas(64) const DAT_PROVIDER *calls;
	/* Also the lock of the object's data path: an EVD's, a CNO's, an SRQ's, an endpoint's request queue. */
	struct lock lock;
	struct lock receive_lock; /* an endpoint's receive queue */

	/* Written under both locks, so either is enough to read them. */
	enum object_type type;
	uint32_t generation; /* tells the uses of one slot apart */
	struct object *object;
	struct ia *ia;

	/*
	 * The EVD whose lock is this object's data-path lock, or null. It is changed under that lock, so whoever holds
	 * the lock and finds it unchanged may use the type and the object.
	 */
	struct handle *_Atomic guard;

	DAT_CONTEXT context;
	struct handle *next_free;
};

/* Null if memory runs out. */
struct handle *handle_new(const DAT_PROVIDER *calls, enum object_type type, struct object *object, struct ia *ia);
/* Makes every later call on the handle fail. False if it was not of that type (any more). */
bool handle_revoke(struct handle *handle, enum object_type type);
/* Gives a revoked handle back. It is not used again until at least 1,024 others have been. */
void handle_recycle(struct handle *handle);
/*
 * A forked child must not act on its parent's objects, even in an exit handler: the threads that hold their locks are
 * gone.
 */
void handle_revoke_all_in_child(void);
/* Whether any value at all is a handle of this library, live or not. */
bool handle_is_ours(DAT_HANDLE value);

DAT_RETURN handle_set_context(DAT_HANDLE any, DAT_CONTEXT context);
DAT_RETURN handle_get_context(DAT_HANDLE any, DAT_CONTEXT *context);
DAT_RETURN handle_get_type(DAT_HANDLE any, DAT_HANDLE_TYPE *type);
