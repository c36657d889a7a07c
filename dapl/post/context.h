/* Posting on the endpoints of shared transmit contexts. */
#pragma once

#include "dapl/endpoint/ep.h"

/* 0 unless the queue has a context, and is open to such work. */
static inline uint32_t context_limit_for(const struct work_queue *queue, const struct work *work)
{
	return work->operation == OPERATION_SEND_DATAGRAM ? queue->shared_datagram_limit : queue->shared_limit;
}

/* These two need that limit. The first is called under the request queue's lock, and may give CONTEXT_IS_FULL. */
DAT_RETURN context_post_locked(struct ep *ep, const struct work *given, DAT_DTO_COOKIE cookie);
DAT_RETURN context_post_under_mutex(struct ep *ep, const struct work *work, DAT_DTO_COOKIE cookie);
/* Frees the places of the suppressed requests that have completed, if the handle is still an EVD's. */
void context_reclaim_places(struct handle *evd_handle);

/* The handle of such an endpoint has these in its table of calls, so that an ordinary post need not test for one. */
DAT_RETURN context_post_send(DAT_EP_HANDLE ep_handle, DAT_COUNT count, DAT_LMR_TRIPLET *segments, DAT_DTO_COOKIE cookie,
			     DAT_COMPLETION_FLAGS flags);
DAT_RETURN context_post_write(DAT_EP_HANDLE ep_handle, DAT_COUNT count, DAT_LMR_TRIPLET *segments,
			      DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET *remote, DAT_COMPLETION_FLAGS flags);
DAT_RETURN context_post_read(DAT_EP_HANDLE ep_handle, DAT_COUNT count, DAT_LMR_TRIPLET *segments, DAT_DTO_COOKIE cookie,
			     const DAT_RMR_TRIPLET *remote, DAT_COMPLETION_FLAGS flags);
