/* Linked into the job, this plants the fault that MPI_FAULT names, to show that the job notices it. */
#include <dat2/udat.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum {
	/* Longer than any packet without a message in it. */
	LEAST_SMALL_SIZE = 100,
	/* Longer than any packet. */
	LEAST_LARGE_SIZE = 4096,
};

__typeof__(dat_ep_post_send) __real_dat_ep_post_send, __wrap_dat_ep_post_send;
__typeof__(dat_ep_post_rdma_write) __real_dat_ep_post_rdma_write, __wrap_dat_ep_post_rdma_write;
__typeof__(dat_evd_wait) __real_dat_evd_wait, __wrap_dat_evd_wait;

static bool is_planted(const char *fault)
{
	const char *chosen = getenv("MPI_FAULT");

	return chosen && strcmp(chosen, fault) == 0;
}

static void damage(const DAT_LMR_TRIPLET *local)
{
	const DAT_SEG_LENGTH size = local->segment_length;

	if (size >= LEAST_SMALL_SIZE && is_planted(size >= LEAST_LARGE_SIZE ? "large" : "small"))
		((uint8_t *)(uintptr_t)local->virtual_address)[size / 2] ^= 1;
}

DAT_RETURN __wrap_dat_ep_post_send(DAT_EP_HANDLE ep, DAT_COUNT segments, DAT_LMR_TRIPLET *local, DAT_DTO_COOKIE cookie,
				   DAT_COMPLETION_FLAGS flags)
{
	damage(local);
	return __real_dat_ep_post_send(ep, segments, local, cookie, flags);
}

DAT_RETURN __wrap_dat_ep_post_rdma_write(DAT_EP_HANDLE ep, DAT_COUNT segments, DAT_LMR_TRIPLET *local,
					 DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET *remote,
					 DAT_COMPLETION_FLAGS flags)
{
	damage(local);
	return __real_dat_ep_post_rdma_write(ep, segments, local, cookie, remote, flags);
}

/* The job waits only for the ends of its connections. */
DAT_RETURN __wrap_dat_evd_wait(DAT_EVD_HANDLE evd, DAT_TIMEOUT timeout, DAT_COUNT threshold, DAT_EVENT *event,
			       DAT_COUNT *remaining)
{
	const DAT_RETURN status = __real_dat_evd_wait(evd, timeout, threshold, event, remaining);

	if (status == DAT_SUCCESS && is_planted("broken"))
		event->event_number = DAT_CONNECTION_EVENT_BROKEN;
	return status;
}
