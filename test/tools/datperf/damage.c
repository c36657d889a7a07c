/* Linked into datperf, this spoils one transfer of each process in the way that --check must notice. */
#include <dat2/udat.h>
#include <stdbool.h>
#include <stdint.h>

enum {
	SPOILED_TRANSFER = 20
};

__typeof__(dat_ep_post_send) __real_dat_ep_post_send, __wrap_dat_ep_post_send;
__typeof__(dat_ep_post_rdma_write) __real_dat_ep_post_rdma_write, __wrap_dat_ep_post_rdma_write;
__typeof__(dat_ep_post_rdma_read) __real_dat_ep_post_rdma_read, __wrap_dat_ep_post_rdma_read;

static bool is_due(DAT_COUNT segments)
{
	static int transfers;

	return segments > 0 && ++transfers == SPOILED_TRANSFER;
}

static void flip_middle_bit(const DAT_LMR_TRIPLET *local)
{
	((uint8_t *)(uintptr_t)local->virtual_address)[local->segment_length / 2] ^= 1;
}

DAT_RETURN __wrap_dat_ep_post_send(DAT_EP_HANDLE ep, DAT_COUNT segments, DAT_LMR_TRIPLET *local, DAT_DTO_COOKIE cookie,
				   DAT_COMPLETION_FLAGS flags)
{
	if (is_due(segments))
		flip_middle_bit(local);
	return __real_dat_ep_post_send(ep, segments, local, cookie, flags);
}

DAT_RETURN __wrap_dat_ep_post_rdma_write(DAT_EP_HANDLE ep, DAT_COUNT segments, DAT_LMR_TRIPLET *local,
					 DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET *remote,
					 DAT_COMPLETION_FLAGS flags)
{
	if (is_due(segments))
		flip_middle_bit(local);
	return __real_dat_ep_post_rdma_write(ep, segments, local, cookie, remote, flags);
}

/* Only the first half is read. */
DAT_RETURN __wrap_dat_ep_post_rdma_read(DAT_EP_HANDLE ep, DAT_COUNT segments, DAT_LMR_TRIPLET *local,
					DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET *remote,
					DAT_COMPLETION_FLAGS flags)
{
	DAT_RMR_TRIPLET source = *remote;

	if (is_due(segments)) {
		local->segment_length /= 2;
		source.segment_length /= 2;
	}
	return __real_dat_ep_post_rdma_read(ep, segments, local, cookie, &source, flags);
}
