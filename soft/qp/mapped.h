/* Writes, reads and atomics through a mapping of the peer's memory. */
#pragma once

#include <sys/param.h>

#include "soft/qp/qp.h"

/* The mapping through which a whole request could be done now, or null. */
static inline const struct mapping *mapped_find(const struct qp *qp, const struct frame *request)
{
	const struct ring *ring = &qp->channel.ring;
	const enum right right = request->type == FRAME_WRITE  ? RIGHT_WRITE
				 : request->type == FRAME_READ ? RIGHT_READ
							       : RIGHT_ATOMIC;

	if (request->type == FRAME_SEND || (request->flags & FRAME_IMMEDIATE) || !request->total)
		return NULL;
	return mappings_find(ring->mappings, key_tag(request->key, ring->peer_scope), request->address, request->total,
			     right);
}

/* Pairs with transport_unshare, and with ring_send_close. */
static inline bool mapped_is_still_allowed(const struct qp *qp, const struct mapping *mapping, uint32_t key)
{
	const struct ring *ring = &qp->channel.ring;

	return likely(atomic_load(&segment_grant(mapping->header, key)->tag) == key_tag(key, ring->peer_scope)) &&
	       likely(atomic_load(&ring->peer->is_open));
}

/* False if the key has been revoked meanwhile. Call mapped_end_change afterwards in either case. */
static inline bool mapped_begin_change(const struct qp *qp, const struct mapping *mapping, uint32_t key)
{
	atomic_store(&mapping->mark->key, key);
	order_with_peer();
	return mapped_is_still_allowed(qp, mapping, key);
}

/* Release pairs with segment_wait_for_writers. */
static inline void mapped_end_change(const struct mapping *mapping)
{
	order_with_peer();
	atomic_store_explicit(&mapping->mark->key, 0, memory_order_release);
}

static inline uint8_t *mapped_place(const struct mapping *mapping, const struct frame *fragment)
{
	return mapping->bytes + (fragment->address - mapping->address) + fragment->offset;
}

/* These three are false if the request must go through the channel after all, where any fault is found again. */

static inline bool mapped_write(struct qp *qp, const struct mapping *mapping, const struct frame *fragment,
				const struct iov_list *source)
{
	const uint32_t body = frame_body_size(fragment);
	uint8_t *to = mapped_place(mapping, fragment);
	bool is_done = mapped_begin_change(qp, mapping, fragment->key);

	if (likely(is_done) && likely(channel_may_touch_own_buffers(&qp->channel)))
		copy_from_iov_in_order(to, source, body);
	else if (is_done)
		is_done = checked_copy_from_iov_in_order(qp->channel.bounce_file, to, source, body);
	mapped_end_change(mapping);
	return is_done;
}

/* The owner revokes a key before it reuses the memory, so a key that is still valid shows that the bytes are sound. */
static inline bool mapped_read(struct qp *qp, const struct mapping *mapping, const struct frame *fragment,
			       struct iov_list *destination)
{
	const uint32_t body = frame_body_size(fragment);
	const uint8_t *from = mapped_place(mapping, fragment);
	uint8_t last_bytes[LAST_BYTES];
	struct iov_list tail;

	order_with_peer();
	iov_split(destination, body, &tail);
	if (!channel_copy_to_own(&qp->channel, destination, from, body))
		return false;
	copy_small(last_bytes, from + body, MIN(fragment->size - body, sizeof(last_bytes)));
	order_fence(memory_order_acquire);
	return mapped_is_still_allowed(qp, mapping, fragment->key) &&
	       channel_copy_to_own(&qp->channel, &tail, last_bytes, 0);
}

/* Once it is done it cannot be done again, so the caller stores the result. */
static inline bool mapped_atomic(const struct qp *qp, const struct mapping *mapping, const struct frame *request,
				 struct operands operands, uint64_t *former)
{
	const bool is_allowed = mapped_begin_change(qp, mapping, request->key);

	if (likely(is_allowed))
		*former = frame_do_atomic(request, operands, (uint64_t *)mapped_place(mapping, request));
	mapped_end_change(mapping);
	return is_allowed;
}
