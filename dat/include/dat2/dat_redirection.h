/*
 * Calls straight through a provider's table. Consumers do not need these.
 *
 * DAT_X() takes the arguments of dat_x(). It checks nothing, evaluates its first argument twice, and needs the
 * provider's own pointer for an adapter, not the consumer's handle.
 */
#ifndef _DAT_REDIRECTION_H_
#define _DAT_REDIRECTION_H_

#include <dat2/dat_provider.h>

#ifndef DAT_HANDLE_TO_PROVIDER
#define DAT_HANDLE_TO_PROVIDER(handle) (*(DAT_PROVIDER **)(handle))
#endif

#define DAT_IA_QUERY(ia, async_evd, ia_mask, ia_attr, provider_mask, provider_attr)                                    \
	(DAT_HANDLE_TO_PROVIDER(ia)->ia_query_func(ia, async_evd, ia_mask, ia_attr, provider_mask, provider_attr))
#define DAT_IA_HA_RELATED(ia, name, related) (DAT_HANDLE_TO_PROVIDER(ia)->ia_ha_related_func(ia, name, related))

#define DAT_GET_HANDLE_TYPE(handle, type) (DAT_HANDLE_TO_PROVIDER(handle)->get_handle_type_func(handle, type))
#define DAT_SET_CONSUMER_CONTEXT(handle, context)                                                                      \
	(DAT_HANDLE_TO_PROVIDER(handle)->set_consumer_context_func(handle, context))
#define DAT_GET_CONSUMER_CONTEXT(handle, context)                                                                      \
	(DAT_HANDLE_TO_PROVIDER(handle)->get_consumer_context_func(handle, context))

#define DAT_PZ_CREATE(ia, pz) (DAT_HANDLE_TO_PROVIDER(ia)->pz_create_func(ia, pz))
#define DAT_PZ_QUERY(pz, mask, param) (DAT_HANDLE_TO_PROVIDER(pz)->pz_query_func(pz, mask, param))
#define DAT_PZ_FREE(pz) (DAT_HANDLE_TO_PROVIDER(pz)->pz_free_func(pz))

#define DAT_LMR_QUERY(lmr, mask, param) (DAT_HANDLE_TO_PROVIDER(lmr)->lmr_query_func(lmr, mask, param))
#define DAT_LMR_FREE(lmr) (DAT_HANDLE_TO_PROVIDER(lmr)->lmr_free_func(lmr))
#define DAT_LMR_SYNC_RDMA_READ(ia, segments, num_segments)                                                             \
	(DAT_HANDLE_TO_PROVIDER(ia)->lmr_sync_rdma_read_func(ia, segments, num_segments))
#define DAT_LMR_SYNC_RDMA_WRITE(ia, segments, num_segments)                                                            \
	(DAT_HANDLE_TO_PROVIDER(ia)->lmr_sync_rdma_write_func(ia, segments, num_segments))

#define DAT_RMR_CREATE(pz, rmr) (DAT_HANDLE_TO_PROVIDER(pz)->rmr_create_func(pz, rmr))
#define DAT_RMR_CREATE_FOR_EP(pz, rmr) (DAT_HANDLE_TO_PROVIDER(pz)->rmr_create_for_ep_func(pz, rmr))
#define DAT_RMR_QUERY(rmr, mask, param) (DAT_HANDLE_TO_PROVIDER(rmr)->rmr_query_func(rmr, mask, param))
#define DAT_RMR_BIND(rmr, lmr, segment, privileges, va_type, ep, cookie, flags, rmr_context)                           \
	(DAT_HANDLE_TO_PROVIDER(rmr)->rmr_bind_func(rmr, lmr, segment, privileges, va_type, ep, cookie, flags,         \
						    rmr_context))
#define DAT_RMR_FREE(rmr) (DAT_HANDLE_TO_PROVIDER(rmr)->rmr_free_func(rmr))

#define DAT_EVD_QUERY(evd, mask, param) (DAT_HANDLE_TO_PROVIDER(evd)->evd_query_func(evd, mask, param))
#define DAT_EVD_RESIZE(evd, min_qlen) (DAT_HANDLE_TO_PROVIDER(evd)->evd_resize_func(evd, min_qlen))
#define DAT_EVD_FREE(evd) (DAT_HANDLE_TO_PROVIDER(evd)->evd_free_func(evd))
#define DAT_EVD_DEQUEUE(evd, event) (DAT_HANDLE_TO_PROVIDER(evd)->evd_dequeue_func(evd, event))
#define DAT_EVD_POST_SE(evd, event) (DAT_HANDLE_TO_PROVIDER(evd)->evd_post_se_func(evd, event))

#define DAT_EP_CREATE(ia, pz, recv_evd, request_evd, connect_evd, attr, ep)                                            \
	(DAT_HANDLE_TO_PROVIDER(ia)->ep_create_func(ia, pz, recv_evd, request_evd, connect_evd, attr, ep))
#define DAT_EP_CREATE_WITH_SRQ(ia, pz, recv_evd, request_evd, connect_evd, srq, attr, ep)                              \
	(DAT_HANDLE_TO_PROVIDER(ia)->ep_create_with_srq_func(ia, pz, recv_evd, request_evd, connect_evd, srq, attr, ep))
#define DAT_EP_QUERY(ep, mask, param) (DAT_HANDLE_TO_PROVIDER(ep)->ep_query_func(ep, mask, param))
#define DAT_EP_GET_STATUS(ep, state, recv_idle, request_idle)                                                          \
	(DAT_HANDLE_TO_PROVIDER(ep)->ep_get_status_func(ep, state, recv_idle, request_idle))
#define DAT_EP_MODIFY(ep, mask, param) (DAT_HANDLE_TO_PROVIDER(ep)->ep_modify_func(ep, mask, param))
#define DAT_EP_CONNECT(ep, remote_address, conn_qual, timeout, private_data_size, private_data, qos, flags)            \
	(DAT_HANDLE_TO_PROVIDER(ep)->ep_connect_func(ep, remote_address, conn_qual, timeout, private_data_size,        \
						     private_data, qos, flags))
#define DAT_EP_DUP_CONNECT(ep, connected_ep, timeout, private_data_size, private_data, qos)                            \
	(DAT_HANDLE_TO_PROVIDER(ep)->ep_dup_connect_func(ep, connected_ep, timeout, private_data_size, private_data,   \
							 qos))
#define DAT_EP_COMMON_CONNECT(ep, remote_address, timeout, private_data_size, private_data)                            \
	(DAT_HANDLE_TO_PROVIDER(ep)->ep_common_connect_func(ep, remote_address, timeout, private_data_size,            \
							    private_data))
#define DAT_EP_DISCONNECT(ep, flags) (DAT_HANDLE_TO_PROVIDER(ep)->ep_disconnect_func(ep, flags))
#define DAT_EP_RESET(ep) (DAT_HANDLE_TO_PROVIDER(ep)->ep_reset_func(ep))
#define DAT_EP_FREE(ep) (DAT_HANDLE_TO_PROVIDER(ep)->ep_free_func(ep))
#define DAT_EP_POST_RECV(ep, num_segments, local_iov, cookie, flags)                                                   \
	(DAT_HANDLE_TO_PROVIDER(ep)->ep_post_recv_func(ep, num_segments, local_iov, cookie, flags))
#define DAT_EP_POST_SEND(ep, num_segments, local_iov, cookie, flags)                                                   \
	(DAT_HANDLE_TO_PROVIDER(ep)->ep_post_send_func(ep, num_segments, local_iov, cookie, flags))
#define DAT_EP_POST_SEND_WITH_INVALIDATE(ep, num_segments, local_iov, cookie, flags, invalidate, rmr_context)          \
	(DAT_HANDLE_TO_PROVIDER(ep)->ep_post_send_with_invalidate_func(ep, num_segments, local_iov, cookie, flags,     \
								       invalidate, rmr_context))
#define DAT_EP_POST_RDMA_WRITE(ep, num_segments, local_iov, cookie, remote_iov, flags)                                 \
	(DAT_HANDLE_TO_PROVIDER(ep)->ep_post_rdma_write_func(ep, num_segments, local_iov, cookie, remote_iov, flags))
#define DAT_EP_POST_RDMA_READ(ep, num_segments, local_iov, cookie, remote_iov, flags)                                  \
	(DAT_HANDLE_TO_PROVIDER(ep)->ep_post_rdma_read_func(ep, num_segments, local_iov, cookie, remote_iov, flags))
#define DAT_EP_POST_RDMA_READ_TO_RMR(ep, local_iov, cookie, remote_iov, flags)                                         \
	(DAT_HANDLE_TO_PROVIDER(ep)->ep_post_rdma_read_to_rmr_func(ep, local_iov, cookie, remote_iov, flags))
#define DAT_EP_RECV_QUERY(ep, allocated, span) (DAT_HANDLE_TO_PROVIDER(ep)->ep_recv_query_func(ep, allocated, span))
#define DAT_EP_SET_WATERMARK(ep, soft_high_watermark, hard_high_watermark)                                             \
	(DAT_HANDLE_TO_PROVIDER(ep)->ep_set_watermark_func(ep, soft_high_watermark, hard_high_watermark))

#define DAT_SRQ_CREATE(ia, pz, attr, srq) (DAT_HANDLE_TO_PROVIDER(ia)->srq_create_func(ia, pz, attr, srq))
#define DAT_SRQ_QUERY(srq, mask, param) (DAT_HANDLE_TO_PROVIDER(srq)->srq_query_func(srq, mask, param))
#define DAT_SRQ_POST_RECV(srq, num_segments, local_iov, cookie)                                                        \
	(DAT_HANDLE_TO_PROVIDER(srq)->srq_post_recv_func(srq, num_segments, local_iov, cookie))
#define DAT_SRQ_RESIZE(srq, max_recv_dtos) (DAT_HANDLE_TO_PROVIDER(srq)->srq_resize_func(srq, max_recv_dtos))
#define DAT_SRQ_SET_LW(srq, low_watermark) (DAT_HANDLE_TO_PROVIDER(srq)->srq_set_lw_func(srq, low_watermark))
#define DAT_SRQ_FREE(srq) (DAT_HANDLE_TO_PROVIDER(srq)->srq_free_func(srq))

#define DAT_PSP_CREATE(ia, conn_qual, evd, flags, psp)                                                                 \
	(DAT_HANDLE_TO_PROVIDER(ia)->psp_create_func(ia, conn_qual, evd, flags, psp))
#define DAT_PSP_CREATE_ANY(ia, conn_qual, evd, flags, psp)                                                             \
	(DAT_HANDLE_TO_PROVIDER(ia)->psp_create_any_func(ia, conn_qual, evd, flags, psp))
#define DAT_PSP_QUERY(psp, mask, param) (DAT_HANDLE_TO_PROVIDER(psp)->psp_query_func(psp, mask, param))
#define DAT_PSP_FREE(psp) (DAT_HANDLE_TO_PROVIDER(psp)->psp_free_func(psp))

#define DAT_RSP_CREATE(ia, conn_qual, ep, evd, rsp)                                                                    \
	(DAT_HANDLE_TO_PROVIDER(ia)->rsp_create_func(ia, conn_qual, ep, evd, rsp))
#define DAT_RSP_QUERY(rsp, mask, param) (DAT_HANDLE_TO_PROVIDER(rsp)->rsp_query_func(rsp, mask, param))
#define DAT_RSP_FREE(rsp) (DAT_HANDLE_TO_PROVIDER(rsp)->rsp_free_func(rsp))

#define DAT_CSP_CREATE(ia, comm, address, evd, csp)                                                                    \
	(DAT_HANDLE_TO_PROVIDER(ia)->csp_create_func(ia, comm, address, evd, csp))
#define DAT_CSP_QUERY(csp, mask, param) (DAT_HANDLE_TO_PROVIDER(csp)->csp_query_func(csp, mask, param))
#define DAT_CSP_FREE(csp) (DAT_HANDLE_TO_PROVIDER(csp)->csp_free_func(csp))

#define DAT_CR_QUERY(cr, mask, param) (DAT_HANDLE_TO_PROVIDER(cr)->cr_query_func(cr, mask, param))
#define DAT_CR_ACCEPT(cr, ep, private_data_size, private_data)                                                         \
	(DAT_HANDLE_TO_PROVIDER(cr)->cr_accept_func(cr, ep, private_data_size, private_data))
#define DAT_CR_REJECT(cr, private_data_size, private_data)                                                             \
	(DAT_HANDLE_TO_PROVIDER(cr)->cr_reject_func(cr, private_data_size, private_data))
#define DAT_CR_HANDOFF(cr, conn_qual) (DAT_HANDLE_TO_PROVIDER(cr)->cr_handoff_func(cr, conn_qual))

#define DAT_HANDLE_EXTENDEDOP(handle, operation, arguments)                                                            \
	(DAT_HANDLE_TO_PROVIDER(handle)->handle_extendedop_func(handle, operation, arguments))

#endif
