/* Posting: the data path. Unless a name or a comment says otherwise, these are called with nothing locked. */
#pragma once

#include "dapl/endpoint/ep.h"

DAT_RETURN ep_post_under_mutex(struct ep *ep, const struct work *work, DAT_DTO_COOKIE cookie);

/*
 * For an owner, under the EVD's lock, between its start and CHANGE_STOPPING, when the queue has room. False if the
 * transport refuses.
 */
bool ep_post_owned(struct ep *ep, const struct work *work, DAT_DTO_COOKIE cookie);

DAT_RETURN ep_post_receive(DAT_EP_HANDLE ep_handle, DAT_COUNT count, DAT_LMR_TRIPLET *segments, DAT_DTO_COOKIE cookie,
			   DAT_COMPLETION_FLAGS flags);
DAT_RETURN ep_post_send(DAT_EP_HANDLE ep_handle, DAT_COUNT count, DAT_LMR_TRIPLET *segments, DAT_DTO_COOKIE cookie,
			DAT_COMPLETION_FLAGS flags);
DAT_RETURN ep_post_write(DAT_EP_HANDLE ep_handle, DAT_COUNT count, DAT_LMR_TRIPLET *segments, DAT_DTO_COOKIE cookie,
			 const DAT_RMR_TRIPLET *remote, DAT_COMPLETION_FLAGS flags);
DAT_RETURN ep_post_read(DAT_EP_HANDLE ep_handle, DAT_COUNT count, DAT_LMR_TRIPLET *segments, DAT_DTO_COOKIE cookie,
			const DAT_RMR_TRIPLET *remote, DAT_COMPLETION_FLAGS flags);
DAT_RETURN ep_post_send_invalidating(DAT_EP_HANDLE ep_handle, DAT_COUNT count, DAT_LMR_TRIPLET *segments,
				     DAT_DTO_COOKIE cookie, DAT_COMPLETION_FLAGS flags, DAT_BOOLEAN invalidate,
				     DAT_RMR_CONTEXT key);
DAT_RETURN ep_post_read_to_rmr(DAT_EP_HANDLE ep_handle, const DAT_RMR_TRIPLET *local, DAT_DTO_COOKIE cookie,
			       const DAT_RMR_TRIPLET *remote, DAT_COMPLETION_FLAGS flags);
/* A write with immediate data, an atomic or a datagram. */
DAT_RETURN ep_post_extension(DAT_EP_HANDLE ep_handle, const struct work *work, DAT_DTO_COOKIE cookie);
