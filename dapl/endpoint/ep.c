#include "dapl/endpoint/ep.h"

#include "dapl/endpoint/ud_resolve.h"
#include "dapl/event/evd.h"
#include "dapl/event/srq.h"
#include "dapl/event/stx.h"
#include "dapl/memory/pz.h"
#include "dapl/object/ia.h"
#include "dapl/util/cause.h"
#include "dapl/util/status.h"

static void count_use(const struct ep_config *config, bool using)
{
	struct evd *const evds[] = { config->receive_evd, config->request_evd, config->connect_evd };

	if (config->pz)
		config->pz->users = using ? config->pz->users + 1 : config->pz->users - 1;
	if (config->srq)
		config->srq->users = using ? config->srq->users + 1 : config->srq->users - 1;
	if (config->stx)
		config->stx->endpoints = using ? config->stx->endpoints + 1 : config->stx->endpoints - 1;
	for (size_t i = 0; i < ARRAY_SIZE(evds); i++)
		if (evds[i])
			evds[i]->users = using ? evds[i]->users + 1 : evds[i]->users - 1;
}

static void adopt_config(struct ep *ep, const struct ep_config *config)
{
	count_use(&ep->config, false);
	ep->config = *config;
	count_use(&ep->config, true);
}

DAT_RETURN ep_new(struct ia *ia, const struct ep_config *config, struct ep **ep)
{
	struct ep *made = (struct ep *)object_new(ia, OBJECT_EP, sizeof(*made), ep_destroy);

	if (!made)
		return out_of_memory();
	if (config->stx)
		made->object.handle->calls = ia->context_calls;
	made->state = DAT_EP_STATE_UNCONNECTED;
	made->soft_watermark = made->hard_watermark = DAT_WATERMARK_INFINITE;
	list_init(&made->ud_resolves);
	list_init(&made->drain.link);
	task_init(&made->error_task, ep_on_error_task);

	const DAT_RETURN ret = ep_build_queues(made, config);

	if (ret != DAT_SUCCESS) {
		object_free(&made->object);
		return ret;
	}
	adopt_config(made, config);
	ep_gate_queues(made);
	*ep = made;
	return DAT_SUCCESS;
}

/* `param` names the PZ and the EVDs. The attributes are the call's argument at that position. */
static DAT_RETURN create_from(struct ia *ia, struct ep_config config, DAT_EP_PARAM param, const DAT_EP_ATTR *attr,
			      unsigned int attr_position, DAT_EP_HANDLE *ep_handle)
{
	struct ep *ep;

	param.ep_attr = attr ? *attr : config.attr;

	DAT_RETURN ret = ep_config_change(ia, &config, EP_OBJECT_FIELDS | (attr ? DAT_EP_FIELD_EP_ATTR_ALL : 0), &param,
					  attr_position);

	if (ret == DAT_SUCCESS)
		ret = ep_handle ? ep_new(ia, &config, &ep) : bad_argument(attr_position + 1);
	if (ret == DAT_SUCCESS)
		*ep_handle = ep->object.handle;
	return ret;
}

/* With an SRQ, the attributes are one argument further on. */
static DAT_RETURN create(DAT_IA_HANDLE ia_handle, DAT_EP_PARAM param, bool with_srq, const DAT_EP_ATTR *attr,
			 DAT_EP_HANDLE *ep_handle)
{
	ADAPTER_LOCKED struct ia *ia = ia_enter(ia_handle, OBJECT_IA);

	if (!ia)
		return bad_handle(DAT_INVALID_HANDLE_IA);

	struct ep_config config = ep_config_default(ia);

	config.srq = srq_find(ia, param.srq_handle);
	if (with_srq && !config.srq)
		return bad_handle(DAT_INVALID_HANDLE_SRQ);
	return create_from(ia, config, param, attr, with_srq ? 7 : 6, ep_handle);
}

DAT_RETURN ep_create_sharing(struct stx *stx, DAT_EP_PARAM param, const DAT_EP_ATTR *attr, DAT_EP_HANDLE *ep_handle)
{
	struct ia *ia = stx->object.ia;
	struct ep_config config = ep_config_default(ia);

	config.stx = stx;
	config.srq = srq_find(ia, param.srq_handle);
	if (param.srq_handle && !config.srq)
		return bad_handle(DAT_INVALID_HANDLE_SRQ);
	param.request_evd_handle = stx->evd->object.handle;
	return create_from(ia, config, param, attr, 6, ep_handle);
}

static DAT_EP_PARAM with_objects(DAT_PZ_HANDLE pz, DAT_EVD_HANDLE receive_evd, DAT_EVD_HANDLE request_evd,
				 DAT_EVD_HANDLE connect_evd, DAT_SRQ_HANDLE srq)
{
	return (DAT_EP_PARAM){
		.pz_handle = pz,
		.recv_evd_handle = receive_evd,
		.request_evd_handle = request_evd,
		.connect_evd_handle = connect_evd,
		.srq_handle = srq,
	};
}

DAT_RETURN ep_create(DAT_IA_HANDLE ia_handle, DAT_PZ_HANDLE pz_handle, DAT_EVD_HANDLE receive_evd,
		     DAT_EVD_HANDLE request_evd, DAT_EVD_HANDLE connect_evd, const DAT_EP_ATTR *attr,
		     DAT_EP_HANDLE *ep_handle)
{
	return create(ia_handle, with_objects(pz_handle, receive_evd, request_evd, connect_evd, DAT_HANDLE_NULL), false,
		      attr, ep_handle);
}

DAT_RETURN ep_create_with_srq(DAT_IA_HANDLE ia_handle, DAT_PZ_HANDLE pz_handle, DAT_EVD_HANDLE receive_evd,
			      DAT_EVD_HANDLE request_evd, DAT_EVD_HANDLE connect_evd, DAT_SRQ_HANDLE srq_handle,
			      const DAT_EP_ATTR *attr, DAT_EP_HANDLE *ep_handle)
{
	return create(ia_handle, with_objects(pz_handle, receive_evd, request_evd, connect_evd, srq_handle), true, attr,
		      ep_handle);
}

DAT_RETURN ep_query(DAT_EP_HANDLE ep_handle, DAT_EP_PARAM_MASK mask, DAT_EP_PARAM *param)
{
	ADAPTER_LOCKED struct ia *ia = ia_enter(ep_handle, OBJECT_EP);
	const DAT_RETURN ret = ia ? check_query(mask, param) : bad_handle(DAT_INVALID_HANDLE_EP);

	if (ret != DAT_SUCCESS)
		return ret;

	struct ep *ep = ep_of(ep_handle);

	*param = (DAT_EP_PARAM){
		.ia_handle = ia_consumer_handle(ia),
		.ep_state = ep->state,
		.comm = { .domain = ia->info.address.any.sa_family,
			  .type = ep_has_datagrams(ep) ? SOCK_DGRAM : SOCK_STREAM },
		.local_ia_address_ptr = &ia->info.address.any,
		.local_port_qual = ep->ends.local_qualifier,
		.remote_ia_address_ptr = &ep->ends.remote_address.any,
		.remote_port_qual = ep->ends.remote_qualifier,
		.pz_handle = handle_or_null((struct object *)ep->config.pz),
		.recv_evd_handle = handle_or_null((struct object *)ep->config.receive_evd),
		.request_evd_handle = handle_or_null((struct object *)ep->config.request_evd),
		.connect_evd_handle = handle_or_null((struct object *)ep->config.connect_evd),
		.srq_handle = handle_or_null((struct object *)ep->config.srq),
		.ep_attr = ep->config.attr,
	};
	param->ep_attr.ep_provider_specific = ep->ends.attribute;
	param->ep_attr.ep_provider_specific_count = ep->ends.attribute != NULL;
	if (ep->ends.max_reads_out && ep->ends.max_reads_out < param->ep_attr.max_rdma_read_out)
		param->ep_attr.max_rdma_read_out = ep->ends.max_reads_out;
	return DAT_SUCCESS;
}

DAT_RETURN ep_get_status(DAT_EP_HANDLE ep_handle, DAT_EP_STATE *state, DAT_BOOLEAN *receives_idle,
			 DAT_BOOLEAN *requests_idle)
{
	ADAPTER_LOCKED struct ia *ia = ia_enter(ep_handle, OBJECT_EP);

	if (!ia)
		return bad_handle(DAT_INVALID_HANDLE_EP);

	struct ep *ep = ep_of(ep_handle);

	if (ep_is_draining(ep)) /* the consumer may have seen its last flush already */
		ep_check_drains(ia);
	if (state)
		*state = ep->state;
	/* An owner's receives are not the consumer's. */
	if (receives_idle)
		*receives_idle = ep->config.owner || ep_queue_is_idle(ep, &ep->receives) ? DAT_TRUE : DAT_FALSE;
	if (requests_idle)
		*requests_idle = (ep->config.owner ? !ep_work_left(ep) : ep_queue_is_idle(ep, &ep->requests))
					 ? DAT_TRUE
					 : DAT_FALSE;
	return DAT_SUCCESS;
}

static bool same_queue(const struct queue_attr *one, const struct queue_attr *other)
{
	return one->cq == other->cq && one->depth == other->depth && one->max_segments == other->max_segments;
}

static DAT_RETURN rebuild_queues(struct ep *ep, const struct ep_config *config)
{
	const struct qp_init_attr now = ep_config_init_attr(&ep->config);
	const struct qp_init_attr next = ep_config_init_attr(config);

	if (now.domain == next.domain && now.datagrams == next.datagrams && same_queue(&now.requests, &next.requests) &&
	    same_queue(&now.receives, &next.receives)) {
		ep_prepare_evds(config);
		return DAT_SUCCESS;
	}
	ep_close_queues(ep);
	/* Posted work cannot be moved to a new QP. */
	if (!ep_queue_is_idle(ep, &ep->receives) || !ep_queue_is_idle(ep, &ep->requests))
		return bad_state(DAT_INVALID_STATE_EP_NOTREADY);
	return ep_build_queues(ep, config);
}

DAT_RETURN ep_modify(DAT_EP_HANDLE ep_handle, DAT_EP_PARAM_MASK mask, const DAT_EP_PARAM *param)
{
	ADAPTER_LOCKED struct ia *ia = ia_enter(ep_handle, OBJECT_EP);

	if (!ia)
		return bad_handle(DAT_INVALID_HANDLE_EP);
	if (mask & ~(EP_OBJECT_FIELDS | DAT_EP_FIELD_EP_ATTR_ALL))
		return bad_argument(2);
	if (!param)
		return bad_argument(3);

	struct ep *ep = ep_of(ep_handle);
	struct ep_config config = ep->config;
	const bool is_reserved =
		ep->state == DAT_EP_STATE_RESERVED || ep->state == DAT_EP_STATE_PASSIVE_CONNECTION_PENDING;

	if (!ep_allows(ep, EP_MODIFY) || config.owner || ep->group || (is_reserved && (mask & DAT_EP_FIELD_PZ_HANDLE)))
		return ep_wrong_state(ep);
	if (!list_is_empty(&ep->ud_resolves))
		return bad_state(DAT_INVALID_STATE_EP_ACTCONNPENDING);

	DAT_RETURN ret = ep_config_change(ia, &config, mask, param, 3);

	if (ret == DAT_SUCCESS && ep_config_has_datagrams(&config) && ep->state != DAT_EP_STATE_UNCONNECTED)
		ret = ep_wrong_state(ep);
	if (ret == DAT_SUCCESS)
		ret = rebuild_queues(ep, &config);
	if (ret == DAT_SUCCESS)
		adopt_config(ep, &config);
	ep_gate_queues(ep);
	return ret;
}

DAT_RETURN ep_reset(DAT_EP_HANDLE ep_handle)
{
	ADAPTER_LOCKED struct ia *ia = ia_enter(ep_handle, OBJECT_EP);
	struct ep *ep = ia ? ep_of(ep_handle) : NULL;

	if (ep && !ep->group)
		ep = ep_finish_ending(ep);
	if (!ep)
		return bad_handle(DAT_INVALID_HANDLE_EP);
	if (!ep_allows(ep, EP_RESET) || ep->group)
		return ep_wrong_state(ep);
	if (ep->state == DAT_EP_STATE_UNCONNECTED)
		return DAT_SUCCESS;

	/* A new QP, so that no late packet of the old connection can enter the next. */
	DAT_RETURN ret = ep_build_queues(ep, &ep->config);

	if (ret == DAT_SUCCESS && ep->config.owner)
		ret = ep->config.owner->start(ep->config.owner);
	if (ret != DAT_SUCCESS)
		return ret;
	memset(&ep->ends, 0, sizeof(ep->ends));
	ep->was_left_gracefully = ep->was_ended_by_peer = ep->has_broken = false;
	ep_move(ep, EP_RESET);
	return DAT_SUCCESS;
}

void ep_destroy(struct object *object)
{
	struct ep *ep = (struct ep *)object;

	ep_notify_owner(ep, CHANGE_REVOKED);
	handle_revoke(object->handle, OBJECT_EP);
	ep->is_being_freed = true;
	ep_end_at_once(ep);
	ep_notify_owner(ep, CHANGE_STOPPING);
	ep_destroy_queues(ep);
	ep_notify_owner(ep, CHANGE_DESTROYED);
	ud_resolve_destroy_all(ep);
	count_use(&ep->config, false);
	object_free(object);
}

DAT_RETURN ep_free(DAT_EP_HANDLE ep_handle)
{
	ADAPTER_LOCKED struct ia *ia = ia_enter(ep_handle, OBJECT_EP);

	if (!ia)
		return bad_handle(DAT_INVALID_HANDLE_EP);

	struct ep *ep = ep_of(ep_handle);

	if (ep->is_being_freed)
		return bad_handle(DAT_INVALID_HANDLE_EP);
	/* A reserved service point, a request or a group may hold the endpoint. */
	if (ep_allows(ep, EP_RELEASE) || ep->group)
		return ep_wrong_state(ep);
	ep->is_being_freed = true;
	if (ep_has_datagrams(ep) && ep->qp)
		ep_let_datagrams_leave(ia, ep->config.pz);
	else
		ep_disconnect_abruptly(ep);
	/* Both calls above may have let go of the mutex, so another thread may have freed the endpoint. */
	if (object_find(ia, ep_handle, OBJECT_EP))
		ep_destroy(&ep->object);
	return DAT_SUCCESS;
}
