/* Data transfer: posting sends, receives and RDMA operations on an endpoint. */
#ifndef _DAT_TRANSFER_H_
#define _DAT_TRANSFER_H_

#include <dat2/dat_memory.h>

#ifdef __cplusplus
extern "C" {
#endif

/*
 * Each call queues one operation on num_segments local segments (0 is allowed) and returns without waiting. The
 * triplets may be reused at once, but the memory only when the DAT_DTO_COMPLETION_EVENT with this cookie has come.
 * Each of an endpoint's two queues, receives and requests, completes in the order of posting. A bad key or range is
 * usually reported in the completion, not by the call.
 *
 * DAT_INSUFFICIENT_RESOURCES: the queue is full; take completions to make room.
 * DAT_INVALID_PARAMETER: there are more segments than the endpoint's attributes allow.
 * DAT_INVALID_STATE: a request, on an endpoint that is not yet connected; a receive, on one that uses an SRQ.
 */

/* Offers a buffer for the next message. Post it before the peer can send: before connecting, for the first. */
DAT_RETURN dat_ep_post_recv(DAT_EP_HANDLE ep_handle, DAT_COUNT num_segments, DAT_LMR_TRIPLET *local_iov,
			    DAT_DTO_COOKIE cookie, DAT_COMPLETION_FLAGS flags);

/* Sends the segments as one message, which fills the peer's oldest receive. */
DAT_RETURN dat_ep_post_send(DAT_EP_HANDLE ep_handle, DAT_COUNT num_segments, DAT_LMR_TRIPLET *local_iov,
			    DAT_DTO_COOKIE cookie, DAT_COMPLETION_FLAGS flags);

/* The same; if invalidate is true, the message's arrival also revokes one of the peer's keys. */
DAT_RETURN dat_ep_post_send_with_invalidate(DAT_EP_HANDLE ep_handle, DAT_COUNT num_segments, DAT_LMR_TRIPLET *local_iov,
					    DAT_DTO_COOKIE cookie, DAT_COMPLETION_FLAGS flags, DAT_BOOLEAN invalidate,
					    DAT_RMR_CONTEXT rmr_context);

/* Copies the segments into the peer's memory. The peer gets no event, but has the data before any later send. */
DAT_RETURN dat_ep_post_rdma_write(DAT_EP_HANDLE ep_handle, DAT_COUNT num_segments, DAT_LMR_TRIPLET *local_iov,
				  DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET *remote_iov, DAT_COMPLETION_FLAGS flags);

/* Fills the segments from the peer's memory. The peer gets no event. */
DAT_RETURN dat_ep_post_rdma_read(DAT_EP_HANDLE ep_handle, DAT_COUNT num_segments, DAT_LMR_TRIPLET *local_iov,
				 DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET *remote_iov, DAT_COMPLETION_FLAGS flags);

/* The same, into one local segment that is named by a key for peers. */
DAT_RETURN dat_ep_post_rdma_read_to_rmr(DAT_EP_HANDLE ep_handle, const DAT_RMR_TRIPLET *local_iov,
					DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET *remote_iov,
					DAT_COMPLETION_FLAGS flags);

#ifdef __cplusplus
}
#endif

#endif
