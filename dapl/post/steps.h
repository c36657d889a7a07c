/* The steps of a post, which the files of this folder share. Link-time optimisation inlines them. */
#pragma once

#include "dapl/post/post.h"

/* An internal result: the queue takes no post, so the endpoint's state decides, under the adapter's mutex. */
#define QUEUE_IS_CLOSED ((DAT_RETURN)1)
/* Another: the endpoint or its shared transmit context is full, but perhaps only of requests that have completed. */
#define CONTEXT_IS_FULL ((DAT_RETURN)2)

/* A negative segment count becomes a huge one, so a single comparison refuses both. */
static inline struct work transfer(enum operation operation, DAT_COUNT count, const DAT_LMR_TRIPLET *segments,
				   const DAT_RMR_TRIPLET *remote, DAT_COMPLETION_FLAGS flags)
{
	return (struct work){
		.operation = operation,
		.flags = flags,
		.segments = segments,
		.segment_count = (uint32_t)count,
		.remote = remote,
	};
}

/* A whole post, with nothing locked and no short cut. */
DAT_RETURN post_any_transfer(struct handle *handle, DAT_COUNT count, const DAT_LMR_TRIPLET *segments,
			     DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET *remote, DAT_COMPLETION_FLAGS flags,
			     enum operation operation);

/* Under the queue's lock, when it has room: the check, and then one of the two posts. */
DAT_RETURN check_work(const struct ep *ep, const struct work_queue *queue, const struct work *work);
DAT_RETURN post_checked(struct ep *ep, const struct work *work, DAT_DTO_COOKIE cookie);
DAT_RETURN post_bind(struct ep *ep, const struct work *work, DAT_DTO_COOKIE cookie);

/*
 * Posts a layout's piece, under the request queue's lock, when that and any context have a place for it. Its length is
 * that of its remote range. Its event also
 * reports the earlier bytes.
 */
DAT_RETURN ep_post_piece(struct ep *ep, const struct work *work, enum operation marked_as, uint32_t earlier_bytes,
			 DAT_DTO_COOKIE cookie);
