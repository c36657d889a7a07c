/* Remote memory regions: windows on a part of a local one. */
#pragma once

#include "dapl/object.h"
#include "dapl/util/tree.h"

struct slot;

/* An adapter's bound windows. The lock is the last in the order, and guards what each is bound to as well. */
struct window_index {
	struct lock lock;
	struct tree by_key;
	atomic_bool has_failed_binds;
};

/* A peer's send has unbound the window with that key. May be called under an EVD's lock. */
void rmr_note_invalidation(struct ia *ia, DAT_RMR_CONTEXT key);
/* Returns the former one. Under the adapter's mutex, before the bind in that slot is posted. */
const struct slot *rmr_set_last_bind(struct handle *rmr_handle, const struct slot *bind);
/* For a bind that no device will see. Its slot may be that of the last good one, which its flush must not undo. */
void rmr_disown_bind(const struct slot *bind);
/* If that was its window's last, nobody knows what the window is bound to, so it will be unbound. Under an EVD's lock.
 */
void rmr_note_failed_bind(const struct slot *bind);
/* Unbinds those windows. Under the adapter's mutex: when a connection ends, and before a binding is looked at. */
void rmr_unbind_failed(struct ia *ia);
/* The local name of memory that is named as a peer would. Under the adapter's mutex. */
bool rmr_translate(struct ia *ia, const DAT_RMR_TRIPLET *remote, DAT_LMR_TRIPLET *local);
void rmr_destroy(struct object *object);

DAT_RETURN rmr_create(DAT_PZ_HANDLE pz_handle, DAT_RMR_HANDLE *rmr_handle);
DAT_RETURN rmr_create_for_ep(DAT_PZ_HANDLE pz_handle, DAT_RMR_HANDLE *rmr_handle);
DAT_RETURN rmr_query(DAT_RMR_HANDLE rmr_handle, DAT_RMR_PARAM_MASK mask, DAT_RMR_PARAM *param);
DAT_RETURN rmr_bind(DAT_RMR_HANDLE rmr_handle, DAT_LMR_HANDLE lmr_handle, const DAT_LMR_TRIPLET *segment,
		    DAT_MEM_PRIV_FLAGS rights, DAT_VA_TYPE va_type, DAT_EP_HANDLE ep_handle, DAT_RMR_COOKIE cookie,
		    DAT_COMPLETION_FLAGS flags, DAT_RMR_CONTEXT *rmr_context);
DAT_RETURN rmr_free(DAT_RMR_HANDLE rmr_handle);
