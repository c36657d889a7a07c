/* Folded keys: the responder walks the layout itself. All but the transport's own calls need the QP's lock. */
#pragma once

#include "dapl/layout/layout.h"
#include "soft/qp/qp.h"

/* The layout behind a write, or a read's reply, if its key is folded and allows all of it. Else null. */
static inline const struct layout *fold_find(const struct qp *qp, const struct frame *frame)
{
	const struct key *entry = frame->type != FRAME_SEND ? key_entry(qp->keys, frame->key) : NULL;
	const uint32_t right = frame->type == FRAME_WRITE ? RIGHT_WRITE_FOLDED : RIGHT_READ_FOLDED;

	/* The first load of the tag pairs with key_grant, as in key_entry_allows. */
	if (!entry || entry->tag != key_tag(frame->key, qp->scope) || likely(!(entry->rights & right)))
		return NULL;

	const uint64_t start = entry->start;

	return key_entry_allows(entry, key_tag(frame->key, qp->scope), start + frame->address, frame->total, right)
		       ? (const struct layout *)(uintptr_t)start
		       : NULL;
}

/* These two move a fragment's bytes, and are false if the pages do not allow it. */
bool fold_store(struct channel *channel, const struct layout *layout, const struct frame *fragment,
		const uint8_t *from);
bool fold_load(struct channel *channel, const struct layout *layout, const struct frame *fragment, uint8_t *to);
