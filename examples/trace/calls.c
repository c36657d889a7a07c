/* The table of calls. Each translates the handles that go in, calls the target, and translates those that come out. */
#include "trace.h"

#include <pthread.h>

DAT_RETURN trace(const DAT_PROVIDER *table, const char *call, DAT_HANDLE handle, DAT_RETURN status)
{
	const char *type = NULL, *subtype = "";
	int cancel_state;

	if (dat_strerror(status, &type, &subtype) != DAT_SUCCESS)
		type = "an unknown code";
	/* A thread that was cancelled here would lose what the call has done. */
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	/* One call of fprintf, so that the lines of several threads do not mix. */
	fprintf(stderr, "%s: dat_%s(%p) = %s%s%s\n", table->device_name, call, handle, type, *subtype ? " " : "",
		subtype);
	pthread_setcancelstate(cancel_state, NULL);
	return status;
}

/* Straight to the target's table: DAPL 2.1.10's registry lacks some of the calls, and none takes a va_list. */
#define TARGET(call, handle) table_of(inner(handle))->call##_func
#define FORWARD(call, handle, ...)                                                                                     \
	trace(table_of(handle), #call, handle, TARGET(call, handle)(inner(handle), ##__VA_ARGS__))

DAT_RETURN adopt(DAT_HANDLE parent, DAT_HANDLE *made, DAT_RETURN (*undo)(DAT_HANDLE), DAT_RETURN status)
{
	if (status != DAT_SUCCESS)
		return status;

	DAT_HANDLE proxy = outer(table_of(parent), *made);

	if (!proxy)
		undo(*made);
	*made = proxy;
	return proxy ? DAT_SUCCESS : OUT_OF_MEMORY;
}

static DAT_RETURN ia_query(DAT_IA_HANDLE ia, DAT_EVD_HANDLE *async_evd, DAT_IA_ATTR_MASK ia_mask, DAT_IA_ATTR *ia_attr,
			   DAT_PROVIDER_ATTR_MASK provider_mask, DAT_PROVIDER_ATTR *provider_attr)
{
	const DAT_RETURN status = FORWARD(ia_query, ia, async_evd, ia_mask, ia_attr, provider_mask, provider_attr);

	if (status == DAT_SUCCESS && async_evd)
		*async_evd = outer(table_of(ia), *async_evd);
	if (status == DAT_SUCCESS)
		give_own_name(table_of(ia), provider_attr);
	return status;
}

static DAT_RETURN get_handle_type(DAT_HANDLE handle, DAT_HANDLE_TYPE *type)
{
	return FORWARD(get_handle_type, handle, type);
}

static DAT_RETURN set_consumer_context(DAT_HANDLE handle, DAT_CONTEXT context)
{
	return FORWARD(set_consumer_context, handle, context);
}

static DAT_RETURN get_consumer_context(DAT_HANDLE handle, DAT_CONTEXT *context)
{
	return FORWARD(get_consumer_context, handle, context);
}

static DAT_RETURN pz_create(DAT_IA_HANDLE ia, DAT_PZ_HANDLE *pz)
{
	return adopt(ia, pz, TARGET(pz_free, ia), FORWARD(pz_create, ia, pz));
}

/* Each query asks for every field, as there is no telling which ones a target fills beyond those in the mask. */
static DAT_RETURN pz_query(DAT_PZ_HANDLE pz, DAT_PZ_PARAM_MASK mask, DAT_PZ_PARAM *param)
{
	const DAT_RETURN status = FORWARD(pz_query, pz, mask ? DAT_PZ_FIELD_ALL : mask, param);

	if (status != DAT_SUCCESS || !mask)
		return status;
	param->ia_handle = outer_ia(table_of(pz), param->ia_handle);
	return status;
}

static DAT_RETURN pz_free(DAT_PZ_HANDLE pz)
{
	return FORWARD(pz_free, pz);
}

static DAT_RETURN lmr_create(DAT_IA_HANDLE ia, DAT_MEM_TYPE mem_type, DAT_REGION_DESCRIPTION region, DAT_VLEN length,
			     DAT_PZ_HANDLE pz, DAT_MEM_PRIV_FLAGS privileges, DAT_VA_TYPE va_type, DAT_LMR_HANDLE *lmr,
			     DAT_LMR_CONTEXT *lmr_context, DAT_RMR_CONTEXT *rmr_context, DAT_VLEN *registered_size,
			     DAT_VADDR *registered_address)
{
	if (mem_type == DAT_MEM_TYPE_LMR)
		region.for_lmr_handle = inner(region.for_lmr_handle);
	return adopt(ia, lmr, TARGET(lmr_free, ia),
		     FORWARD(lmr_create, ia, mem_type, region, length, inner(pz), privileges, va_type, lmr, lmr_context,
			     rmr_context, registered_size, registered_address));
}

static DAT_RETURN lmr_query(DAT_LMR_HANDLE lmr, DAT_LMR_PARAM_MASK mask, DAT_LMR_PARAM *param)
{
	const DAT_RETURN status = FORWARD(lmr_query, lmr, mask ? DAT_LMR_FIELD_ALL : mask, param);

	if (status != DAT_SUCCESS || !mask)
		return status;
	param->ia_handle = outer_ia(table_of(lmr), param->ia_handle);
	param->pz_handle = outer(table_of(lmr), param->pz_handle);
	if (param->mem_type == DAT_MEM_TYPE_LMR)
		param->region_desc.for_lmr_handle = outer(table_of(lmr), param->region_desc.for_lmr_handle);
	return status;
}

static DAT_RETURN lmr_free(DAT_LMR_HANDLE lmr)
{
	return FORWARD(lmr_free, lmr);
}

static DAT_RETURN lmr_sync_rdma_read(DAT_IA_HANDLE ia, const DAT_LMR_TRIPLET *segments, DAT_VLEN num_segments)
{
	return FORWARD(lmr_sync_rdma_read, ia, segments, num_segments);
}

static DAT_RETURN lmr_sync_rdma_write(DAT_IA_HANDLE ia, const DAT_LMR_TRIPLET *segments, DAT_VLEN num_segments)
{
	return FORWARD(lmr_sync_rdma_write, ia, segments, num_segments);
}

static DAT_RETURN rmr_create(DAT_PZ_HANDLE pz, DAT_RMR_HANDLE *rmr)
{
	return adopt(pz, rmr, TARGET(rmr_free, pz), FORWARD(rmr_create, pz, rmr));
}

static DAT_RETURN rmr_create_for_ep(DAT_PZ_HANDLE pz, DAT_RMR_HANDLE *rmr)
{
	return adopt(pz, rmr, TARGET(rmr_free, pz), FORWARD(rmr_create_for_ep, pz, rmr));
}

static DAT_RETURN rmr_query(DAT_RMR_HANDLE rmr, DAT_RMR_PARAM_MASK mask, DAT_RMR_PARAM *param)
{
	const DAT_RETURN status = FORWARD(rmr_query, rmr, mask ? DAT_RMR_FIELD_ALL : mask, param);

	if (status != DAT_SUCCESS || !mask)
		return status;
	param->ia_handle = outer_ia(table_of(rmr), param->ia_handle);
	param->pz_handle = outer(table_of(rmr), param->pz_handle);
	return status;
}

static DAT_RETURN rmr_bind(DAT_RMR_HANDLE rmr, DAT_LMR_HANDLE lmr, const DAT_LMR_TRIPLET *segment,
			   DAT_MEM_PRIV_FLAGS privileges, DAT_VA_TYPE va_type, DAT_EP_HANDLE ep, DAT_RMR_COOKIE cookie,
			   DAT_COMPLETION_FLAGS flags, DAT_RMR_CONTEXT *rmr_context)
{
	return FORWARD(rmr_bind, rmr, inner(lmr), segment, privileges, va_type, inner(ep), cookie, flags, rmr_context);
}

static DAT_RETURN rmr_free(DAT_RMR_HANDLE rmr)
{
	return FORWARD(rmr_free, rmr);
}

static DAT_RETURN evd_create(DAT_IA_HANDLE ia, DAT_COUNT min_qlen, DAT_CNO_HANDLE cno, DAT_EVD_FLAGS flags,
			     DAT_EVD_HANDLE *evd)
{
	return adopt(ia, evd, TARGET(evd_free, ia), FORWARD(evd_create, ia, min_qlen, inner(cno), flags, evd));
}

static DAT_RETURN evd_query(DAT_EVD_HANDLE evd, DAT_EVD_PARAM_MASK mask, DAT_EVD_PARAM *param)
{
	const DAT_RETURN status = FORWARD(evd_query, evd, mask ? DAT_EVD_FIELD_ALL : mask, param);

	if (status != DAT_SUCCESS || !mask)
		return status;
	param->ia_handle = outer_ia(table_of(evd), param->ia_handle);
	param->cno_handle = outer(table_of(evd), param->cno_handle);
	return status;
}

static DAT_RETURN evd_resize(DAT_EVD_HANDLE evd, DAT_COUNT min_qlen)
{
	return FORWARD(evd_resize, evd, min_qlen);
}

static DAT_RETURN evd_free(DAT_EVD_HANDLE evd)
{
	return FORWARD(evd_free, evd);
}

static DAT_RETURN evd_dequeue(DAT_EVD_HANDLE evd, DAT_EVENT *event)
{
	const DAT_RETURN status = FORWARD(evd_dequeue, evd, event);

	if (status == DAT_SUCCESS)
		event_to_outer(table_of(evd), event);
	return status;
}

static DAT_RETURN evd_wait(DAT_EVD_HANDLE evd, DAT_TIMEOUT timeout, DAT_COUNT threshold, DAT_EVENT *event,
			   DAT_COUNT *nmore)
{
	const DAT_RETURN status = FORWARD(evd_wait, evd, timeout, threshold, event, nmore);

	if (status == DAT_SUCCESS)
		event_to_outer(table_of(evd), event);
	return status;
}

static DAT_RETURN evd_post_se(DAT_EVD_HANDLE evd, const DAT_EVENT *event)
{
	return FORWARD(evd_post_se, evd, event);
}

static DAT_RETURN evd_set_unwaitable(DAT_EVD_HANDLE evd)
{
	return FORWARD(evd_set_unwaitable, evd);
}

static DAT_RETURN evd_clear_unwaitable(DAT_EVD_HANDLE evd)
{
	return FORWARD(evd_clear_unwaitable, evd);
}

static DAT_RETURN evd_modify_cno(DAT_EVD_HANDLE evd, DAT_CNO_HANDLE cno)
{
	return FORWARD(evd_modify_cno, evd, inner(cno));
}

static DAT_RETURN evd_enable(DAT_EVD_HANDLE evd)
{
	return FORWARD(evd_enable, evd);
}

static DAT_RETURN evd_disable(DAT_EVD_HANDLE evd)
{
	return FORWARD(evd_disable, evd);
}

static DAT_RETURN cno_create(DAT_IA_HANDLE ia, DAT_OS_WAIT_PROXY_AGENT agent, DAT_CNO_HANDLE *cno)
{
	const DAT_RETURN status = agent_to_inner(table_of(ia), &agent);

	if (status != DAT_SUCCESS)
		return status;
	return adopt(ia, cno, TARGET(cno_free, ia), FORWARD(cno_create, ia, agent, cno));
}

static DAT_RETURN cno_fd_create(DAT_IA_HANDLE ia, DAT_FD *fd, DAT_CNO_HANDLE *cno)
{
	return adopt(ia, cno, TARGET(cno_free, ia), FORWARD(cno_fd_create, ia, fd, cno));
}

static DAT_RETURN cno_modify_agent(DAT_CNO_HANDLE cno, DAT_OS_WAIT_PROXY_AGENT agent)
{
	const DAT_RETURN status = agent_to_inner(table_of(cno), &agent);

	if (status != DAT_SUCCESS)
		return status;
	return FORWARD(cno_modify_agent, cno, agent);
}

static DAT_RETURN cno_query(DAT_CNO_HANDLE cno, DAT_CNO_PARAM_MASK mask, DAT_CNO_PARAM *param)
{
	const DAT_RETURN status = FORWARD(cno_query, cno, mask ? DAT_CNO_FIELD_ALL : mask, param);

	if (status != DAT_SUCCESS || !mask)
		return status;
	param->ia_handle = outer_ia(table_of(cno), param->ia_handle);
	if (param->proxy_type == DAT_PROXY_TYPE_AGENT)
		agent_to_outer(&param->proxy.agent);
	return status;
}

static DAT_RETURN cno_wait(DAT_CNO_HANDLE cno, DAT_TIMEOUT timeout, DAT_EVD_HANDLE *evd)
{
	const DAT_RETURN status = FORWARD(cno_wait, cno, timeout, evd);

	if (status == DAT_SUCCESS)
		*evd = outer(table_of(cno), *evd);
	return status;
}

static DAT_RETURN cno_trigger(DAT_CNO_HANDLE cno, DAT_EVD_HANDLE *evd)
{
	const DAT_RETURN status = FORWARD(cno_trigger, cno, evd);

	if (status == DAT_SUCCESS)
		*evd = outer(table_of(cno), *evd);
	return status;
}

static DAT_RETURN cno_free(DAT_CNO_HANDLE cno)
{
	return FORWARD(cno_free, cno);
}

static DAT_RETURN ep_create(DAT_IA_HANDLE ia, DAT_PZ_HANDLE pz, DAT_EVD_HANDLE recv_evd, DAT_EVD_HANDLE request_evd,
			    DAT_EVD_HANDLE connect_evd, const DAT_EP_ATTR *attr, DAT_EP_HANDLE *ep)
{
	return adopt(
		ia, ep, TARGET(ep_free, ia),
		FORWARD(ep_create, ia, inner(pz), inner(recv_evd), inner(request_evd), inner(connect_evd), attr, ep));
}

static DAT_RETURN ep_create_with_srq(DAT_IA_HANDLE ia, DAT_PZ_HANDLE pz, DAT_EVD_HANDLE recv_evd,
				     DAT_EVD_HANDLE request_evd, DAT_EVD_HANDLE connect_evd, DAT_SRQ_HANDLE srq,
				     const DAT_EP_ATTR *attr, DAT_EP_HANDLE *ep)
{
	return adopt(ia, ep, TARGET(ep_free, ia),
		     FORWARD(ep_create_with_srq, ia, inner(pz), inner(recv_evd), inner(request_evd), inner(connect_evd),
			     inner(srq), attr, ep));
}

static DAT_RETURN ep_query(DAT_EP_HANDLE ep, DAT_EP_PARAM_MASK mask, DAT_EP_PARAM *param)
{
	const DAT_RETURN status = FORWARD(ep_query, ep, mask ? DAT_EP_FIELD_ALL : mask, param);

	if (status != DAT_SUCCESS || !mask)
		return status;
	param->ia_handle = outer_ia(table_of(ep), param->ia_handle);
	param->pz_handle = outer(table_of(ep), param->pz_handle);
	param->recv_evd_handle = outer(table_of(ep), param->recv_evd_handle);
	param->request_evd_handle = outer(table_of(ep), param->request_evd_handle);
	param->connect_evd_handle = outer(table_of(ep), param->connect_evd_handle);
	param->srq_handle = outer(table_of(ep), param->srq_handle);
	return status;
}

static DAT_RETURN ep_get_status(DAT_EP_HANDLE ep, DAT_EP_STATE *state, DAT_BOOLEAN *recv_idle,
				DAT_BOOLEAN *request_idle)
{
	return FORWARD(ep_get_status, ep, state, recv_idle, request_idle);
}

static DAT_RETURN ep_modify(DAT_EP_HANDLE ep, DAT_EP_PARAM_MASK mask, const DAT_EP_PARAM *param)
{
	if (!param)
		return FORWARD(ep_modify, ep, mask, NULL);

	DAT_EP_PARAM copy = *param;

	if (mask & DAT_EP_FIELD_PZ_HANDLE)
		copy.pz_handle = inner(copy.pz_handle);
	if (mask & DAT_EP_FIELD_RECV_EVD_HANDLE)
		copy.recv_evd_handle = inner(copy.recv_evd_handle);
	if (mask & DAT_EP_FIELD_REQUEST_EVD_HANDLE)
		copy.request_evd_handle = inner(copy.request_evd_handle);
	if (mask & DAT_EP_FIELD_CONNECT_EVD_HANDLE)
		copy.connect_evd_handle = inner(copy.connect_evd_handle);
	if (mask & DAT_EP_FIELD_SRQ_HANDLE)
		copy.srq_handle = inner(copy.srq_handle);
	return FORWARD(ep_modify, ep, mask, &copy);
}

static DAT_RETURN ep_connect(DAT_EP_HANDLE ep, DAT_IA_ADDRESS_PTR remote_address, DAT_CONN_QUAL conn_qual,
			     DAT_TIMEOUT timeout, DAT_COUNT private_data_size, DAT_PVOID private_data, DAT_QOS qos,
			     DAT_CONNECT_FLAGS flags)
{
	return FORWARD(ep_connect, ep, remote_address, conn_qual, timeout, private_data_size, private_data, qos, flags);
}

static DAT_RETURN ep_dup_connect(DAT_EP_HANDLE ep, DAT_EP_HANDLE connected_ep, DAT_TIMEOUT timeout,
				 DAT_COUNT private_data_size, DAT_PVOID private_data, DAT_QOS qos)
{
	return FORWARD(ep_dup_connect, ep, inner(connected_ep), timeout, private_data_size, private_data, qos);
}

static DAT_RETURN ep_common_connect(DAT_EP_HANDLE ep, DAT_IA_ADDRESS_PTR remote_address, DAT_TIMEOUT timeout,
				    DAT_COUNT private_data_size, DAT_PVOID private_data)
{
	return FORWARD(ep_common_connect, ep, remote_address, timeout, private_data_size, private_data);
}

static DAT_RETURN ep_disconnect(DAT_EP_HANDLE ep, DAT_CLOSE_FLAGS flags)
{
	return FORWARD(ep_disconnect, ep, flags);
}

static DAT_RETURN ep_reset(DAT_EP_HANDLE ep)
{
	return FORWARD(ep_reset, ep);
}

static DAT_RETURN ep_free(DAT_EP_HANDLE ep)
{
	return FORWARD(ep_free, ep);
}

static DAT_RETURN ep_post_recv(DAT_EP_HANDLE ep, DAT_COUNT num_segments, DAT_LMR_TRIPLET *local_iov,
			       DAT_DTO_COOKIE cookie, DAT_COMPLETION_FLAGS flags)
{
	return FORWARD(ep_post_recv, ep, num_segments, local_iov, cookie, flags);
}

static DAT_RETURN ep_post_send(DAT_EP_HANDLE ep, DAT_COUNT num_segments, DAT_LMR_TRIPLET *local_iov,
			       DAT_DTO_COOKIE cookie, DAT_COMPLETION_FLAGS flags)
{
	return FORWARD(ep_post_send, ep, num_segments, local_iov, cookie, flags);
}

static DAT_RETURN ep_post_send_with_invalidate(DAT_EP_HANDLE ep, DAT_COUNT num_segments, DAT_LMR_TRIPLET *local_iov,
					       DAT_DTO_COOKIE cookie, DAT_COMPLETION_FLAGS flags,
					       DAT_BOOLEAN invalidate, DAT_RMR_CONTEXT rmr_context)
{
	return FORWARD(ep_post_send_with_invalidate, ep, num_segments, local_iov, cookie, flags, invalidate,
		       rmr_context);
}

static DAT_RETURN ep_post_rdma_write(DAT_EP_HANDLE ep, DAT_COUNT num_segments, DAT_LMR_TRIPLET *local_iov,
				     DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET *remote_iov,
				     DAT_COMPLETION_FLAGS flags)
{
	return FORWARD(ep_post_rdma_write, ep, num_segments, local_iov, cookie, remote_iov, flags);
}

static DAT_RETURN ep_post_rdma_read(DAT_EP_HANDLE ep, DAT_COUNT num_segments, DAT_LMR_TRIPLET *local_iov,
				    DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET *remote_iov,
				    DAT_COMPLETION_FLAGS flags)
{
	return FORWARD(ep_post_rdma_read, ep, num_segments, local_iov, cookie, remote_iov, flags);
}

static DAT_RETURN ep_post_rdma_read_to_rmr(DAT_EP_HANDLE ep, const DAT_RMR_TRIPLET *local_iov, DAT_DTO_COOKIE cookie,
					   const DAT_RMR_TRIPLET *remote_iov, DAT_COMPLETION_FLAGS flags)
{
	return FORWARD(ep_post_rdma_read_to_rmr, ep, local_iov, cookie, remote_iov, flags);
}

static DAT_RETURN ep_recv_query(DAT_EP_HANDLE ep, DAT_COUNT *allocated, DAT_COUNT *span)
{
	return FORWARD(ep_recv_query, ep, allocated, span);
}

static DAT_RETURN ep_set_watermark(DAT_EP_HANDLE ep, DAT_COUNT soft_high_watermark, DAT_COUNT hard_high_watermark)
{
	return FORWARD(ep_set_watermark, ep, soft_high_watermark, hard_high_watermark);
}

static DAT_RETURN srq_create(DAT_IA_HANDLE ia, DAT_PZ_HANDLE pz, DAT_SRQ_ATTR *attr, DAT_SRQ_HANDLE *srq)
{
	return adopt(ia, srq, TARGET(srq_free, ia), FORWARD(srq_create, ia, inner(pz), attr, srq));
}

static DAT_RETURN srq_query(DAT_SRQ_HANDLE srq, DAT_SRQ_PARAM_MASK mask, DAT_SRQ_PARAM *param)
{
	const DAT_RETURN status = FORWARD(srq_query, srq, mask ? DAT_SRQ_FIELD_ALL : mask, param);

	if (status != DAT_SUCCESS || !mask)
		return status;
	param->ia_handle = outer_ia(table_of(srq), param->ia_handle);
	param->pz_handle = outer(table_of(srq), param->pz_handle);
	return status;
}

static DAT_RETURN srq_post_recv(DAT_SRQ_HANDLE srq, DAT_COUNT num_segments, DAT_LMR_TRIPLET *local_iov,
				DAT_DTO_COOKIE cookie)
{
	return FORWARD(srq_post_recv, srq, num_segments, local_iov, cookie);
}

static DAT_RETURN srq_resize(DAT_SRQ_HANDLE srq, DAT_COUNT max_recv_dtos)
{
	return FORWARD(srq_resize, srq, max_recv_dtos);
}

static DAT_RETURN srq_set_lw(DAT_SRQ_HANDLE srq, DAT_COUNT low_watermark)
{
	return FORWARD(srq_set_lw, srq, low_watermark);
}

static DAT_RETURN srq_free(DAT_SRQ_HANDLE srq)
{
	return FORWARD(srq_free, srq);
}

static DAT_RETURN psp_create(DAT_IA_HANDLE ia, DAT_CONN_QUAL conn_qual, DAT_EVD_HANDLE evd, DAT_PSP_FLAGS flags,
			     DAT_PSP_HANDLE *psp)
{
	return adopt(ia, psp, TARGET(psp_free, ia), FORWARD(psp_create, ia, conn_qual, inner(evd), flags, psp));
}

static DAT_RETURN psp_create_any(DAT_IA_HANDLE ia, DAT_CONN_QUAL *conn_qual, DAT_EVD_HANDLE evd, DAT_PSP_FLAGS flags,
				 DAT_PSP_HANDLE *psp)
{
	return adopt(ia, psp, TARGET(psp_free, ia), FORWARD(psp_create_any, ia, conn_qual, inner(evd), flags, psp));
}

static DAT_RETURN psp_query(DAT_PSP_HANDLE psp, DAT_PSP_PARAM_MASK mask, DAT_PSP_PARAM *param)
{
	const DAT_RETURN status = FORWARD(psp_query, psp, mask ? DAT_PSP_FIELD_ALL : mask, param);

	if (status != DAT_SUCCESS || !mask)
		return status;
	param->ia_handle = outer_ia(table_of(psp), param->ia_handle);
	param->evd_handle = outer(table_of(psp), param->evd_handle);
	return status;
}

static DAT_RETURN psp_free(DAT_PSP_HANDLE psp)
{
	return FORWARD(psp_free, psp);
}

static DAT_RETURN rsp_create(DAT_IA_HANDLE ia, DAT_CONN_QUAL conn_qual, DAT_EP_HANDLE ep, DAT_EVD_HANDLE evd,
			     DAT_RSP_HANDLE *rsp)
{
	return adopt(ia, rsp, TARGET(rsp_free, ia), FORWARD(rsp_create, ia, conn_qual, inner(ep), inner(evd), rsp));
}

static DAT_RETURN rsp_query(DAT_RSP_HANDLE rsp, DAT_RSP_PARAM_MASK mask, DAT_RSP_PARAM *param)
{
	const DAT_RETURN status = FORWARD(rsp_query, rsp, mask ? DAT_RSP_FIELD_ALL : mask, param);

	if (status != DAT_SUCCESS || !mask)
		return status;
	param->ia_handle = outer_ia(table_of(rsp), param->ia_handle);
	param->evd_handle = outer(table_of(rsp), param->evd_handle);
	param->ep_handle = outer(table_of(rsp), param->ep_handle);
	return status;
}

static DAT_RETURN rsp_free(DAT_RSP_HANDLE rsp)
{
	return FORWARD(rsp_free, rsp);
}

static DAT_RETURN csp_create(DAT_IA_HANDLE ia, DAT_COMM *comm, DAT_IA_ADDRESS_PTR address, DAT_EVD_HANDLE evd,
			     DAT_CSP_HANDLE *csp)
{
	return adopt(ia, csp, TARGET(csp_free, ia), FORWARD(csp_create, ia, comm, address, inner(evd), csp));
}

static DAT_RETURN csp_query(DAT_CSP_HANDLE csp, DAT_CSP_PARAM_MASK mask, DAT_CSP_PARAM *param)
{
	const DAT_RETURN status = FORWARD(csp_query, csp, mask ? DAT_CSP_FIELD_ALL : mask, param);

	if (status != DAT_SUCCESS || !mask)
		return status;
	param->ia_handle = outer_ia(table_of(csp), param->ia_handle);
	param->evd_handle = outer(table_of(csp), param->evd_handle);
	return status;
}

static DAT_RETURN csp_free(DAT_CSP_HANDLE csp)
{
	return FORWARD(csp_free, csp);
}

static DAT_RETURN cr_query(DAT_CR_HANDLE cr, DAT_CR_PARAM_MASK mask, DAT_CR_PARAM *param)
{
	const DAT_RETURN status = FORWARD(cr_query, cr, mask ? DAT_CR_FIELD_ALL : mask, param);

	if (status != DAT_SUCCESS || !mask)
		return status;
	param->local_ep_handle = outer(table_of(cr), param->local_ep_handle);
	return status;
}

static DAT_RETURN cr_accept(DAT_CR_HANDLE cr, DAT_EP_HANDLE ep, DAT_COUNT private_data_size, DAT_PVOID private_data)
{
	return FORWARD(cr_accept, cr, inner(ep), private_data_size, private_data);
}

static DAT_RETURN cr_reject(DAT_CR_HANDLE cr, DAT_COUNT private_data_size, DAT_PVOID private_data)
{
	return FORWARD(cr_reject, cr, private_data_size, private_data);
}

static DAT_RETURN cr_handoff(DAT_CR_HANDLE cr, DAT_CONN_QUAL conn_qual)
{
	return FORWARD(cr_handoff, cr, conn_qual);
}

static DAT_RETURN ia_ha_related(DAT_IA_HANDLE ia, DAT_NAME_PTR name, DAT_BOOLEAN *related)
{
	return FORWARD(ia_ha_related, ia, name, related);
}

static DAT_RETURN handle_extendedop(DAT_HANDLE handle, DAT_EXTENDED_OP operation, va_list arguments)
{
	if (operation == DAT_IB_OPEN_QUERY_OP)
		return open_query(handle, arguments);
	if (operation == DAT_IB_CLOSE_QUERY_OP)
		return trace(table_of(handle), "ib_close_query", handle, dat_ib_close_query(inner(handle)));
	/* Other opens and closes would have to go through the registry, with arguments that we do not know. */
	if (operation & (DAT_OPEN_EXTENSION_BASE | DAT_CLOSE_EXTENSION_BASE))
		return DAT_CLASS_ERROR | DAT_NOT_IMPLEMENTED;

	extension_call *const call = find_datx_call(operation);

	return trace(table_of(handle), "extension_op", handle,
		     call ? call(handle, arguments)
			  : TARGET(handle_extendedop, handle)(inner(handle), operation, arguments));
}

const DAT_PROVIDER trace_calls = {
	.ia_open_func = ia_open,
	.ia_query_func = ia_query,
	.ia_close_func = ia_close,
	.set_consumer_context_func = set_consumer_context,
	.get_consumer_context_func = get_consumer_context,
	.get_handle_type_func = get_handle_type,
	.cno_create_func = cno_create,
	.cno_modify_agent_func = cno_modify_agent,
	.cno_query_func = cno_query,
	.cno_free_func = cno_free,
	.cno_wait_func = cno_wait,
	.cr_query_func = cr_query,
	.cr_accept_func = cr_accept,
	.cr_reject_func = cr_reject,
	.cr_handoff_func = cr_handoff,
	.evd_create_func = evd_create,
	.evd_query_func = evd_query,
	.evd_modify_cno_func = evd_modify_cno,
	.evd_enable_func = evd_enable,
	.evd_disable_func = evd_disable,
	.evd_wait_func = evd_wait,
	.evd_resize_func = evd_resize,
	.evd_post_se_func = evd_post_se,
	.evd_dequeue_func = evd_dequeue,
	.evd_free_func = evd_free,
	.ep_create_func = ep_create,
	.ep_query_func = ep_query,
	.ep_modify_func = ep_modify,
	.ep_connect_func = ep_connect,
	.ep_dup_connect_func = ep_dup_connect,
	.ep_disconnect_func = ep_disconnect,
	.ep_post_send_func = ep_post_send,
	.ep_post_recv_func = ep_post_recv,
	.ep_post_rdma_read_func = ep_post_rdma_read,
	.ep_post_rdma_write_func = ep_post_rdma_write,
	.ep_get_status_func = ep_get_status,
	.ep_free_func = ep_free,
	.lmr_create_func = lmr_create,
	.lmr_query_func = lmr_query,
	.lmr_free_func = lmr_free,
	.rmr_create_func = rmr_create,
	.rmr_query_func = rmr_query,
	.rmr_bind_func = rmr_bind,
	.rmr_free_func = rmr_free,
	.psp_create_func = psp_create,
	.psp_query_func = psp_query,
	.psp_free_func = psp_free,
	.rsp_create_func = rsp_create,
	.rsp_query_func = rsp_query,
	.rsp_free_func = rsp_free,
	.pz_create_func = pz_create,
	.pz_query_func = pz_query,
	.pz_free_func = pz_free,
	.psp_create_any_func = psp_create_any,
	.ep_reset_func = ep_reset,
	.evd_set_unwaitable_func = evd_set_unwaitable,
	.evd_clear_unwaitable_func = evd_clear_unwaitable,
	.lmr_sync_rdma_read_func = lmr_sync_rdma_read,
	.lmr_sync_rdma_write_func = lmr_sync_rdma_write,
	.ep_create_with_srq_func = ep_create_with_srq,
	.ep_recv_query_func = ep_recv_query,
	.ep_set_watermark_func = ep_set_watermark,
	.srq_create_func = srq_create,
	.srq_free_func = srq_free,
	.srq_post_recv_func = srq_post_recv,
	.srq_query_func = srq_query,
	.srq_resize_func = srq_resize,
	.srq_set_lw_func = srq_set_lw,
	.csp_create_func = csp_create,
	.csp_query_func = csp_query,
	.csp_free_func = csp_free,
	.ep_common_connect_func = ep_common_connect,
	.rmr_create_for_ep_func = rmr_create_for_ep,
	.ep_post_send_with_invalidate_func = ep_post_send_with_invalidate,
	.ep_post_rdma_read_to_rmr_func = ep_post_rdma_read_to_rmr,
	.cno_fd_create_func = cno_fd_create,
	.cno_trigger_func = cno_trigger,
	.ia_ha_related_func = ia_ha_related,
	.handle_extendedop_func = handle_extendedop,
};
