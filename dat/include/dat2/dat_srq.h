/**
 * @file
 * Shared receive queues (SRQs): one pool of receives for many endpoints.
 *
 * @param srq_handle The shared receive queue.
 * @param ep_handle The endpoint.
 */
#ifndef _DAT_SRQ_H_
#define _DAT_SRQ_H_

#include <dat2/dat_memory.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Watermarks that are never crossed: the high ones of an endpoint, and the low one of an SRQ. */
#define DAT_WATERMARK_INFINITE ((DAT_COUNT)(-1))
#define DAT_HW_DEFAULT DAT_WATERMARK_INFINITE
#define DAT_SRQ_LW_DEFAULT 0

typedef enum dat_srq_state {
	DAT_SRQ_STATE_ERROR,
	DAT_SRQ_STATE_OPERATIONAL,
	DAT_SRQ_STATE_SHUTDOWN
} DAT_SRQ_STATE;

typedef struct dat_srq_attr {
	DAT_COUNT max_recv_dtos; /* Receives outstanding. */
	DAT_COUNT max_recv_iov;	 /* Segments in a receive. */
	DAT_COUNT low_watermark; /* See dat_srq_set_lw(). */
} DAT_SRQ_ATTR;

/* The last two counts may be DAT_VALUE_UNKNOWN. */
typedef struct dat_srq_param {
	DAT_IA_HANDLE ia_handle;
	DAT_SRQ_STATE srq_state;
	DAT_PZ_HANDLE pz_handle;
	DAT_COUNT max_recv_dtos;
	DAT_COUNT max_recv_iov;
	DAT_COUNT low_watermark;
	DAT_COUNT available_dto_count;	 /* Receives that no endpoint has taken. */
	DAT_COUNT outstanding_dto_count; /* Receives whose completions have not been dequeued. */
} DAT_SRQ_PARAM;

typedef enum dat_srq_param_mask {
	DAT_SRQ_FIELD_IA_HANDLE = 0x001,
	DAT_SRQ_FIELD_SRQ_STATE = 0x002,
	DAT_SRQ_FIELD_PZ_HANDLE = 0x004,
	DAT_SRQ_FIELD_MAX_RECV_DTO = 0x008,
	DAT_SRQ_FIELD_MAX_RECV_IOV = 0x010,
	DAT_SRQ_FIELD_LOW_WATERMARK = 0x020,
	DAT_SRQ_FIELD_AVAILABLE_DTO_COUNT = 0x040,
	DAT_SRQ_FIELD_OUTSTANDING_DTO_COUNT = 0x080,
	DAT_SRQ_FIELD_ALL = 0x0ff
} DAT_SRQ_PARAM_MASK;

/**
 * Makes an empty shared receive queue.
 *
 * Give the queue to endpoints with dat_ep_create_with_srq(), and fill it with dat_srq_post_recv(). The low watermark in
 * @p attr is only recorded, and dat_srq_set_lw() asks for its event.
 *
 * @param ia_handle The adapter.
 * @param pz_handle The zone in which the queue's buffers must be registered.
 * @param attr The size of the queue.
 * @param srq_handle Receives the queue.
 * @retval DAT_INVALID_PARAMETER @p attr is null, or exceeds the adapter's limits.
 * @retval DAT_MODEL_NOT_SUPPORTED The device has no shared receive queues.
 * @see dat_srq_free()
 */
DAT_RETURN dat_srq_create(DAT_IA_HANDLE ia_handle, DAT_PZ_HANDLE pz_handle, DAT_SRQ_ATTR *attr,
			  DAT_SRQ_HANDLE *srq_handle);

/**
 * Gives the parameters of a shared receive queue.
 *
 * The parameters include its size, and how many receives it holds.
 *
 * @param mask The fields wanted, such as DAT_SRQ_FIELD_ALL. Others may be filled too.
 * @param param Receives the parameters.
 * @see dat_srq_create(), dat_srq_resize()
 */
DAT_RETURN dat_srq_query(DAT_SRQ_HANDLE srq_handle, DAT_SRQ_PARAM_MASK mask, DAT_SRQ_PARAM *param);

/**
 * Offers a buffer to all the endpoints of a shared receive queue.
 *
 * The receive completes on the receive EVD of the endpoint that takes it. It is outstanding until that completion has
 * been dequeued.
 *
 * @param num_segments The number of segments in @p local_iov.
 * @param local_iov The segments of registered memory that make up the buffer.
 * @param cookie A value that comes back in the completion.
 * @retval DAT_INSUFFICIENT_RESOURCES The queue is full.
 * @retval DAT_INVALID_PARAMETER There are more segments than the queue's max_recv_iov.
 * @see dat_srq_create(), dat_srq_set_lw(), dat_ep_post_recv()
 */
DAT_RETURN dat_srq_post_recv(DAT_SRQ_HANDLE srq_handle, DAT_COUNT num_segments, DAT_LMR_TRIPLET *local_iov,
			     DAT_DTO_COOKIE cookie);

/**
 * Changes the depth of a shared receive queue.
 *
 * The receives that are posted stay in the queue.
 *
 * @param max_recv_dtos The number of receives that may be outstanding from now on.
 * @retval DAT_INVALID_STATE The depth would be less than the receives outstanding, or than the low watermark.
 * @retval DAT_INVALID_PARAMETER The depth is outside the adapter's limits.
 * @see dat_srq_create(), dat_srq_query()
 */
DAT_RETURN dat_srq_resize(DAT_SRQ_HANDLE srq_handle, DAT_COUNT max_recv_dtos);

/**
 * Asks for an event when a shared receive queue runs low.
 *
 * One event comes on the asynchronous EVD when fewer than @p low_watermark receives are available. It is a
 * DAT_ASYNC_ERROR_PROVIDER_INTERNAL_ERROR with the reason DAT_SRQ_LOW_WATERMARK_EVENT. Call again to get another.
 *
 * @param low_watermark The number of receives below which the event comes.
 * @retval DAT_INVALID_PARAMETER The watermark is negative, or above the queue's depth.
 * @see dat_srq_post_recv(), dat_ep_set_watermark()
 */
DAT_RETURN dat_srq_set_lw(DAT_SRQ_HANDLE srq_handle, DAT_COUNT low_watermark);

/**
 * Frees a shared receive queue.
 *
 * The receives that are left in it give no events.
 *
 * @retval DAT_INVALID_STATE An endpoint still uses the queue.
 * @see dat_srq_create()
 */
DAT_RETURN dat_srq_free(DAT_SRQ_HANDLE srq_handle);

/**
 * Tells how many receives an endpoint holds.
 *
 * Either answer may be DAT_VALUE_UNKNOWN, as both are for an endpoint with an SRQ. Either output may be null.
 *
 * @param allocated Receives the number of receives that the endpoint has taken and not completed.
 * @param span Receives the length of the run of messages that those receives span.
 * @see dat_ep_set_watermark(), dat_srq_query()
 */
DAT_RETURN dat_ep_recv_query(DAT_EP_HANDLE ep_handle, DAT_COUNT *allocated, DAT_COUNT *span);

/**
 * Limits the receives that an endpoint may hold.
 *
 * Either limit may be DAT_WATERMARK_INFINITE. An endpoint with an SRQ holds a receive only while a message lands, so it
 * passes neither.
 *
 * @param soft_high_watermark Passing this limit gives one asynchronous event, with the reason
 *     DAT_SRQ_SOFT_HIGH_WATERMARK_EVENT.
 * @param hard_high_watermark Passing this limit breaks the connection.
 * @retval DAT_INVALID_PARAMETER A limit is negative, and is not DAT_WATERMARK_INFINITE.
 * @see dat_ep_recv_query(), dat_srq_set_lw()
 */
DAT_RETURN dat_ep_set_watermark(DAT_EP_HANDLE ep_handle, DAT_COUNT soft_high_watermark, DAT_COUNT hard_high_watermark);

#ifdef __cplusplus
}
#endif

#endif
