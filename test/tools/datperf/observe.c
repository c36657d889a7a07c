/* Linked into datperf, this counts each process's requests, and adds LENGTH_ERROR to the length of one receive. */
#include "tools/datperf/transfer.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
	MISREPORTED_RECEIVE = 20
};

__typeof__(dat_ep_post_send) __real_dat_ep_post_send, __wrap_dat_ep_post_send;
__typeof__(dat_ep_post_rdma_write) __real_dat_ep_post_rdma_write, __wrap_dat_ep_post_rdma_write;
__typeof__(dat_ep_post_rdma_read) __real_dat_ep_post_rdma_read, __wrap_dat_ep_post_rdma_read;
__typeof__(dat_evd_dequeue) __real_dat_evd_dequeue, __wrap_dat_evd_dequeue;

static uint64_t posted;
static uint64_t suppressed;
static uint64_t dequeued;

__attribute__((destructor)) static void print_counts(void)
{
	printf("posted %" PRIu64 ", suppressed %" PRIu64 ", dequeued %" PRIu64 "\n", posted, suppressed, dequeued);
}

static DAT_COMPLETION_FLAGS count_post(DAT_COMPLETION_FLAGS flags)
{
	posted++;
	suppressed += (flags & DAT_COMPLETION_SUPPRESS_FLAG) != 0;
	return flags;
}

DAT_RETURN __wrap_dat_ep_post_send(DAT_EP_HANDLE ep, DAT_COUNT segments, DAT_LMR_TRIPLET *local, DAT_DTO_COOKIE cookie,
				   DAT_COMPLETION_FLAGS flags)
{
	return __real_dat_ep_post_send(ep, segments, local, cookie, count_post(flags));
}

DAT_RETURN __wrap_dat_ep_post_rdma_write(DAT_EP_HANDLE ep, DAT_COUNT segments, DAT_LMR_TRIPLET *local,
					 DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET *remote,
					 DAT_COMPLETION_FLAGS flags)
{
	return __real_dat_ep_post_rdma_write(ep, segments, local, cookie, remote, count_post(flags));
}

DAT_RETURN __wrap_dat_ep_post_rdma_read(DAT_EP_HANDLE ep, DAT_COUNT segments, DAT_LMR_TRIPLET *local,
					DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET *remote,
					DAT_COMPLETION_FLAGS flags)
{
	return __real_dat_ep_post_rdma_read(ep, segments, local, cookie, remote, count_post(flags));
}

DAT_RETURN __wrap_dat_evd_dequeue(DAT_EVD_HANDLE evd, DAT_EVENT *event)
{
	static uint64_t messages;
	const DAT_RETURN status = __real_dat_evd_dequeue(evd, event);
	DAT_DTO_COMPLETION_EVENT_DATA *completion = &event->event_data.dto_completion_event_data;

	if (status != DAT_SUCCESS)
		return status;
	if (completion->user_cookie.as_64 != RECEIVE_COOKIE) {
		dequeued++;
	} else if (completion->transfered_length > 0 && ++messages == MISREPORTED_RECEIVE) {
		const char *error = getenv("LENGTH_ERROR");

		if (error)
			completion->transfered_length += (DAT_SEG_LENGTH)strtol(error, NULL, 10);
	}
	return status;
}
