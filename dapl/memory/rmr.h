/* Remote memory regions: windows on a part of a local one. */
#pragma once

#include "dapl/object/object.h"
#include "dapl/provider/transport.h"

struct rmr {
	struct object object;
	struct pz *pz;
	struct window *window;
	DAT_RMR_SCOPE scope;
	/* These slots are only compared, never read. A slot is not used again before its bind has completed. */
	const struct slot *_Atomic last_bind;
	const struct slot *_Atomic failed_bind;

	/* Under the index's lock. */
	DAT_RMR_CONTEXT key;
	struct lmr *lmr; /* null while it is unbound */
	DAT_LMR_TRIPLET segment;
	DAT_MEM_PRIV_FLAGS rights;
};

static inline struct rmr *rmr_of(DAT_HANDLE checked)
{
	return (struct rmr *)object_of(checked);
}

static inline bool range_covers(uint64_t start, uint64_t size, uint64_t address, uint64_t length)
{
	return address - start <= size && length <= size - (address - start);
}

/* Records what the RMR is bound to, or with no LMR that it is unbound. Under the adapter's mutex. */
void rmr_note_binding(struct rmr *rmr, struct lmr *lmr, const struct binding *binding);
/* A peer's send has unbound the window with that key. May be called under an EVD's lock. */
void rmr_note_invalidation(struct ia *ia, DAT_RMR_CONTEXT key);
/* Notes the slot of the RMR's newest bind, and returns the former one. Under the adapter's mutex, before the post. */
const struct slot *rmr_set_last_bind(struct handle *rmr_handle, const struct slot *bind);
/*
 * Call for a bind that no device will see. It may reuse the slot of the last good bind, which its flush must not undo.
 */
void rmr_disown_bind(struct handle *rmr_handle, const struct slot *bind);
/*
 * If that bind was the RMR's newest, the binding is unknown now, so the RMR is marked to be unbound. Under an EVD's
 * lock.
 */
void rmr_note_failed_bind(struct handle *rmr_handle, const struct slot *bind);
/* Unbinds the marked RMRs. Under the adapter's mutex: when a connection ends, and before a binding is read. */
void rmr_unbind_failed(struct ia *ia);
/* Turns a remote triplet that names this adapter's memory into a local one. Under the adapter's mutex. */
bool rmr_translate(struct ia *ia, const DAT_RMR_TRIPLET *remote, DAT_LMR_TRIPLET *local);

DAT_RETURN rmr_create(DAT_PZ_HANDLE pz_handle, DAT_RMR_HANDLE *rmr_handle);
DAT_RETURN rmr_create_for_ep(DAT_PZ_HANDLE pz_handle, DAT_RMR_HANDLE *rmr_handle);
DAT_RETURN rmr_query(DAT_RMR_HANDLE rmr_handle, DAT_RMR_PARAM_MASK mask, DAT_RMR_PARAM *param);
DAT_RETURN rmr_free(DAT_RMR_HANDLE rmr_handle);
