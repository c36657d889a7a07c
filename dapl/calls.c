#include "dapl/calls.h"

#include "dapl/endpoint/ep.h"
#include "dapl/endpoint/srq_calls.h"
#include "dapl/event/cno.h"
#include "dapl/event/evd.h"
#include "dapl/extension.h"
#include "dapl/ia_calls.h"
#include "dapl/listen/cr.h"
#include "dapl/listen/service_point.h"
#include "dapl/memory/lmr.h"
#include "dapl/memory/pz.h"
#include "dapl/memory/rmr.h"
#include "dapl/object/handle.h"
#include "dapl/post/bind.h"
#include "dapl/post/post.h"

const DAT_PROVIDER provider_calls = {
	.ia_open_func = ia_open,
	.ia_query_func = ia_query,
	.ia_close_func = ia_close,
	.ia_ha_related_func = ia_is_related,

	.set_consumer_context_func = handle_set_context,
	.get_consumer_context_func = handle_get_context,
	.get_handle_type_func = handle_get_type,
	.handle_extendedop_func = dapl_extensions,

	.pz_create_func = pz_create,
	.pz_query_func = pz_query,
	.pz_free_func = pz_free,

	.lmr_create_func = lmr_create,
	.lmr_query_func = lmr_query,
	.lmr_free_func = lmr_free,
	.lmr_sync_rdma_read_func = lmr_sync,
	.lmr_sync_rdma_write_func = lmr_sync,

	.evd_create_func = evd_create,
	.evd_query_func = evd_query,
	.evd_resize_func = evd_resize,
	.evd_modify_cno_func = evd_modify_cno,
	.evd_enable_func = evd_enable,
	.evd_disable_func = evd_disable,
	.evd_set_unwaitable_func = evd_set_unwaitable,
	.evd_clear_unwaitable_func = evd_clear_unwaitable,
	.evd_post_se_func = evd_post_software_event,
	.evd_dequeue_func = evd_dequeue,
	.evd_wait_func = evd_wait,
	.evd_free_func = evd_free,

	.cno_create_func = cno_create,
	.cno_fd_create_func = cno_fd_create,
	.cno_modify_agent_func = cno_modify_agent,
	.cno_query_func = cno_query,
	.cno_wait_func = cno_wait,
	.cno_trigger_func = cno_trigger,
	.cno_free_func = cno_free,

	.ep_create_func = ep_create,
	.ep_query_func = ep_query,
	.ep_get_status_func = ep_get_status,
	.ep_modify_func = ep_modify,
	.ep_connect_func = ep_connect,
	.ep_dup_connect_func = ep_dup_connect,
	.ep_disconnect_func = ep_disconnect,
	.ep_reset_func = ep_reset,
	.ep_free_func = ep_free,
	.ep_post_recv_func = ep_post_receive,
	.ep_post_send_func = ep_post_send,
	.ep_post_rdma_write_func = ep_post_write,
	.ep_post_rdma_read_func = ep_post_read,

	.psp_create_func = psp_create,
	.psp_create_any_func = psp_create_any,
	.psp_query_func = psp_query,
	.psp_free_func = psp_free,

	.cr_query_func = cr_query,
	.cr_accept_func = cr_accept,
	.cr_reject_func = cr_reject,
	.cr_handoff_func = cr_handoff,

	.rsp_create_func = rsp_create,
	.rsp_query_func = rsp_query,
	.rsp_free_func = rsp_free,

	.csp_create_func = csp_create,
	.csp_query_func = csp_query,
	.csp_free_func = csp_free,
	.ep_common_connect_func = ep_common_connect,

	.rmr_create_func = rmr_create,
	.rmr_create_for_ep_func = rmr_create_for_ep,
	.rmr_query_func = rmr_query,
	.rmr_bind_func = rmr_bind,
	.rmr_free_func = rmr_free,
	.ep_post_send_with_invalidate_func = ep_post_send_invalidating,
	.ep_post_rdma_read_to_rmr_func = ep_post_read_to_rmr,

	.srq_create_func = srq_create,
	.srq_query_func = srq_query,
	.srq_resize_func = srq_resize,
	.srq_set_lw_func = srq_set_low_watermark,
	.srq_post_recv_func = srq_post_receive,
	.srq_free_func = srq_free,
	.ep_create_with_srq_func = ep_create_with_srq,
	.ep_recv_query_func = ep_query_receives,
	.ep_set_watermark_func = ep_set_watermark,
};
