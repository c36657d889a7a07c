#include "test/support/datagram.h"

#include "test/support/cleanup.h"
#include "test/support/connection.h"
#include "test/support/event.h"
#include "test/support/provider.h"
#include "test/support/transfer.h"

DAT_EP_ATTR ud_attributes(DAT_COUNT depth)
{
	DAT_EP_ATTR attributes = ep_attributes(depth);

	attributes.service_type = (DAT_SERVICE_TYPE)DAT_IB_SERVICE_TYPE_UD;
	return attributes;
}

struct side *open_ud_side(void)
{
	const DAT_EP_ATTR attributes = ud_attributes(DEFAULT_DEPTH);
	struct side *side = open_listening_side();

	need_feature(side, FEATURE_DATAGRAMS, has_feature(side, DAT_IB_ATTR_UD));
	renew_ep(side, &attributes);
	return side;
}

struct side *ud_sibling_of(const struct side *side, DAT_COUNT depth)
{
	const DAT_EP_ATTR attributes = ud_attributes(depth);
	struct side *sibling = scratch(sizeof(*sibling));

	*sibling = *side;
	sibling->buffer = create_buffer(side, (size_t)SLOT_COUNT * SLOT_SIZE, ALL_RIGHTS);
	assert_ok(try_create_ep(side, &attributes, &sibling->ep));
	return sibling;
}

DAT_CR_HANDLE expect_ud_request(const struct side *server)
{
	const DAT_EVENT event = expect_event(server->cr_evd, DAT_IB_UD_CONNECTION_REQUEST_EVENT);
	const DAT_CR_ARRIVAL_EVENT_DATA arrival = event.event_data.cr_arrival_event_data;
	const DAT_IB_EXTENSION_EVENT_DATA extension = extension_of(&event);

	assert_int_equal(extension.type, DAT_IB_UD_CONNECT_REQUEST);
	assert_int_equal(extension.status, DAT_OP_SUCCESS);
	assert_written(extension.context);
	assert_ptr_equal(arrival.sp_handle.psp_handle, server->psp);
	assert_int_equal(arrival.conn_qual, server->qualifier);
	return arrival.cr_handle;
}

DAT_CR_HANDLE request_exchange(const struct side *client, const struct side *server)
{
	assert_ok(try_connect(client, server));
	return expect_ud_request(server);
}

static struct exchange take_exchange(DAT_EVD_HANDLE evd, DAT_IB_EVENT_NUMBER number)
{
	const DAT_EVENT event = expect_event(evd, number);
	const DAT_IB_EXTENSION_EVENT_DATA extension = extension_of(&event);

	assert_written(extension.status);
	assert_written(extension.context);
	assert_int_equal(extension.status == DAT_OP_SUCCESS, number == DAT_IB_UD_CONNECTION_EVENT_ESTABLISHED);
	return (struct exchange){ extension.type, extension.remote_ah, extension.context,
				  event.event_data.connect_event_data };
}

struct exchange next_exchange(DAT_EVD_HANDLE evd)
{
	const struct exchange exchange = take_exchange(evd, DAT_IB_UD_CONNECTION_EVENT_ESTABLISHED);

	assert_non_null(exchange.address.ah);
	assert_in_range(exchange.address.qpn, 1, 0xffffff);
	assert_int_not_equal(exchange.context.as_64, 0);
	return exchange;
}

struct exchange expect_exchange(const struct side *side, DAT_IB_EXT_TYPE type)
{
	struct exchange exchange;

	if (type == DAT_IB_UD_CONNECT_REJECT)
		exchange = take_exchange(side->connect_evd, DAT_IB_UD_CONNECTION_REJECT_EVENT);
	else if (type == DAT_IB_UD_CONNECT_ERROR)
		exchange = take_exchange(side->connect_evd, DAT_IB_UD_CONNECTION_ERROR_EVENT);
	else
		exchange = next_exchange(side->connect_evd);
	assert_int_equal(exchange.type, type);
	assert_ptr_equal(exchange.connection.ep_handle, side->ep);
	return exchange;
}

struct exchange_ends complete_exchange(const struct side *client, const struct side *server, DAT_CR_HANDLE cr)
{
	struct exchange_ends ends;

	assert_ok(dat_cr_accept(cr, server->ep, 0, NULL));
	ends.requester = expect_exchange(client, DAT_IB_UD_REMOTE_AH);
	ends.acceptor = expect_exchange(server, DAT_IB_UD_PASSIVE_REMOTE_AH);
	return ends;
}

struct exchange_ends exchange_handles(const struct side *client, const struct side *server)
{
	return complete_exchange(client, server, request_exchange(client, server));
}

void free_exchange(const struct side *side, struct exchange *exchange)
{
	assert_ok(dat_ib_ud_ah_free(side->ep, &exchange->address));
	assert_ok(dat_ib_ud_cm_free(side->ep, exchange->context));
}

DAT_RETURN post_datagram(const struct side *side, const DAT_IB_ADDR_HANDLE *to, uint64_t n, DAT_COMPLETION_FLAGS flags)
{
	DAT_LMR_TRIPLET local = local_slot(side, n);

	local.segment_length = DATAGRAM_SIZE;
	return dat_ib_post_send_ud(side->ep, 1, &local, to, cookie_of(n), flags);
}

void expect_datagram_sent(const struct side *side, uint64_t cookie, size_t size)
{
	assert_moved(next_extension(side, side->request_evd, cookie, DAT_IB_DTO_SEND_UD, DAT_IB_UD_SEND), size);
}

void expect_datagram(const struct side *side, uint64_t cookie, size_t size)
{
	assert_moved(next_extension(side, side->recv_evd, cookie, DAT_IB_DTO_RECV_UD, DAT_IB_UD_RECV), GRH_SIZE + size);
}

void assert_datagram_arrives(const struct side *sender, const DAT_IB_ADDR_HANDLE *to, const struct side *receiver)
{
	/* Two slots, since the sides may be one. */
	const uint64_t out = SLOT_COUNT - 1, in = SLOT_COUNT - 2;

	memset(slot(receiver, in), 0, SLOT_SIZE);
	fill_pattern(slot(sender, out), DATAGRAM_SIZE, to->qpn);
	post_receives(receiver, in, in + 1);
	assert_ok(post_datagram(sender, to, out, NO_FLAGS));
	expect_datagram_sent(sender, out, DATAGRAM_SIZE);
	expect_datagram(receiver, in, DATAGRAM_SIZE);
	require(has_pattern(slot(receiver, in) + GRH_SIZE, DATAGRAM_SIZE, to->qpn));
}

void assert_exchange_works(const struct side *client, const struct side *server, struct exchange_ends ends)
{
	assert_datagram_arrives(client, &ends.requester.address, server);
	assert_datagram_arrives(server, &ends.acceptor.address, client);
}
