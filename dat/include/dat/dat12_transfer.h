/* DAT 1.2's calls that take arrays of triplets. Programs include <dat/udat.h>. */
#ifndef DAT12_TRANSFER_H
#define DAT12_TRANSFER_H

#include <dat/dat12_triplet.h>

static __inline__ DAT_RETURN dat12_post(__typeof__(dat_ep_post_send) call, DAT_EP_HANDLE ep_handle,
					DAT_COUNT num_segments, const DAT12_LMR_TRIPLET *local_iov,
					DAT_DTO_COOKIE cookie, DAT_COMPLETION_FLAGS flags)
{
	struct dat12_iov iov;
	DAT_RETURN status = dat12_iov_init(&iov, local_iov, (DAT_VLEN)num_segments, DAT_INVALID_ARG3);

	if (status == DAT_SUCCESS)
		status = call(ep_handle, num_segments, iov.segments, cookie, flags);
	dat12_iov_release(&iov);
	return status;
}

DAT12_CALL DAT_RETURN dat12_ep_post_send(DAT_EP_HANDLE ep_handle, DAT_COUNT num_segments,
					 const DAT12_LMR_TRIPLET *local_iov, DAT_DTO_COOKIE cookie,
					 DAT_COMPLETION_FLAGS flags)
{
	return dat12_post(dat_ep_post_send, ep_handle, num_segments, local_iov, cookie, flags);
}

DAT12_CALL DAT_RETURN dat12_ep_post_recv(DAT_EP_HANDLE ep_handle, DAT_COUNT num_segments,
					 const DAT12_LMR_TRIPLET *local_iov, DAT_DTO_COOKIE cookie,
					 DAT_COMPLETION_FLAGS flags)
{
	return dat12_post(dat_ep_post_recv, ep_handle, num_segments, local_iov, cookie, flags);
}

static __inline__ DAT_RETURN dat12_post_rdma(__typeof__(dat_ep_post_rdma_read) call, DAT_EP_HANDLE ep_handle,
					     DAT_COUNT num_segments, const DAT12_LMR_TRIPLET *local_iov,
					     DAT_DTO_COOKIE cookie, const DAT12_RMR_TRIPLET *remote_iov,
					     DAT_COMPLETION_FLAGS flags)
{
	DAT_RMR_TRIPLET remote;
	struct dat12_iov iov;
	DAT_RETURN status = dat12_iov_init(&iov, local_iov, (DAT_VLEN)num_segments, DAT_INVALID_ARG3);

	if (status == DAT_SUCCESS && remote_iov && !dat12_narrow_remote(&remote, remote_iov))
		status = dat12_bad_argument(DAT_INVALID_ARG5);
	if (status == DAT_SUCCESS)
		status = call(ep_handle, num_segments, iov.segments, cookie, remote_iov ? &remote : NULL, flags);
	dat12_iov_release(&iov);
	return status;
}

DAT12_CALL DAT_RETURN dat12_ep_post_rdma_read(DAT_EP_HANDLE ep_handle, DAT_COUNT num_segments,
					      const DAT12_LMR_TRIPLET *local_iov, DAT_DTO_COOKIE cookie,
					      const DAT12_RMR_TRIPLET *remote_iov, DAT_COMPLETION_FLAGS flags)
{
	return dat12_post_rdma(dat_ep_post_rdma_read, ep_handle, num_segments, local_iov, cookie, remote_iov, flags);
}

DAT12_CALL DAT_RETURN dat12_ep_post_rdma_write(DAT_EP_HANDLE ep_handle, DAT_COUNT num_segments,
					       const DAT12_LMR_TRIPLET *local_iov, DAT_DTO_COOKIE cookie,
					       const DAT12_RMR_TRIPLET *remote_iov, DAT_COMPLETION_FLAGS flags)
{
	return dat12_post_rdma(dat_ep_post_rdma_write, ep_handle, num_segments, local_iov, cookie, remote_iov, flags);
}

DAT12_CALL DAT_RETURN dat12_srq_post_recv(DAT_SRQ_HANDLE srq_handle, DAT_COUNT num_segments,
					  const DAT12_LMR_TRIPLET *local_iov, DAT_DTO_COOKIE cookie)
{
	struct dat12_iov iov;
	DAT_RETURN status = dat12_iov_init(&iov, local_iov, (DAT_VLEN)num_segments, DAT_INVALID_ARG3);

	if (status == DAT_SUCCESS)
		status = dat_srq_post_recv(srq_handle, num_segments, iov.segments, cookie);
	dat12_iov_release(&iov);
	return status;
}

static __inline__ DAT_RETURN dat12_sync(__typeof__(dat_lmr_sync_rdma_read) call, DAT_IA_HANDLE ia_handle,
					const DAT12_LMR_TRIPLET *segments, DAT_VLEN num_segments)
{
	struct dat12_iov iov;
	DAT_RETURN status = dat12_iov_init(&iov, segments, num_segments, DAT_INVALID_ARG2);

	if (status == DAT_SUCCESS)
		status = call(ia_handle, iov.segments, num_segments);
	dat12_iov_release(&iov);
	return status;
}

DAT12_CALL DAT_RETURN dat12_lmr_sync_rdma_read(DAT_IA_HANDLE ia_handle, const DAT12_LMR_TRIPLET *segments,
					       DAT_VLEN num_segments)
{
	return dat12_sync(dat_lmr_sync_rdma_read, ia_handle, segments, num_segments);
}

DAT12_CALL DAT_RETURN dat12_lmr_sync_rdma_write(DAT_IA_HANDLE ia_handle, const DAT12_LMR_TRIPLET *segments,
						DAT_VLEN num_segments)
{
	return dat12_sync(dat_lmr_sync_rdma_write, ia_handle, segments, num_segments);
}

#endif
