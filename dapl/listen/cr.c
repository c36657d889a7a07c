#include "dapl/listen/cr.h"

#include "dapl/endpoint/ep.h"
#include "dapl/endpoint/ud_resolve.h"
#include "dapl/listen/service_point.h"
#include "dapl/object/ia.h"
#include "dapl/util/cause.h"
#include "dapl/util/status.h"

struct cr *cr_new(struct ia *ia, struct connection *connection, struct private_data data)
{
	struct cr *cr = (struct cr *)object_new(ia, OBJECT_CR, sizeof(*cr), cr_destroy);

	if (!cr)
		return NULL;
	cr->connection = connection;
	cr->ends = connection->ends;
	cr->datagrams = connection->datagrams;
	cr->data_size = private_data_keep(cr->data, data);
	cr->object.record->cr.arrived_at = clock_now();
	ia_describe_address(ia, &cr->ends.remote_address, cr->object.record->cr.peer);
	return cr;
}

void cr_release_connection(struct cr *cr)
{
	if (cr->connection)
		cm_release(cr->connection);
	cr->connection = NULL;
}

/* Frees a request that has not been accepted. */
static void discard(struct cr *cr)
{
	if (cr->ep && cr->ep->state == DAT_EP_STATE_TENTATIVE_CONNECTION_PENDING)
		ep_destroy(&cr->ep->object);
	else if (cr->ep)
		ep_move(cr->ep, EP_RELEASE);
	object_free(&cr->object);
}

void cr_destroy(struct object *object)
{
	cr_release_connection((struct cr *)object);
	discard((struct cr *)object);
}

DAT_RETURN cr_query(DAT_CR_HANDLE cr_handle, DAT_CR_PARAM_MASK mask, DAT_CR_PARAM *param)
{
	ADAPTER_LOCKED struct ia *ia = ia_enter(cr_handle, OBJECT_CR);
	const DAT_RETURN ret = ia ? check_query(mask, param) : bad_handle(DAT_INVALID_HANDLE_CR);

	if (ret != DAT_SUCCESS)
		return ret;

	struct cr *cr = cr_of(cr_handle);

	*param = (DAT_CR_PARAM){
		.remote_ia_address_ptr = &cr->ends.remote_address.any,
		.remote_port_qual = cr->ends.remote_qualifier,
		.private_data_size = cr->data_size,
		.private_data = cr->data,
		.local_ep_handle = handle_or_null((struct object *)cr->ep),
	};
	return DAT_SUCCESS;
}

static DAT_RETURN accept_on(struct ep *ep, const struct cr *cr, struct private_data answer)
{
	if (cr->lanes)
		return bad_argument(1);
	if (cr->datagrams != ep_has_datagrams(ep) || (cr->ep && ep != cr->ep))
		return bad_argument(2);
	if (cr->datagrams)
		return ud_resolve_accept(ep, cr->connection, (struct private_data){ cr->data, cr->data_size }, answer);
	if (!cr->ep && ep_allows(ep, EP_RELEASE)) /* the endpoint is held for another request */
		return ep_wrong_state(ep);

	const DAT_RETURN ret = ep_check_ready(ep, EP_ACCEPT);

	if (ret == DAT_SUCCESS)
		ep_accept(ep, cr->connection, answer);
	return ret;
}

DAT_RETURN cr_accept(DAT_CR_HANDLE cr_handle, DAT_EP_HANDLE ep_handle, DAT_COUNT data_size, DAT_PVOID data)
{
	const struct private_data answer = { data, data_size };
	ADAPTER_LOCKED struct ia *ia = ia_enter(cr_handle, OBJECT_CR);

	if (!ia)
		return bad_handle(DAT_INVALID_HANDLE_CR);

	struct cr *cr = cr_of(cr_handle);
	struct ep *ep = !ep_handle ? cr->ep : ep_find(ia, ep_handle);
	DAT_RETURN ret =
		ep ? private_data_check(answer, ia->info.max_accept_data, 3) : bad_handle(DAT_INVALID_HANDLE_EP);

	if (ret == DAT_SUCCESS)
		ret = accept_on(ep, cr, answer);
	if (ret != DAT_SUCCESS)
		return ret;
	ia->counters[DCNT_IA_SP_CR_ACCEPTED]++;
	object_free(&cr->object); /* only now, since the answer's data may lie in the request */
	return DAT_SUCCESS;
}

DAT_RETURN cr_reject(DAT_CR_HANDLE cr_handle, DAT_COUNT data_size, DAT_PVOID data)
{
	const struct private_data answer = { data, data_size };
	ADAPTER_LOCKED struct ia *ia = ia_enter(cr_handle, OBJECT_CR);
	const DAT_RETURN ret =
		ia ? private_data_check(answer, ia->info.max_reject_data, 2) : bad_handle(DAT_INVALID_HANDLE_CR);

	if (ret != DAT_SUCCESS)
		return ret;

	struct cr *cr = cr_of(cr_handle);

	ia->counters[DCNT_IA_SP_CR_REJECTED]++;
	if (cr->connection) {
		ia->counters[DCNT_IA_CM_USER_REJ_TX]++;
		cm_reject(cr->connection, answer);
	}
	discard(cr);
	return DAT_SUCCESS;
}

DAT_RETURN cr_handoff(DAT_CR_HANDLE cr_handle, DAT_CONN_QUAL qualifier)
{
	ADAPTER_LOCKED struct ia *ia = ia_enter(cr_handle, OBJECT_CR);

	if (!ia)
		return bad_handle(DAT_INVALID_HANDLE_CR);

	struct cr *cr = cr_of(cr_handle);
	struct service_point *point = service_point_at(ia, qualifier);

	if (cr->lanes || !point)
		return bad_argument(cr->lanes ? 1 : 2);

	/* The request's connection may be gone, so a temporary one carries what is known of it. */
	struct connection known = { .ends = cr->ends, .datagrams = cr->datagrams };
	struct cr *successor = cr_new(ia, &known, (struct private_data){ cr->data, cr->data_size });

	if (!successor)
		return out_of_memory();
	successor->connection = cr->connection;

	const DAT_RETURN ret = service_point_offer(point, successor);

	discard(ret == DAT_SUCCESS ? cr : successor);
	return ret;
}
