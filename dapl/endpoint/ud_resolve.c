#include "dapl/endpoint/ud_resolve.h"

#include <stdlib.h>

#include "dapl/endpoint/ep.h"
#include "dapl/event/evd.h"
#include "dapl/object/ia.h"
#include "dapl/util/cause.h"

struct exchange {
	struct list link;
	struct ep *ep;
	struct connection *connection; /* null once it has ended */
	bool requested;

	uint64_t context;	/* 0 once the record has been freed */
	struct ibv_ah *address; /* null before it succeeds, and once it has been freed */
	DAT_COUNT data_size;
	_Alignas(max_align_t) uint8_t data[MAX_PRIVATE_DATA];
};

static int by_context(const void *left, const void *right)
{
	return COMPARE(((const struct exchange *)left)->context, ((const struct exchange *)right)->context);
}

static int by_address(const void *left, const void *right)
{
	return COMPARE((uintptr_t)((const struct exchange *)left)->address,
		       (uintptr_t)((const struct exchange *)right)->address);
}

static struct exchange_index *index_of(const struct exchange *exchange)
{
	return &exchange->ep->object.ia->exchanges;
}

static DAT_RETURN begin(struct ep *ep, struct exchange **exchange)
{
	const DAT_RETURN ret = ep_check_ready(ep, EP_EXCHANGE);

	if (ret != DAT_SUCCESS)
		return ret;

	struct exchange *made = calloc(1, sizeof(*made));

	if (!made)
		return out_of_memory();
	made->ep = ep;
	made->context = ++index_of(made)->last_context;
	if (!tree_add(&index_of(made)->by_context, made, by_context)) {
		free(made);
		return out_of_memory();
	}
	list_append(&ep->exchanges, &made->link);
	*exchange = made;
	return DAT_SUCCESS;
}

static void release_connection(struct exchange *exchange)
{
	if (exchange->connection)
		cm_release(exchange->connection);
	exchange->connection = NULL;
}

static void forget_record(struct exchange *exchange)
{
	tree_remove(&index_of(exchange)->by_context, exchange, by_context);
	exchange->context = 0;
}

static void forget_address(struct exchange *exchange)
{
	if (!exchange->address)
		return;
	tree_remove(&index_of(exchange)->by_address, exchange, by_address);
	transport_address_destroy(exchange->address);
	exchange->address = NULL;
}

static void destroy(struct exchange *exchange)
{
	release_connection(exchange);
	forget_record(exchange);
	forget_address(exchange);
	list_remove(&exchange->link);
	free(exchange);
}

void exchange_destroy_all(struct ep *ep)
{
	list_for_each_safe(struct exchange, exchange, &ep->exchanges, link)
		destroy(exchange);
}

/* As in DAPL 2.1.10 there is no time-out: a large job's peers may take minutes to answer. */
DAT_RETURN exchange_request(struct ep *ep, const DAT_SOCK_ADDR *address, DAT_CONN_QUAL qualifier,
			    struct private_data data)
{
	const struct connection_terms terms = ep_terms(ep, data);
	struct exchange *exchange;
	DAT_RETURN ret = begin(ep, &exchange);

	if (ret != DAT_SUCCESS)
		return ret;
	exchange->requested = true;
	ep->object.ia->counters[DCNT_IA_CM_AH_REQ_TX]++;
	ret = cm_connect(ep->object.ia->cm, address, qualifier, &terms, &exchange->connection);
	if (ret == DAT_SUCCESS)
		exchange->connection->exchange = exchange;
	else
		destroy(exchange);
	return ret;
}

DAT_RETURN exchange_accept(struct ep *ep, struct connection *connection, struct private_data request,
			   struct private_data answer)
{
	const struct connection_terms terms = ep_terms(ep, answer);
	struct exchange *exchange;
	const DAT_RETURN ret = begin(ep, &exchange);

	if (ret != DAT_SUCCESS)
		return ret;
	exchange->data_size = private_data_keep(exchange->data, request);
	exchange->connection = connection;
	if (connection) {
		connection->cr = NULL;
		connection->exchange = exchange;
	}
	if (!connection || !cm_accept(connection, &terms))
		exchange_fail(exchange, END_FAILED, NO_PRIVATE_DATA);
	return DAT_SUCCESS;
}

/* A requester's event has the answer's data, and an acceptor's the request's again. */
static void finish(struct exchange *exchange, DAT_IB_EVENT_NUMBER number, DAT_IB_EXTENSION_EVENT_DATA *extension,
		   struct private_data data)
{
	struct evd *evd = exchange->ep->config.connect_evd;
	DAT_EVENT event = empty_event(DAT_CONNECTION_EVENT_ESTABLISHED);

	if (exchange->requested)
		exchange->data_size = private_data_keep(exchange->data, data);
	release_connection(exchange);
	extension->context.as_64 = exchange->context;
	event_extend(&event, number, extension);
	event.event_data.connect_event_data.ep_handle = exchange->ep->object.handle;
	event.event_data.connect_event_data.private_data_size = exchange->data_size;
	event.event_data.connect_event_data.private_data = exchange->data;
	evd_lock(evd);
	evd_post(evd, &event);
	evd_unlock(evd);
}

void exchange_succeed(struct exchange *exchange, struct private_data data)
{
	DAT_IB_EXTENSION_EVENT_DATA extension = {
		.type = exchange->requested ? DAT_IB_UD_REMOTE_AH : DAT_IB_UD_PASSIVE_REMOTE_AH,
		.status = DAT_OP_SUCCESS,
		.remote_ah = exchange->connection->datagram_peer,
	};

	exchange->address = extension.remote_ah.ah;
	if (!tree_add(&index_of(exchange)->by_address, exchange, by_address)) {
		forget_address(exchange);
		exchange_fail(exchange, END_FAILED, data);
		return;
	}
	exchange->ep->ends = exchange->connection->ends;
	ep_move(exchange->ep, EP_MEET_PEER);
	exchange->ep->object.ia->counters[DCNT_IA_CM_AH_RESOLVED]++;
	finish(exchange, DAT_IB_UD_CONNECTION_EVENT_ESTABLISHED, &extension, data);
}

void exchange_fail(struct exchange *exchange, enum connection_end end, struct private_data data)
{
	const bool rejected = exchange->requested && end != END_FAILED;
	DAT_IB_EXTENSION_EVENT_DATA extension = {
		.type = rejected ? DAT_IB_UD_CONNECT_REJECT : DAT_IB_UD_CONNECT_ERROR,
		.status = DAT_IB_OP_ERR,
	};

	if (exchange->requested && end == END_UNREACHABLE) {
		/* The ordinary event has no context by which the record could be freed. */
		ep_post_connection_event(exchange->ep, DAT_CONNECTION_EVENT_UNREACHABLE, NULL);
		destroy(exchange);
		return;
	}
	finish(exchange, rejected ? DAT_IB_UD_CONNECTION_REJECT_EVENT : DAT_IB_UD_CONNECTION_ERROR_EVENT, &extension,
	       data);
}

void exchange_fail_all(struct ep *ep)
{
	list_for_each(struct exchange, exchange, &ep->exchanges, link)
		if (exchange->connection)
			exchange_fail(exchange, END_FAILED, NO_PRIVATE_DATA);
}

/* Frees one of an exchange's two parts, and with the second the exchange. */
static DAT_RETURN free_part(struct exchange *exchange, void (*forget)(struct exchange *exchange))
{
	if (!exchange || exchange->connection)
		return bad_argument(2);
	forget(exchange);
	if (!exchange->context && !exchange->address)
		destroy(exchange);
	return DAT_SUCCESS;
}

DAT_RETURN exchange_free_record(DAT_EP_HANDLE ep_handle, DAT_CONTEXT context)
{
	const struct exchange key = { .context = context.as_64 };
	ADAPTER_LOCKED struct ia *ia = ia_enter(ep_handle, OBJECT_EP);

	if (!ia)
		return bad_handle(DAT_INVALID_HANDLE_EP);
	return free_part(tree_find(&ia->exchanges.by_context, &key, by_context), forget_record);
}

DAT_RETURN exchange_free_address(DAT_EP_HANDLE ep_handle, const DAT_IB_ADDR_HANDLE *address)
{
	const struct exchange key = { .address = address ? address->ah : NULL };
	ADAPTER_LOCKED struct ia *ia = ia_enter(ep_handle, OBJECT_EP);

	if (!ia)
		return bad_handle(DAT_INVALID_HANDLE_EP);

	const struct exchange *exchange = tree_find(&ia->exchanges.by_address, &key, by_address);

	/*
	 * Programs free a handle right behind suppressed sends, and some devices read it only as they send. Any
	 * endpoint of its zone may have used it.
	 */
	if (exchange)
		ep_let_datagrams_leave(ia, exchange->ep->config.pz);
	return free_part(tree_find(&ia->exchanges.by_address, &key, by_address), forget_address);
}
