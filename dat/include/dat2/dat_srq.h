/* Shared receive queues: one pool of receives for many endpoints. */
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

/* Makes an empty queue, for dat_ep_create_with_srq(). Its buffers must be registered in pz_handle. */
DAT_RETURN dat_srq_create(DAT_IA_HANDLE ia_handle, DAT_PZ_HANDLE pz_handle, DAT_SRQ_ATTR *attr,
			  DAT_SRQ_HANDLE *srq_handle);

DAT_RETURN dat_srq_query(DAT_SRQ_HANDLE srq_handle, DAT_SRQ_PARAM_MASK mask, DAT_SRQ_PARAM *param);

/*
 * Offers a buffer to all the queue's endpoints. It completes on the receive EVD of the one that takes it.
 * DAT_INSUFFICIENT_RESOURCES: the queue is full.
 */
DAT_RETURN dat_srq_post_recv(DAT_SRQ_HANDLE srq_handle, DAT_COUNT num_segments, DAT_LMR_TRIPLET *local_iov,
			     DAT_DTO_COOKIE cookie);

/* Changes the depth. DAT_INVALID_STATE: it would be less than the receives outstanding, or the low watermark. */
DAT_RETURN dat_srq_resize(DAT_SRQ_HANDLE srq_handle, DAT_COUNT max_recv_dtos);

/* Asks for one asynchronous event, when fewer than low_watermark receives are available. */
DAT_RETURN dat_srq_set_lw(DAT_SRQ_HANDLE srq_handle, DAT_COUNT low_watermark);

/* DAT_INVALID_STATE: an endpoint still uses the queue. */
DAT_RETURN dat_srq_free(DAT_SRQ_HANDLE srq_handle);

/*
 * Tells how many receives an endpoint has taken and not completed, and how long a run of messages they span.
 * Either may be DAT_VALUE_UNKNOWN.
 */
DAT_RETURN dat_ep_recv_query(DAT_EP_HANDLE ep_handle, DAT_COUNT *allocated, DAT_COUNT *span);

/*
 * Limits the receives that an endpoint may hold. Passing the soft limit gives one asynchronous event; passing the
 * hard one breaks the connection.
 */
DAT_RETURN dat_ep_set_watermark(DAT_EP_HANDLE ep_handle, DAT_COUNT soft_high_watermark, DAT_COUNT hard_high_watermark);

#ifdef __cplusplus
}
#endif

#endif
