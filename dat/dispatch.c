/* The calls that go straight to a provider. Each checks its first handle and jumps through that handle's table. */
#include "dat/handle.h"
#include "dat/ia_table.h"
#include "dat/status.h"

/* Any handle */

DAT_RETURN dat_get_handle_type(DAT_HANDLE handle, DAT_HANDLE_TYPE *type)
{
	DAT_HANDLE object = object_of(handle);
	if (!object)
		return invalid_handle(DAT_INVALID_HANDLE1);
	return provider_of(object)->get_handle_type_func(object, type);
}

DAT_RETURN dat_get_consumer_context(DAT_HANDLE handle, DAT_CONTEXT *context)
{
	DAT_HANDLE object = object_of(handle);
	if (!object)
		return invalid_handle(DAT_INVALID_HANDLE1);
	return provider_of(object)->get_consumer_context_func(object, context);
}

DAT_RETURN dat_set_consumer_context(DAT_HANDLE handle, DAT_CONTEXT context)
{
	DAT_HANDLE object = object_of(handle);
	if (!object)
		return invalid_handle(DAT_INVALID_HANDLE1);
	return provider_of(object)->set_consumer_context_func(object, context);
}

/* Adapters */

DAT_RETURN dat_ia_query(DAT_IA_HANDLE ia_handle, DAT_EVD_HANDLE *async_evd_handle, DAT_IA_ATTR_MASK ia_mask,
			DAT_IA_ATTR *ia_attr, DAT_PROVIDER_ATTR_MASK provider_mask, DAT_PROVIDER_ATTR *provider_attr)
{
	DAT_IA_HANDLE adapter = ia_table_find(ia_handle);
	if (!adapter)
		return invalid_handle(DAT_INVALID_HANDLE_IA);
	return provider_of(adapter)->ia_query_func(adapter, async_evd_handle, ia_mask, ia_attr, provider_mask,
						   provider_attr);
}

/* Event dispatchers */

DAT_RETURN dat_evd_create(DAT_IA_HANDLE ia_handle, DAT_COUNT min_qlen, DAT_CNO_HANDLE cno_handle, DAT_EVD_FLAGS flags,
			  DAT_EVD_HANDLE *evd_handle)
{
	DAT_IA_HANDLE adapter = ia_table_find(ia_handle);
	if (!adapter)
		return invalid_handle(DAT_INVALID_HANDLE_IA);
	return provider_of(adapter)->evd_create_func(adapter, min_qlen, cno_handle, flags, evd_handle);
}

DAT_RETURN dat_evd_query(DAT_EVD_HANDLE evd_handle, DAT_EVD_PARAM_MASK mask, DAT_EVD_PARAM *param)
{
	if (!is_object(evd_handle))
		return invalid_handle(DAT_INVALID_HANDLE_EVD_REQUEST);
	return provider_of(evd_handle)->evd_query_func(evd_handle, mask, param);
}

DAT_RETURN dat_evd_resize(DAT_EVD_HANDLE evd_handle, DAT_COUNT min_qlen)
{
	if (!is_object(evd_handle))
		return invalid_handle(DAT_INVALID_HANDLE_EVD_REQUEST);
	return provider_of(evd_handle)->evd_resize_func(evd_handle, min_qlen);
}

DAT_RETURN dat_evd_free(DAT_EVD_HANDLE evd_handle)
{
	if (!is_object(evd_handle))
		return invalid_handle(DAT_INVALID_HANDLE_EVD_REQUEST);
	return provider_of(evd_handle)->evd_free_func(evd_handle);
}

DAT_RETURN dat_evd_dequeue(DAT_EVD_HANDLE evd_handle, DAT_EVENT *event)
{
	if (!is_object(evd_handle))
		return invalid_handle(DAT_INVALID_HANDLE_EVD_REQUEST);
	return provider_of(evd_handle)->evd_dequeue_func(evd_handle, event);
}

DAT_RETURN dat_evd_wait(DAT_EVD_HANDLE evd_handle, DAT_TIMEOUT timeout, DAT_COUNT threshold, DAT_EVENT *event,
			DAT_COUNT *nmore)
{
	if (!is_object(evd_handle))
		return invalid_handle(DAT_INVALID_HANDLE_EVD_REQUEST);
	return provider_of(evd_handle)->evd_wait_func(evd_handle, timeout, threshold, event, nmore);
}

DAT_RETURN dat_evd_post_se(DAT_EVD_HANDLE evd_handle, const DAT_EVENT *event)
{
	if (!is_object(evd_handle))
		return invalid_handle(DAT_INVALID_HANDLE_EVD_REQUEST);
	return provider_of(evd_handle)->evd_post_se_func(evd_handle, event);
}

DAT_RETURN dat_evd_set_unwaitable(DAT_EVD_HANDLE evd_handle)
{
	if (!is_object(evd_handle))
		return invalid_handle(DAT_INVALID_HANDLE_EVD_REQUEST);
	return provider_of(evd_handle)->evd_set_unwaitable_func(evd_handle);
}

DAT_RETURN dat_evd_clear_unwaitable(DAT_EVD_HANDLE evd_handle)
{
	if (!is_object(evd_handle))
		return invalid_handle(DAT_INVALID_HANDLE_EVD_REQUEST);
	return provider_of(evd_handle)->evd_clear_unwaitable_func(evd_handle);
}

DAT_RETURN dat_evd_modify_cno(DAT_EVD_HANDLE evd_handle, DAT_CNO_HANDLE cno_handle)
{
	if (!is_object(evd_handle))
		return invalid_handle(DAT_INVALID_HANDLE_EVD_REQUEST);
	return provider_of(evd_handle)->evd_modify_cno_func(evd_handle, cno_handle);
}

DAT_RETURN dat_evd_enable(DAT_EVD_HANDLE evd_handle)
{
	if (!is_object(evd_handle))
		return invalid_handle(DAT_INVALID_HANDLE_EVD_REQUEST);
	return provider_of(evd_handle)->evd_enable_func(evd_handle);
}

DAT_RETURN dat_evd_disable(DAT_EVD_HANDLE evd_handle)
{
	if (!is_object(evd_handle))
		return invalid_handle(DAT_INVALID_HANDLE_EVD_REQUEST);
	return provider_of(evd_handle)->evd_disable_func(evd_handle);
}

/* Notification objects */

DAT_RETURN dat_cno_create(DAT_IA_HANDLE ia_handle, DAT_OS_WAIT_PROXY_AGENT agent, DAT_CNO_HANDLE *cno_handle)
{
	DAT_IA_HANDLE adapter = ia_table_find(ia_handle);
	if (!adapter)
		return invalid_handle(DAT_INVALID_HANDLE_IA);
	return provider_of(adapter)->cno_create_func(adapter, agent, cno_handle);
}

DAT_RETURN dat_cno_fd_create(DAT_IA_HANDLE ia_handle, DAT_FD *fd, DAT_CNO_HANDLE *cno_handle)
{
	DAT_IA_HANDLE adapter = ia_table_find(ia_handle);
	if (!adapter)
		return invalid_handle(DAT_INVALID_HANDLE_IA);
	return provider_of(adapter)->cno_fd_create_func(adapter, fd, cno_handle);
}

DAT_RETURN dat_cno_modify_agent(DAT_CNO_HANDLE cno_handle, DAT_OS_WAIT_PROXY_AGENT agent)
{
	if (!is_object(cno_handle))
		return invalid_handle(DAT_INVALID_HANDLE_CNO);
	return provider_of(cno_handle)->cno_modify_agent_func(cno_handle, agent);
}

DAT_RETURN dat_cno_query(DAT_CNO_HANDLE cno_handle, DAT_CNO_PARAM_MASK mask, DAT_CNO_PARAM *param)
{
	if (!is_object(cno_handle))
		return invalid_handle(DAT_INVALID_HANDLE_CNO);
	return provider_of(cno_handle)->cno_query_func(cno_handle, mask, param);
}

DAT_RETURN dat_cno_wait(DAT_CNO_HANDLE cno_handle, DAT_TIMEOUT timeout, DAT_EVD_HANDLE *evd_handle)
{
	if (!is_object(cno_handle))
		return invalid_handle(DAT_INVALID_HANDLE_CNO);
	return provider_of(cno_handle)->cno_wait_func(cno_handle, timeout, evd_handle);
}

DAT_RETURN dat_cno_trigger(DAT_CNO_HANDLE cno_handle, DAT_EVD_HANDLE *evd_handle)
{
	if (!is_object(cno_handle))
		return invalid_handle(DAT_INVALID_HANDLE_CNO);
	return provider_of(cno_handle)->cno_trigger_func(cno_handle, evd_handle);
}

DAT_RETURN dat_cno_free(DAT_CNO_HANDLE cno_handle)
{
	if (!is_object(cno_handle))
		return invalid_handle(DAT_INVALID_HANDLE_CNO);
	return provider_of(cno_handle)->cno_free_func(cno_handle);
}

/* Memory */

DAT_RETURN dat_pz_create(DAT_IA_HANDLE ia_handle, DAT_PZ_HANDLE *pz_handle)
{
	DAT_IA_HANDLE adapter = ia_table_find(ia_handle);
	if (!adapter)
		return invalid_handle(DAT_INVALID_HANDLE_IA);
	return provider_of(adapter)->pz_create_func(adapter, pz_handle);
}

DAT_RETURN dat_pz_query(DAT_PZ_HANDLE pz_handle, DAT_PZ_PARAM_MASK mask, DAT_PZ_PARAM *param)
{
	if (!is_object(pz_handle))
		return invalid_handle(DAT_INVALID_HANDLE_PZ);
	return provider_of(pz_handle)->pz_query_func(pz_handle, mask, param);
}

DAT_RETURN dat_pz_free(DAT_PZ_HANDLE pz_handle)
{
	if (!is_object(pz_handle))
		return invalid_handle(DAT_INVALID_HANDLE_PZ);
	return provider_of(pz_handle)->pz_free_func(pz_handle);
}

DAT_RETURN dat_lmr_create(DAT_IA_HANDLE ia_handle, DAT_MEM_TYPE mem_type, DAT_REGION_DESCRIPTION region,
			  DAT_VLEN length, DAT_PZ_HANDLE pz_handle, DAT_MEM_PRIV_FLAGS privileges, DAT_VA_TYPE va_type,
			  DAT_LMR_HANDLE *lmr_handle, DAT_LMR_CONTEXT *lmr_context, DAT_RMR_CONTEXT *rmr_context,
			  DAT_VLEN *registered_size, DAT_VADDR *registered_address)
{
	DAT_IA_HANDLE adapter = ia_table_find(ia_handle);
	if (!adapter)
		return invalid_handle(DAT_INVALID_HANDLE_IA);
	return provider_of(adapter)->lmr_create_func(adapter, mem_type, region, length, pz_handle, privileges, va_type,
						     lmr_handle, lmr_context, rmr_context, registered_size,
						     registered_address);
}

DAT_RETURN dat_lmr_query(DAT_LMR_HANDLE lmr_handle, DAT_LMR_PARAM_MASK mask, DAT_LMR_PARAM *param)
{
	if (!is_object(lmr_handle))
		return invalid_handle(DAT_INVALID_HANDLE_LMR);
	return provider_of(lmr_handle)->lmr_query_func(lmr_handle, mask, param);
}

DAT_RETURN dat_lmr_free(DAT_LMR_HANDLE lmr_handle)
{
	if (!is_object(lmr_handle))
		return invalid_handle(DAT_INVALID_HANDLE_LMR);
	return provider_of(lmr_handle)->lmr_free_func(lmr_handle);
}

DAT_RETURN dat_lmr_sync_rdma_read(DAT_IA_HANDLE ia_handle, const DAT_LMR_TRIPLET *segments, DAT_VLEN num_segments)
{
	DAT_IA_HANDLE adapter = ia_table_find(ia_handle);
	if (!adapter)
		return invalid_handle(DAT_INVALID_HANDLE_IA);
	return provider_of(adapter)->lmr_sync_rdma_read_func(adapter, segments, num_segments);
}

DAT_RETURN dat_lmr_sync_rdma_write(DAT_IA_HANDLE ia_handle, const DAT_LMR_TRIPLET *segments, DAT_VLEN num_segments)
{
	DAT_IA_HANDLE adapter = ia_table_find(ia_handle);
	if (!adapter)
		return invalid_handle(DAT_INVALID_HANDLE_IA);
	return provider_of(adapter)->lmr_sync_rdma_write_func(adapter, segments, num_segments);
}

DAT_RETURN dat_rmr_create(DAT_PZ_HANDLE pz_handle, DAT_RMR_HANDLE *rmr_handle)
{
	if (!is_object(pz_handle))
		return invalid_handle(DAT_INVALID_HANDLE_PZ);
	return provider_of(pz_handle)->rmr_create_func(pz_handle, rmr_handle);
}

DAT_RETURN dat_rmr_create_for_ep(DAT_PZ_HANDLE pz_handle, DAT_RMR_HANDLE *rmr_handle)
{
	if (!is_object(pz_handle))
		return invalid_handle(DAT_INVALID_HANDLE_PZ);
	return provider_of(pz_handle)->rmr_create_for_ep_func(pz_handle, rmr_handle);
}

DAT_RETURN dat_rmr_query(DAT_RMR_HANDLE rmr_handle, DAT_RMR_PARAM_MASK mask, DAT_RMR_PARAM *param)
{
	if (!is_object(rmr_handle))
		return invalid_handle(DAT_INVALID_HANDLE_RMR);
	return provider_of(rmr_handle)->rmr_query_func(rmr_handle, mask, param);
}

DAT_RETURN dat_rmr_bind(DAT_RMR_HANDLE rmr_handle, DAT_LMR_HANDLE lmr_handle, const DAT_LMR_TRIPLET *segment,
			DAT_MEM_PRIV_FLAGS privileges, DAT_VA_TYPE va_type, DAT_EP_HANDLE ep_handle,
			DAT_RMR_COOKIE cookie, DAT_COMPLETION_FLAGS flags, DAT_RMR_CONTEXT *rmr_context)
{
	if (!is_object(rmr_handle))
		return invalid_handle(DAT_INVALID_HANDLE_RMR);
	return provider_of(rmr_handle)
		->rmr_bind_func(rmr_handle, lmr_handle, segment, privileges, va_type, ep_handle, cookie, flags,
				rmr_context);
}

DAT_RETURN dat_rmr_free(DAT_RMR_HANDLE rmr_handle)
{
	if (!is_object(rmr_handle))
		return invalid_handle(DAT_INVALID_HANDLE_RMR);
	return provider_of(rmr_handle)->rmr_free_func(rmr_handle);
}

/* Service points and requests */

DAT_RETURN dat_psp_create(DAT_IA_HANDLE ia_handle, DAT_CONN_QUAL conn_qual, DAT_EVD_HANDLE evd_handle,
			  DAT_PSP_FLAGS flags, DAT_PSP_HANDLE *psp_handle)
{
	DAT_IA_HANDLE adapter = ia_table_find(ia_handle);
	if (!adapter)
		return invalid_handle(DAT_INVALID_HANDLE_IA);
	return provider_of(adapter)->psp_create_func(adapter, conn_qual, evd_handle, flags, psp_handle);
}

DAT_RETURN dat_psp_create_any(DAT_IA_HANDLE ia_handle, DAT_CONN_QUAL *conn_qual, DAT_EVD_HANDLE evd_handle,
			      DAT_PSP_FLAGS flags, DAT_PSP_HANDLE *psp_handle)
{
	DAT_IA_HANDLE adapter = ia_table_find(ia_handle);
	if (!adapter)
		return invalid_handle(DAT_INVALID_HANDLE_IA);
	return provider_of(adapter)->psp_create_any_func(adapter, conn_qual, evd_handle, flags, psp_handle);
}

DAT_RETURN dat_psp_query(DAT_PSP_HANDLE psp_handle, DAT_PSP_PARAM_MASK mask, DAT_PSP_PARAM *param)
{
	if (!is_object(psp_handle))
		return invalid_handle(DAT_INVALID_HANDLE_PSP);
	return provider_of(psp_handle)->psp_query_func(psp_handle, mask, param);
}

DAT_RETURN dat_psp_free(DAT_PSP_HANDLE psp_handle)
{
	if (!is_object(psp_handle))
		return invalid_handle(DAT_INVALID_HANDLE_PSP);
	return provider_of(psp_handle)->psp_free_func(psp_handle);
}

DAT_RETURN dat_rsp_create(DAT_IA_HANDLE ia_handle, DAT_CONN_QUAL conn_qual, DAT_EP_HANDLE ep_handle,
			  DAT_EVD_HANDLE evd_handle, DAT_RSP_HANDLE *rsp_handle)
{
	DAT_IA_HANDLE adapter = ia_table_find(ia_handle);
	if (!adapter)
		return invalid_handle(DAT_INVALID_HANDLE_IA);
	return provider_of(adapter)->rsp_create_func(adapter, conn_qual, ep_handle, evd_handle, rsp_handle);
}

DAT_RETURN dat_rsp_query(DAT_RSP_HANDLE rsp_handle, DAT_RSP_PARAM_MASK mask, DAT_RSP_PARAM *param)
{
	if (!is_object(rsp_handle))
		return invalid_handle(DAT_INVALID_HANDLE_RSP);
	return provider_of(rsp_handle)->rsp_query_func(rsp_handle, mask, param);
}

DAT_RETURN dat_rsp_free(DAT_RSP_HANDLE rsp_handle)
{
	if (!is_object(rsp_handle))
		return invalid_handle(DAT_INVALID_HANDLE_RSP);
	return provider_of(rsp_handle)->rsp_free_func(rsp_handle);
}

DAT_RETURN dat_csp_create(DAT_IA_HANDLE ia_handle, DAT_COMM *comm, DAT_IA_ADDRESS_PTR address,
			  DAT_EVD_HANDLE evd_handle, DAT_CSP_HANDLE *csp_handle)
{
	DAT_IA_HANDLE adapter = ia_table_find(ia_handle);
	if (!adapter)
		return invalid_handle(DAT_INVALID_HANDLE_IA);
	return provider_of(adapter)->csp_create_func(adapter, comm, address, evd_handle, csp_handle);
}

DAT_RETURN dat_csp_query(DAT_CSP_HANDLE csp_handle, DAT_CSP_PARAM_MASK mask, DAT_CSP_PARAM *param)
{
	if (!is_object(csp_handle))
		return invalid_handle(DAT_INVALID_HANDLE_CSP);
	return provider_of(csp_handle)->csp_query_func(csp_handle, mask, param);
}

DAT_RETURN dat_csp_free(DAT_CSP_HANDLE csp_handle)
{
	if (!is_object(csp_handle))
		return invalid_handle(DAT_INVALID_HANDLE_CSP);
	return provider_of(csp_handle)->csp_free_func(csp_handle);
}

DAT_RETURN dat_cr_query(DAT_CR_HANDLE cr_handle, DAT_CR_PARAM_MASK mask, DAT_CR_PARAM *param)
{
	if (!is_object(cr_handle))
		return invalid_handle(DAT_INVALID_HANDLE_CR);
	return provider_of(cr_handle)->cr_query_func(cr_handle, mask, param);
}

DAT_RETURN dat_cr_accept(DAT_CR_HANDLE cr_handle, DAT_EP_HANDLE ep_handle, DAT_COUNT private_data_size,
			 DAT_PVOID private_data)
{
	if (!is_object(cr_handle))
		return invalid_handle(DAT_INVALID_HANDLE_CR);
	return provider_of(cr_handle)->cr_accept_func(cr_handle, ep_handle, private_data_size, private_data);
}

DAT_RETURN dat_cr_reject(DAT_CR_HANDLE cr_handle, DAT_COUNT private_data_size, DAT_PVOID private_data)
{
	if (!is_object(cr_handle))
		return invalid_handle(DAT_INVALID_HANDLE_CR);
	return provider_of(cr_handle)->cr_reject_func(cr_handle, private_data_size, private_data);
}

DAT_RETURN dat_cr_handoff(DAT_CR_HANDLE cr_handle, DAT_CONN_QUAL conn_qual)
{
	if (!is_object(cr_handle))
		return invalid_handle(DAT_INVALID_HANDLE_CR);
	return provider_of(cr_handle)->cr_handoff_func(cr_handle, conn_qual);
}

/* Endpoints */

DAT_RETURN dat_ep_create(DAT_IA_HANDLE ia_handle, DAT_PZ_HANDLE pz_handle, DAT_EVD_HANDLE recv_evd_handle,
			 DAT_EVD_HANDLE request_evd_handle, DAT_EVD_HANDLE connect_evd_handle, const DAT_EP_ATTR *attr,
			 DAT_EP_HANDLE *ep_handle)
{
	DAT_IA_HANDLE adapter = ia_table_find(ia_handle);
	if (!adapter)
		return invalid_handle(DAT_INVALID_HANDLE_IA);
	return provider_of(adapter)->ep_create_func(adapter, pz_handle, recv_evd_handle, request_evd_handle,
						    connect_evd_handle, attr, ep_handle);
}

DAT_RETURN dat_ep_create_with_srq(DAT_IA_HANDLE ia_handle, DAT_PZ_HANDLE pz_handle, DAT_EVD_HANDLE recv_evd_handle,
				  DAT_EVD_HANDLE request_evd_handle, DAT_EVD_HANDLE connect_evd_handle,
				  DAT_SRQ_HANDLE srq_handle, const DAT_EP_ATTR *attr, DAT_EP_HANDLE *ep_handle)
{
	DAT_IA_HANDLE adapter = ia_table_find(ia_handle);
	if (!adapter)
		return invalid_handle(DAT_INVALID_HANDLE_IA);
	return provider_of(adapter)->ep_create_with_srq_func(adapter, pz_handle, recv_evd_handle, request_evd_handle,
							     connect_evd_handle, srq_handle, attr, ep_handle);
}

DAT_RETURN dat_ep_query(DAT_EP_HANDLE ep_handle, DAT_EP_PARAM_MASK mask, DAT_EP_PARAM *param)
{
	if (!is_object(ep_handle))
		return invalid_handle(DAT_INVALID_HANDLE_EP);
	return provider_of(ep_handle)->ep_query_func(ep_handle, mask, param);
}

DAT_RETURN dat_ep_get_status(DAT_EP_HANDLE ep_handle, DAT_EP_STATE *state, DAT_BOOLEAN *recv_idle,
			     DAT_BOOLEAN *request_idle)
{
	if (!is_object(ep_handle))
		return invalid_handle(DAT_INVALID_HANDLE_EP);
	return provider_of(ep_handle)->ep_get_status_func(ep_handle, state, recv_idle, request_idle);
}

DAT_RETURN dat_ep_modify(DAT_EP_HANDLE ep_handle, DAT_EP_PARAM_MASK mask, const DAT_EP_PARAM *param)
{
	if (!is_object(ep_handle))
		return invalid_handle(DAT_INVALID_HANDLE_EP);
	return provider_of(ep_handle)->ep_modify_func(ep_handle, mask, param);
}

DAT_RETURN dat_ep_connect(DAT_EP_HANDLE ep_handle, DAT_IA_ADDRESS_PTR remote_address, DAT_CONN_QUAL conn_qual,
			  DAT_TIMEOUT timeout, DAT_COUNT private_data_size, DAT_PVOID private_data, DAT_QOS qos,
			  DAT_CONNECT_FLAGS flags)
{
	if (!is_object(ep_handle))
		return invalid_handle(DAT_INVALID_HANDLE_EP);
	return provider_of(ep_handle)->ep_connect_func(ep_handle, remote_address, conn_qual, timeout, private_data_size,
						       private_data, qos, flags);
}

DAT_RETURN dat_ep_dup_connect(DAT_EP_HANDLE ep_handle, DAT_EP_HANDLE connected_ep_handle, DAT_TIMEOUT timeout,
			      DAT_COUNT private_data_size, DAT_PVOID private_data, DAT_QOS qos)
{
	if (!is_object(ep_handle))
		return invalid_handle(DAT_INVALID_HANDLE_EP);
	return provider_of(ep_handle)->ep_dup_connect_func(ep_handle, connected_ep_handle, timeout, private_data_size,
							   private_data, qos);
}

DAT_RETURN dat_ep_common_connect(DAT_EP_HANDLE ep_handle, DAT_IA_ADDRESS_PTR remote_address, DAT_TIMEOUT timeout,
				 DAT_COUNT private_data_size, DAT_PVOID private_data)
{
	if (!is_object(ep_handle))
		return invalid_handle(DAT_INVALID_HANDLE_EP);
	return provider_of(ep_handle)->ep_common_connect_func(ep_handle, remote_address, timeout, private_data_size,
							      private_data);
}

DAT_RETURN dat_ep_disconnect(DAT_EP_HANDLE ep_handle, DAT_CLOSE_FLAGS flags)
{
	if (!is_object(ep_handle))
		return invalid_handle(DAT_INVALID_HANDLE_EP);
	return provider_of(ep_handle)->ep_disconnect_func(ep_handle, flags);
}

DAT_RETURN dat_ep_reset(DAT_EP_HANDLE ep_handle)
{
	if (!is_object(ep_handle))
		return invalid_handle(DAT_INVALID_HANDLE_EP);
	return provider_of(ep_handle)->ep_reset_func(ep_handle);
}

DAT_RETURN dat_ep_free(DAT_EP_HANDLE ep_handle)
{
	if (!is_object(ep_handle))
		return invalid_handle(DAT_INVALID_HANDLE_EP);
	return provider_of(ep_handle)->ep_free_func(ep_handle);
}

DAT_RETURN dat_ep_recv_query(DAT_EP_HANDLE ep_handle, DAT_COUNT *allocated, DAT_COUNT *span)
{
	if (!is_object(ep_handle))
		return invalid_handle(DAT_INVALID_HANDLE_EP);
	return provider_of(ep_handle)->ep_recv_query_func(ep_handle, allocated, span);
}

DAT_RETURN dat_ep_set_watermark(DAT_EP_HANDLE ep_handle, DAT_COUNT soft_high_watermark, DAT_COUNT hard_high_watermark)
{
	if (!is_object(ep_handle))
		return invalid_handle(DAT_INVALID_HANDLE_EP);
	return provider_of(ep_handle)->ep_set_watermark_func(ep_handle, soft_high_watermark, hard_high_watermark);
}

DAT_RETURN dat_ep_post_recv(DAT_EP_HANDLE ep_handle, DAT_COUNT num_segments, DAT_LMR_TRIPLET *local_iov,
			    DAT_DTO_COOKIE cookie, DAT_COMPLETION_FLAGS flags)
{
	if (!is_object(ep_handle))
		return invalid_handle(DAT_INVALID_HANDLE_EP);
	return provider_of(ep_handle)->ep_post_recv_func(ep_handle, num_segments, local_iov, cookie, flags);
}

DAT_RETURN dat_ep_post_send(DAT_EP_HANDLE ep_handle, DAT_COUNT num_segments, DAT_LMR_TRIPLET *local_iov,
			    DAT_DTO_COOKIE cookie, DAT_COMPLETION_FLAGS flags)
{
	if (!is_object(ep_handle))
		return invalid_handle(DAT_INVALID_HANDLE_EP);
	return provider_of(ep_handle)->ep_post_send_func(ep_handle, num_segments, local_iov, cookie, flags);
}

DAT_RETURN dat_ep_post_send_with_invalidate(DAT_EP_HANDLE ep_handle, DAT_COUNT num_segments, DAT_LMR_TRIPLET *local_iov,
					    DAT_DTO_COOKIE cookie, DAT_COMPLETION_FLAGS flags, DAT_BOOLEAN invalidate,
					    DAT_RMR_CONTEXT rmr_context)
{
	if (!is_object(ep_handle))
		return invalid_handle(DAT_INVALID_HANDLE_EP);
	return provider_of(ep_handle)->ep_post_send_with_invalidate_func(ep_handle, num_segments, local_iov, cookie,
									 flags, invalidate, rmr_context);
}

DAT_RETURN dat_ep_post_rdma_write(DAT_EP_HANDLE ep_handle, DAT_COUNT num_segments, DAT_LMR_TRIPLET *local_iov,
				  DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET *remote_iov, DAT_COMPLETION_FLAGS flags)
{
	if (!is_object(ep_handle))
		return invalid_handle(DAT_INVALID_HANDLE_EP);
	return provider_of(ep_handle)->ep_post_rdma_write_func(ep_handle, num_segments, local_iov, cookie, remote_iov,
							       flags);
}

DAT_RETURN dat_ep_post_rdma_read(DAT_EP_HANDLE ep_handle, DAT_COUNT num_segments, DAT_LMR_TRIPLET *local_iov,
				 DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET *remote_iov, DAT_COMPLETION_FLAGS flags)
{
	if (!is_object(ep_handle))
		return invalid_handle(DAT_INVALID_HANDLE_EP);
	return provider_of(ep_handle)->ep_post_rdma_read_func(ep_handle, num_segments, local_iov, cookie, remote_iov,
							      flags);
}

DAT_RETURN dat_ep_post_rdma_read_to_rmr(DAT_EP_HANDLE ep_handle, const DAT_RMR_TRIPLET *local_iov,
					DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET *remote_iov,
					DAT_COMPLETION_FLAGS flags)
{
	if (!is_object(ep_handle))
		return invalid_handle(DAT_INVALID_HANDLE_EP);
	return provider_of(ep_handle)->ep_post_rdma_read_to_rmr_func(ep_handle, local_iov, cookie, remote_iov, flags);
}

/* Shared receive queues */

DAT_RETURN dat_srq_create(DAT_IA_HANDLE ia_handle, DAT_PZ_HANDLE pz_handle, DAT_SRQ_ATTR *attr,
			  DAT_SRQ_HANDLE *srq_handle)
{
	DAT_IA_HANDLE adapter = ia_table_find(ia_handle);
	if (!adapter)
		return invalid_handle(DAT_INVALID_HANDLE_IA);
	return provider_of(adapter)->srq_create_func(adapter, pz_handle, attr, srq_handle);
}

DAT_RETURN dat_srq_query(DAT_SRQ_HANDLE srq_handle, DAT_SRQ_PARAM_MASK mask, DAT_SRQ_PARAM *param)
{
	if (!is_object(srq_handle))
		return invalid_handle(DAT_INVALID_HANDLE_SRQ);
	return provider_of(srq_handle)->srq_query_func(srq_handle, mask, param);
}

DAT_RETURN dat_srq_post_recv(DAT_SRQ_HANDLE srq_handle, DAT_COUNT num_segments, DAT_LMR_TRIPLET *local_iov,
			     DAT_DTO_COOKIE cookie)
{
	if (!is_object(srq_handle))
		return invalid_handle(DAT_INVALID_HANDLE_SRQ);
	return provider_of(srq_handle)->srq_post_recv_func(srq_handle, num_segments, local_iov, cookie);
}

DAT_RETURN dat_srq_resize(DAT_SRQ_HANDLE srq_handle, DAT_COUNT max_recv_dtos)
{
	if (!is_object(srq_handle))
		return invalid_handle(DAT_INVALID_HANDLE_SRQ);
	return provider_of(srq_handle)->srq_resize_func(srq_handle, max_recv_dtos);
}

DAT_RETURN dat_srq_set_lw(DAT_SRQ_HANDLE srq_handle, DAT_COUNT low_watermark)
{
	if (!is_object(srq_handle))
		return invalid_handle(DAT_INVALID_HANDLE_SRQ);
	return provider_of(srq_handle)->srq_set_lw_func(srq_handle, low_watermark);
}

DAT_RETURN dat_srq_free(DAT_SRQ_HANDLE srq_handle)
{
	if (!is_object(srq_handle))
		return invalid_handle(DAT_INVALID_HANDLE_SRQ);
	return provider_of(srq_handle)->srq_free_func(srq_handle);
}
