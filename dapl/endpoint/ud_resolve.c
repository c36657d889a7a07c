#include "dapl/endpoint/ud_resolve.h"

#include <stdlib.h>

#include "dapl/endpoint/ep.h"
#include "dapl/event/evd.h"
#include "dapl/object/ia.h"
#include "dapl/util/cause.h"

struct ud_resolve {
	struct list link;
	struct ep *ep;
	struct connection *connection; /* null once the connection has ended */
	bool requested;

	uint64_t context;	/* 0 once the record has been freed */
	struct ibv_ah *address; /* null until the peer is resolved, and once the consumer has freed it */
	DAT_COUNT data_size;
	_Alignas(max_align_t) uint8_t data[MAX_PRIVATE_DATA];
};

static int by_context(const void *left, const void *right)
{
	return COMPARE(((const struct ud_resolve *)left)->context, ((const struct ud_resolve *)right)->context);
}

static int by_address(const void *left, const void *right)
{
	return COMPARE((uintptr_t)((const struct ud_resolve *)left)->address,
		       (uintptr_t)((const struct ud_resolve *)right)->address);
}

static struct ud_resolve_index *index_of(const struct ud_resolve *ud_resolve)
{
	return &ud_resolve->ep->object.ia->ud_resolves;
}

static DAT_RETURN begin(struct ep *ep, struct ud_resolve **ud_resolve)
{
	const DAT_RETURN ret = ep_check_ready(ep, EP_UD_RESOLVE);

	if (ret != DAT_SUCCESS)
		return ret;

	struct ud_resolve *made = calloc(1, sizeof(*made));

	if (!made)
		return out_of_memory();
	made->ep = ep;
	made->context = ++index_of(made)->last_context;
	if (!tree_add(&index_of(made)->by_context, made, by_context)) {
		free(made);
		return out_of_memory();
	}
	list_append(&ep->ud_resolves, &made->link);
	*ud_resolve = made;
	return DAT_SUCCESS;
}

static void release_connection(struct ud_resolve *ud_resolve)
{
	if (ud_resolve->connection)
		cm_release(ud_resolve->connection);
	ud_resolve->connection = NULL;
}

static void forget_record(struct ud_resolve *ud_resolve)
{
	tree_remove(&index_of(ud_resolve)->by_context, ud_resolve, by_context);
	ud_resolve->context = 0;
}

static void forget_address(struct ud_resolve *ud_resolve)
{
	if (!ud_resolve->address)
		return;
	tree_remove(&index_of(ud_resolve)->by_address, ud_resolve, by_address);
	transport_address_destroy(ud_resolve->address);
	ud_resolve->address = NULL;
}

static void destroy(struct ud_resolve *ud_resolve)
{
	release_connection(ud_resolve);
	forget_record(ud_resolve);
	forget_address(ud_resolve);
	list_remove(&ud_resolve->link);
	free(ud_resolve);
}

void ud_resolve_destroy_all(struct ep *ep)
{
	list_for_each_safe(struct ud_resolve, ud_resolve, &ep->ud_resolves, link)
		destroy(ud_resolve);
}

/* As in DAPL 2.1.10 there is no time-out: a large job's peers may take minutes to answer. */
DAT_RETURN ud_resolve_request(struct ep *ep, const DAT_SOCK_ADDR *address, DAT_CONN_QUAL qualifier,
			      struct private_data data)
{
	const struct conn_param conn_param = ep_conn_param(ep, data);
	struct ud_resolve *ud_resolve;
	DAT_RETURN ret = begin(ep, &ud_resolve);

	if (ret != DAT_SUCCESS)
		return ret;
	ud_resolve->requested = true;
	ep->object.ia->counters[DCNT_IA_CM_AH_REQ_TX]++;
	ret = cm_connect(ep->object.ia->cm, address, qualifier, &conn_param, &ud_resolve->connection);
	if (ret == DAT_SUCCESS)
		ud_resolve->connection->ud_resolve = ud_resolve;
	else
		destroy(ud_resolve);
	return ret;
}

DAT_RETURN ud_resolve_accept(struct ep *ep, struct connection *connection, struct private_data request,
			     struct private_data answer)
{
	const struct conn_param conn_param = ep_conn_param(ep, answer);
	struct ud_resolve *ud_resolve;
	const DAT_RETURN ret = begin(ep, &ud_resolve);

	if (ret != DAT_SUCCESS)
		return ret;
	ud_resolve->data_size = private_data_keep(ud_resolve->data, request);
	ud_resolve->connection = connection;
	if (connection) {
		connection->cr = NULL;
		connection->ud_resolve = ud_resolve;
	}
	if (!connection || !cm_accept(connection, &conn_param))
		ud_resolve_fail(ud_resolve, END_FAILED, NO_PRIVATE_DATA);
	return DAT_SUCCESS;
}

/* A requester's event carries the answer's private data. An acceptor's carries the request's again. */
static void finish(struct ud_resolve *ud_resolve, DAT_IB_EVENT_NUMBER number, DAT_IB_EXTENSION_EVENT_DATA *extension,
		   struct private_data data)
{
	struct evd *evd = ud_resolve->ep->config.connect_evd;
	DAT_EVENT event = empty_event(DAT_CONNECTION_EVENT_ESTABLISHED);

	if (ud_resolve->requested)
		ud_resolve->data_size = private_data_keep(ud_resolve->data, data);
	release_connection(ud_resolve);
	extension->context.as_64 = ud_resolve->context;
	event_extend(&event, number, extension);
	event.event_data.connect_event_data.ep_handle = ud_resolve->ep->object.handle;
	event.event_data.connect_event_data.private_data_size = ud_resolve->data_size;
	event.event_data.connect_event_data.private_data = ud_resolve->data;
	evd_lock(evd);
	evd_post(evd, &event);
	evd_unlock(evd);
}

void ud_resolve_succeed(struct ud_resolve *ud_resolve, struct private_data data)
{
	DAT_IB_EXTENSION_EVENT_DATA extension = {
		.type = ud_resolve->requested ? DAT_IB_UD_REMOTE_AH : DAT_IB_UD_PASSIVE_REMOTE_AH,
		.status = DAT_OP_SUCCESS,
		.remote_ah = ud_resolve->connection->datagram_peer,
	};

	ud_resolve->address = extension.remote_ah.ah;
	if (!tree_add(&index_of(ud_resolve)->by_address, ud_resolve, by_address)) {
		forget_address(ud_resolve);
		ud_resolve_fail(ud_resolve, END_FAILED, data);
		return;
	}
	ud_resolve->ep->ends = ud_resolve->connection->ends;
	ep_move(ud_resolve->ep, EP_UD_RESOLVED);
	ud_resolve->ep->object.ia->counters[DCNT_IA_CM_AH_RESOLVED]++;
	finish(ud_resolve, DAT_IB_UD_CONNECTION_EVENT_ESTABLISHED, &extension, data);
}

void ud_resolve_fail(struct ud_resolve *ud_resolve, enum connection_end end, struct private_data data)
{
	const bool rejected = ud_resolve->requested && end != END_FAILED;
	DAT_IB_EXTENSION_EVENT_DATA extension = {
		.type = rejected ? DAT_IB_UD_CONNECT_REJECT : DAT_IB_UD_CONNECT_ERROR,
		.status = DAT_IB_OP_ERR,
	};

	if (ud_resolve->requested && end == END_UNREACHABLE) {
		/* The ordinary event has no context by which the record could be freed. */
		ep_post_connection_event(ud_resolve->ep, DAT_CONNECTION_EVENT_UNREACHABLE, NULL);
		destroy(ud_resolve);
		return;
	}
	finish(ud_resolve, rejected ? DAT_IB_UD_CONNECTION_REJECT_EVENT : DAT_IB_UD_CONNECTION_ERROR_EVENT, &extension,
	       data);
}

void ud_resolve_fail_all(struct ep *ep)
{
	list_for_each(struct ud_resolve, ud_resolve, &ep->ud_resolves, link)
		if (ud_resolve->connection)
			ud_resolve_fail(ud_resolve, END_FAILED, NO_PRIVATE_DATA);
}

/* Frees the record or the address handle. When both are gone, the resolution is freed too. */
static DAT_RETURN free_part(struct ud_resolve *ud_resolve, void (*forget)(struct ud_resolve *ud_resolve))
{
	if (!ud_resolve || ud_resolve->connection)
		return bad_argument(2);
	forget(ud_resolve);
	if (!ud_resolve->context && !ud_resolve->address)
		destroy(ud_resolve);
	return DAT_SUCCESS;
}

DAT_RETURN ud_resolve_free_record(DAT_EP_HANDLE ep_handle, DAT_CONTEXT context)
{
	const struct ud_resolve key = { .context = context.as_64 };
	ADAPTER_LOCKED struct ia *ia = ia_enter(ep_handle, OBJECT_EP);

	if (!ia)
		return bad_handle(DAT_INVALID_HANDLE_EP);
	return free_part(tree_find(&ia->ud_resolves.by_context, &key, by_context), forget_record);
}

DAT_RETURN ud_resolve_free_address(DAT_EP_HANDLE ep_handle, const DAT_IB_ADDR_HANDLE *address)
{
	const struct ud_resolve key = { .address = address ? address->ah : NULL };
	ADAPTER_LOCKED struct ia *ia = ia_enter(ep_handle, OBJECT_EP);

	if (!ia)
		return bad_handle(DAT_INVALID_HANDLE_EP);

	const struct ud_resolve *ud_resolve = tree_find(&ia->ud_resolves.by_address, &key, by_address);

	/*
	 * Programs free an address handle right after suppressed sends, and some devices read it only as they send. Any
	 * endpoint of its PZ may have used it.
	 */
	if (ud_resolve)
		ep_let_datagrams_leave(ia, ud_resolve->ep->config.pz);
	return free_part(tree_find(&ia->ud_resolves.by_address, &key, by_address), forget_address);
}
