/**
 * @file
 * Data transfer: posting sends, receives and RDMA operations on an endpoint.
 *
 * A post queues one operation and returns without waiting. The triplets may be reused at once, but the memory only when
 * the DAT_DTO_COMPLETION_EVENT with the same cookie has come. A bad key or range is usually reported in that
 * completion, and not by the call.
 *
 * An endpoint has one queue for receives and one for requests, which are all the other operations. Each queue completes
 * in the order of posting. On a disconnected endpoint a post succeeds, and completes at once with DAT_DTO_ERR_FLUSHED.
 *
 * @param ep_handle The endpoint.
 * @param num_segments The number of segments in @p local_iov, which may be 0.
 * @param local_iov The segments of this process's registered memory.
 * @param cookie A value that comes back in the completion.
 * @param remote_iov The segment of the peer's memory, with the key that the peer has given for it.
 * @param flags The options of the operation, or DAT_COMPLETION_DEFAULT_FLAG for none.
 * @retval DAT_INSUFFICIENT_RESOURCES The queue is full. Take completions to make room.
 * @retval DAT_INVALID_PARAMETER There are more segments than the endpoint's attributes allow, or a segment's pointer is
 *     null.
 * @retval DAT_INVALID_STATE The queue has no EVD, or the operation is a request and the endpoint is not yet connected.
 */
#ifndef _DAT_TRANSFER_H_
#define _DAT_TRANSFER_H_

#include <dat2/dat_memory.h>

#ifdef __cplusplus
extern "C" {
#endif

/**
 * Offers a buffer for the next message.
 *
 * Post the buffer before the peer can send the message. For the first message, that means before connecting or
 * accepting. The completion gives the length of the message.
 *
 * @retval DAT_INVALID_STATE The endpoint uses an SRQ, or has no zone or no receive EVD.
 * @see dat_ep_post_send(), dat_srq_post_recv(), dat_lmr_create(), dat_evd_wait()
 */
DAT_RETURN dat_ep_post_recv(DAT_EP_HANDLE ep_handle, DAT_COUNT num_segments, DAT_LMR_TRIPLET *local_iov,
			    DAT_DTO_COOKIE cookie, DAT_COMPLETION_FLAGS flags);

/**
 * Sends a message.
 *
 * The segments are sent as one message, which fills the oldest receive that the peer has posted with
 * dat_ep_post_recv().
 *
 * @retval DAT_MODEL_NOT_SUPPORTED The endpoint is for datagrams, which need dat_ib_post_send_ud().
 * @see dat_ep_post_rdma_write(), dat_lmr_create(), dat_evd_wait()
 */
DAT_RETURN dat_ep_post_send(DAT_EP_HANDLE ep_handle, DAT_COUNT num_segments, DAT_LMR_TRIPLET *local_iov,
			    DAT_DTO_COOKIE cookie, DAT_COMPLETION_FLAGS flags);

/**
 * Sends a message that revokes one of the peer's keys.
 *
 * The call is like dat_ep_post_send(), but the message's arrival can also revoke the key of a window that the peer made
 * with dat_rmr_create_for_ep().
 *
 * @param invalidate Whether to revoke the key. With DAT_FALSE this is a plain send.
 * @param rmr_context The key to revoke.
 * @retval DAT_MODEL_NOT_SUPPORTED @p invalidate is true, and the device has no such windows.
 */
DAT_RETURN dat_ep_post_send_with_invalidate(DAT_EP_HANDLE ep_handle, DAT_COUNT num_segments, DAT_LMR_TRIPLET *local_iov,
					    DAT_DTO_COOKIE cookie, DAT_COMPLETION_FLAGS flags, DAT_BOOLEAN invalidate,
					    DAT_RMR_CONTEXT rmr_context);

/**
 * Copies local memory into the peer's.
 *
 * The peer gets no event, but it has the data before any later send arrives. Its memory must allow
 * DAT_MEM_PRIV_REMOTE_WRITE_FLAG.
 *
 * @see dat_ep_post_rdma_read(), dat_ib_post_rdma_write_immed(), dat_lmr_create(), dat_evd_wait()
 */
DAT_RETURN dat_ep_post_rdma_write(DAT_EP_HANDLE ep_handle, DAT_COUNT num_segments, DAT_LMR_TRIPLET *local_iov,
				  DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET *remote_iov, DAT_COMPLETION_FLAGS flags);

/**
 * Copies the peer's memory into local memory.
 *
 * The call fills the local segments, and the peer gets no event. The peer's memory must allow
 * DAT_MEM_PRIV_REMOTE_READ_FLAG.
 *
 * @see dat_ep_post_rdma_write(), dat_lmr_create(), dat_evd_wait()
 */
DAT_RETURN dat_ep_post_rdma_read(DAT_EP_HANDLE ep_handle, DAT_COUNT num_segments, DAT_LMR_TRIPLET *local_iov,
				 DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET *remote_iov, DAT_COMPLETION_FLAGS flags);

/**
 * Copies the peer's memory into local memory that is named by a key for peers.
 *
 * The call is like dat_ep_post_rdma_read(), with a single local segment.
 *
 * @param local_iov The local segment, with a key from dat_rmr_bind() or dat_lmr_create().
 * @retval DAT_PROTECTION_VIOLATION The local key does not name that memory.
 */
DAT_RETURN dat_ep_post_rdma_read_to_rmr(DAT_EP_HANDLE ep_handle, const DAT_RMR_TRIPLET *local_iov,
					DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET *remote_iov,
					DAT_COMPLETION_FLAGS flags);

#ifdef __cplusplus
}
#endif

#endif
