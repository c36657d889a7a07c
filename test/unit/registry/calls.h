/* Each call that goes straight to a provider: its name, the subtype for a bad handle, and the other arguments. */
#pragma once

#define DISPATCHED_CALLS(X)                                                                                            \
	X(get_handle_type, DAT_INVALID_HANDLE1, DAT_HANDLE_TYPE *)                                                     \
	X(get_consumer_context, DAT_INVALID_HANDLE1, DAT_CONTEXT *)                                                    \
	X(set_consumer_context, DAT_INVALID_HANDLE1, DAT_CONTEXT)                                                      \
	X(ia_query, DAT_INVALID_HANDLE_IA, DAT_EVD_HANDLE *, DAT_IA_ATTR_MASK, DAT_IA_ATTR *, DAT_PROVIDER_ATTR_MASK,  \
	  DAT_PROVIDER_ATTR *)                                                                                         \
	X(evd_create, DAT_INVALID_HANDLE_IA, DAT_COUNT, DAT_CNO_HANDLE, DAT_EVD_FLAGS, DAT_EVD_HANDLE *)               \
	X(evd_query, DAT_INVALID_HANDLE_EVD_REQUEST, DAT_EVD_PARAM_MASK, DAT_EVD_PARAM *)                              \
	X(evd_resize, DAT_INVALID_HANDLE_EVD_REQUEST, DAT_COUNT)                                                       \
	X(evd_free, DAT_INVALID_HANDLE_EVD_REQUEST)                                                                    \
	X(evd_dequeue, DAT_INVALID_HANDLE_EVD_REQUEST, DAT_EVENT *)                                                    \
	X(evd_wait, DAT_INVALID_HANDLE_EVD_REQUEST, DAT_TIMEOUT, DAT_COUNT, DAT_EVENT *, DAT_COUNT *)                  \
	X(evd_post_se, DAT_INVALID_HANDLE_EVD_REQUEST, const DAT_EVENT *)                                              \
	X(evd_set_unwaitable, DAT_INVALID_HANDLE_EVD_REQUEST)                                                          \
	X(evd_clear_unwaitable, DAT_INVALID_HANDLE_EVD_REQUEST)                                                        \
	X(evd_modify_cno, DAT_INVALID_HANDLE_EVD_REQUEST, DAT_CNO_HANDLE)                                              \
	X(evd_enable, DAT_INVALID_HANDLE_EVD_REQUEST)                                                                  \
	X(evd_disable, DAT_INVALID_HANDLE_EVD_REQUEST)                                                                 \
	X(cno_create, DAT_INVALID_HANDLE_IA, DAT_OS_WAIT_PROXY_AGENT, DAT_CNO_HANDLE *)                                \
	X(cno_fd_create, DAT_INVALID_HANDLE_IA, DAT_FD *, DAT_CNO_HANDLE *)                                            \
	X(cno_modify_agent, DAT_INVALID_HANDLE_CNO, DAT_OS_WAIT_PROXY_AGENT)                                           \
	X(cno_query, DAT_INVALID_HANDLE_CNO, DAT_CNO_PARAM_MASK, DAT_CNO_PARAM *)                                      \
	X(cno_wait, DAT_INVALID_HANDLE_CNO, DAT_TIMEOUT, DAT_EVD_HANDLE *)                                             \
	X(cno_trigger, DAT_INVALID_HANDLE_CNO, DAT_EVD_HANDLE *)                                                       \
	X(cno_free, DAT_INVALID_HANDLE_CNO)                                                                            \
	X(pz_create, DAT_INVALID_HANDLE_IA, DAT_PZ_HANDLE *)                                                           \
	X(pz_query, DAT_INVALID_HANDLE_PZ, DAT_PZ_PARAM_MASK, DAT_PZ_PARAM *)                                          \
	X(pz_free, DAT_INVALID_HANDLE_PZ)                                                                              \
	X(lmr_create, DAT_INVALID_HANDLE_IA, DAT_MEM_TYPE, DAT_REGION_DESCRIPTION, DAT_VLEN, DAT_PZ_HANDLE,            \
	  DAT_MEM_PRIV_FLAGS, DAT_VA_TYPE, DAT_LMR_HANDLE *, DAT_LMR_CONTEXT *, DAT_RMR_CONTEXT *, DAT_VLEN *,         \
	  DAT_VADDR *)                                                                                                 \
	X(lmr_query, DAT_INVALID_HANDLE_LMR, DAT_LMR_PARAM_MASK, DAT_LMR_PARAM *)                                      \
	X(lmr_free, DAT_INVALID_HANDLE_LMR)                                                                            \
	X(lmr_sync_rdma_read, DAT_INVALID_HANDLE_IA, const DAT_LMR_TRIPLET *, DAT_VLEN)                                \
	X(lmr_sync_rdma_write, DAT_INVALID_HANDLE_IA, const DAT_LMR_TRIPLET *, DAT_VLEN)                               \
	X(rmr_create, DAT_INVALID_HANDLE_PZ, DAT_RMR_HANDLE *)                                                         \
	X(rmr_create_for_ep, DAT_INVALID_HANDLE_PZ, DAT_RMR_HANDLE *)                                                  \
	X(rmr_query, DAT_INVALID_HANDLE_RMR, DAT_RMR_PARAM_MASK, DAT_RMR_PARAM *)                                      \
	X(rmr_bind, DAT_INVALID_HANDLE_RMR, DAT_LMR_HANDLE, const DAT_LMR_TRIPLET *, DAT_MEM_PRIV_FLAGS, DAT_VA_TYPE,  \
	  DAT_EP_HANDLE, DAT_RMR_COOKIE, DAT_COMPLETION_FLAGS, DAT_RMR_CONTEXT *)                                      \
	X(rmr_free, DAT_INVALID_HANDLE_RMR)                                                                            \
	X(psp_create, DAT_INVALID_HANDLE_IA, DAT_CONN_QUAL, DAT_EVD_HANDLE, DAT_PSP_FLAGS, DAT_PSP_HANDLE *)           \
	X(psp_create_any, DAT_INVALID_HANDLE_IA, DAT_CONN_QUAL *, DAT_EVD_HANDLE, DAT_PSP_FLAGS, DAT_PSP_HANDLE *)     \
	X(psp_query, DAT_INVALID_HANDLE_PSP, DAT_PSP_PARAM_MASK, DAT_PSP_PARAM *)                                      \
	X(psp_free, DAT_INVALID_HANDLE_PSP)                                                                            \
	X(rsp_create, DAT_INVALID_HANDLE_IA, DAT_CONN_QUAL, DAT_EP_HANDLE, DAT_EVD_HANDLE, DAT_RSP_HANDLE *)           \
	X(rsp_query, DAT_INVALID_HANDLE_RSP, DAT_RSP_PARAM_MASK, DAT_RSP_PARAM *)                                      \
	X(rsp_free, DAT_INVALID_HANDLE_RSP)                                                                            \
	X(csp_create, DAT_INVALID_HANDLE_IA, DAT_COMM *, DAT_IA_ADDRESS_PTR, DAT_EVD_HANDLE, DAT_CSP_HANDLE *)         \
	X(csp_query, DAT_INVALID_HANDLE_CSP, DAT_CSP_PARAM_MASK, DAT_CSP_PARAM *)                                      \
	X(csp_free, DAT_INVALID_HANDLE_CSP)                                                                            \
	X(cr_query, DAT_INVALID_HANDLE_CR, DAT_CR_PARAM_MASK, DAT_CR_PARAM *)                                          \
	X(cr_accept, DAT_INVALID_HANDLE_CR, DAT_EP_HANDLE, DAT_COUNT, DAT_PVOID)                                       \
	X(cr_reject, DAT_INVALID_HANDLE_CR, DAT_COUNT, DAT_PVOID)                                                      \
	X(cr_handoff, DAT_INVALID_HANDLE_CR, DAT_CONN_QUAL)                                                            \
	X(ep_create, DAT_INVALID_HANDLE_IA, DAT_PZ_HANDLE, DAT_EVD_HANDLE, DAT_EVD_HANDLE, DAT_EVD_HANDLE,             \
	  const DAT_EP_ATTR *, DAT_EP_HANDLE *)                                                                        \
	X(ep_create_with_srq, DAT_INVALID_HANDLE_IA, DAT_PZ_HANDLE, DAT_EVD_HANDLE, DAT_EVD_HANDLE, DAT_EVD_HANDLE,    \
	  DAT_SRQ_HANDLE, const DAT_EP_ATTR *, DAT_EP_HANDLE *)                                                        \
	X(ep_query, DAT_INVALID_HANDLE_EP, DAT_EP_PARAM_MASK, DAT_EP_PARAM *)                                          \
	X(ep_get_status, DAT_INVALID_HANDLE_EP, DAT_EP_STATE *, DAT_BOOLEAN *, DAT_BOOLEAN *)                          \
	X(ep_modify, DAT_INVALID_HANDLE_EP, DAT_EP_PARAM_MASK, const DAT_EP_PARAM *)                                   \
	X(ep_connect, DAT_INVALID_HANDLE_EP, DAT_IA_ADDRESS_PTR, DAT_CONN_QUAL, DAT_TIMEOUT, DAT_COUNT, DAT_PVOID,     \
	  DAT_QOS, DAT_CONNECT_FLAGS)                                                                                  \
	X(ep_dup_connect, DAT_INVALID_HANDLE_EP, DAT_EP_HANDLE, DAT_TIMEOUT, DAT_COUNT, DAT_PVOID, DAT_QOS)            \
	X(ep_common_connect, DAT_INVALID_HANDLE_EP, DAT_IA_ADDRESS_PTR, DAT_TIMEOUT, DAT_COUNT, DAT_PVOID)             \
	X(ep_disconnect, DAT_INVALID_HANDLE_EP, DAT_CLOSE_FLAGS)                                                       \
	X(ep_reset, DAT_INVALID_HANDLE_EP)                                                                             \
	X(ep_free, DAT_INVALID_HANDLE_EP)                                                                              \
	X(ep_recv_query, DAT_INVALID_HANDLE_EP, DAT_COUNT *, DAT_COUNT *)                                              \
	X(ep_set_watermark, DAT_INVALID_HANDLE_EP, DAT_COUNT, DAT_COUNT)                                               \
	X(ep_post_recv, DAT_INVALID_HANDLE_EP, DAT_COUNT, DAT_LMR_TRIPLET *, DAT_DTO_COOKIE, DAT_COMPLETION_FLAGS)     \
	X(ep_post_send, DAT_INVALID_HANDLE_EP, DAT_COUNT, DAT_LMR_TRIPLET *, DAT_DTO_COOKIE, DAT_COMPLETION_FLAGS)     \
	X(ep_post_send_with_invalidate, DAT_INVALID_HANDLE_EP, DAT_COUNT, DAT_LMR_TRIPLET *, DAT_DTO_COOKIE,           \
	  DAT_COMPLETION_FLAGS, DAT_BOOLEAN, DAT_RMR_CONTEXT)                                                          \
	X(ep_post_rdma_write, DAT_INVALID_HANDLE_EP, DAT_COUNT, DAT_LMR_TRIPLET *, DAT_DTO_COOKIE,                     \
	  const DAT_RMR_TRIPLET *, DAT_COMPLETION_FLAGS)                                                               \
	X(ep_post_rdma_read, DAT_INVALID_HANDLE_EP, DAT_COUNT, DAT_LMR_TRIPLET *, DAT_DTO_COOKIE,                      \
	  const DAT_RMR_TRIPLET *, DAT_COMPLETION_FLAGS)                                                               \
	X(ep_post_rdma_read_to_rmr, DAT_INVALID_HANDLE_EP, const DAT_RMR_TRIPLET *, DAT_DTO_COOKIE,                    \
	  const DAT_RMR_TRIPLET *, DAT_COMPLETION_FLAGS)                                                               \
	X(srq_create, DAT_INVALID_HANDLE_IA, DAT_PZ_HANDLE, DAT_SRQ_ATTR *, DAT_SRQ_HANDLE *)                          \
	X(srq_query, DAT_INVALID_HANDLE_SRQ, DAT_SRQ_PARAM_MASK, DAT_SRQ_PARAM *)                                      \
	X(srq_post_recv, DAT_INVALID_HANDLE_SRQ, DAT_COUNT, DAT_LMR_TRIPLET *, DAT_DTO_COOKIE)                         \
	X(srq_resize, DAT_INVALID_HANDLE_SRQ, DAT_COUNT)                                                               \
	X(srq_set_lw, DAT_INVALID_HANDLE_SRQ, DAT_COUNT)                                                               \
	X(srq_free, DAT_INVALID_HANDLE_SRQ)
