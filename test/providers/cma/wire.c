/* What goes over the wire, as a peer on bare librdmacm sees it. */
#include <poll.h>
#include <rdma/rdma_cma.h>

#include "test/support/guest/fake_verbs.h"
#include "test/support/suite.h"

enum {
	IB_CONSUMER_REJECT = 28,
	CONFIRMATION_TIME = 50 * MILLISECOND,
};

struct bare_peer {
	struct rdma_event_channel *channel;
	struct rdma_cm_id *id;
	struct rdma_cm_id *request;
	/* The last event. */
	struct rdma_cm_event event;
	uint8_t data[UINT8_MAX];
};

static bool close_peer(void *argument)
{
	const struct bare_peer *peer = argument;

	if (peer->request)
		rdma_destroy_id(peer->request);
	rdma_destroy_id(peer->id);
	rdma_destroy_event_channel(peer->channel);
	return true;
}

static struct bare_peer *open_peer(void)
{
	struct bare_peer *peer = scratch(sizeof(*peer));

	peer->channel = rdma_create_event_channel();
	require(peer->channel && rdma_create_id(peer->channel, &peer->id, NULL, RDMA_PS_TCP) == 0);
	defer(STOP_ACTIVITY, close_peer, peer);
	return peer;
}

static void expect_cm_event(struct bare_peer *peer, enum rdma_cm_event_type type)
{
	struct pollfd readable = { .fd = peer->channel->fd, .events = POLLIN };
	struct rdma_cm_event *event;

	require(poll(&readable, 1, TEST_TIMEOUT / MILLISECOND) == 1 && rdma_get_cm_event(peer->channel, &event) == 0);
	peer->event = *event;
	if (event->param.conn.private_data)
		memcpy(peer->data, event->param.conn.private_data, event->param.conn.private_data_len);
	if (event->event == RDMA_CM_EVENT_CONNECT_REQUEST)
		peer->request = event->id;
	rdma_ack_cm_event(event);
	assert_string_equal(rdma_event_str(peer->event.event), rdma_event_str(type));
}

static struct sockaddr_in with_port(const struct side *side, uint16_t port)
{
	struct sockaddr_in address = *(const struct sockaddr_in *)address_of(side);

	address.sin_port = htons(port);
	return address;
}

static struct bare_peer *listening_peer(const struct side *side, uint16_t port)
{
	struct bare_peer *peer = open_peer();
	struct sockaddr_in address = with_port(side, port);

	require(rdma_bind_addr(peer->id, (struct sockaddr *)&address) == 0 && rdma_listen(peer->id, 1) == 0);
	return peer;
}

static struct bare_peer *requesting_peer(const struct side *server, uint16_t port)
{
	struct bare_peer *peer = open_peer();
	struct sockaddr_in address = with_port(server, port);
	static uint32_t qp_number = 0x123456;
	struct rdma_conn_param param = { .qp_num = qp_number++, .responder_resources = 2, .initiator_depth = 8 };

	require(rdma_resolve_addr(peer->id, NULL, (struct sockaddr *)&address, TEST_TIMEOUT / MILLISECOND) == 0);
	expect_cm_event(peer, RDMA_CM_EVENT_ADDR_RESOLVED);
	require(rdma_resolve_route(peer->id, TEST_TIMEOUT / MILLISECOND) == 0);
	expect_cm_event(peer, RDMA_CM_EVENT_ROUTE_RESOLVED);
	require(rdma_connect(peer->id, &param) == 0);
	return peer;
}

SIDE_TEST(a_request_goes_to_the_mapped_port_with_bare_data_and_dapls_parameters)
{
	struct bare_peer *peer = listening_peer(side, 39532);
	DAT_EP_ATTR attributes = ep_attributes(DEFAULT_DEPTH);
	char data[] = "hello";

	attributes.max_rdma_read_in = 2;
	attributes.max_rdma_read_out = 8;
	renew_ep(side, &attributes);
	assert_ok(dat_ep_connect(side->ep, address_of(side), 70000, TEST_TIMEOUT, sizeof(data), data,
				 DAT_QOS_BEST_EFFORT, DAT_CONNECT_DEFAULT_FLAG));
	expect_cm_event(peer, RDMA_CM_EVENT_CONNECT_REQUEST);
	assert_memory_equal(peer->data, data, sizeof(data));
	/* The kernel has turned the depths round. */
	assert_int_equal(peer->event.param.conn.initiator_depth, 2);
	assert_int_equal(peer->event.param.conn.responder_resources, 8);
	assert_int_equal(peer->event.param.conn.flow_control, 1);
	assert_int_equal(peer->event.param.conn.retry_count, 7);
	assert_int_equal(peer->event.param.conn.rnr_retry_count, 7);
}

SIDE_TEST(an_accept_answers_with_bare_data_and_the_requesters_depths)
{
	const struct fake_verbs *fake = fake_verbs();
	uint8_t data[160];

	fill_pattern(data, sizeof(data), 1);
	assert_ok(try_listen(side, 70000));

	struct bare_peer *peer = requesting_peer(side, 39532);
	DAT_CR_HANDLE cr = expect_request(side);

	assert_int_equal(query_request(cr).private_data_size, 56);
	assert_int_equal(query_request(cr).remote_port_qual, ntohs(rdma_get_src_port(peer->id)));
	assert_bad_argument(dat_cr_accept(cr, side->ep, sizeof(data) + 1, data), 3);
	assert_ok(dat_cr_accept(cr, side->ep, sizeof(data), data));
	expect_cm_event(peer, RDMA_CM_EVENT_CONNECT_RESPONSE);
	assert_memory_equal(peer->data, data, sizeof(data));
	assert_int_equal(peer->event.param.conn.responder_resources, 2);
	assert_int_equal(peer->event.param.conn.initiator_depth, 8);
	assert_int_equal(fake->last_rtr.max_dest_rd_atomic, 8);
	assert_int_equal(fake->last_rtr.min_rnr_timer, 12);
}

SIDE_TEST(the_consumers_reject_has_the_header_and_the_providers_has_none)
{
	uint8_t expected[148] = { 2, 0, 2, 0 };

	fill_pattern(expected + 4, 144, 2);
	assert_ok(try_listen(side, 5000));

	struct bare_peer *rejected = requesting_peer(side, 5000);
	DAT_CR_HANDLE cr = expect_request(side);

	assert_bad_argument(dat_cr_reject(cr, 145, expected), 2);
	assert_ok(dat_cr_reject(cr, 144, expected + 4));
	expect_cm_event(rejected, RDMA_CM_EVENT_REJECTED);
	assert_int_equal(rejected->event.status, IB_CONSUMER_REJECT);
	assert_memory_equal(rejected->data, expected, sizeof(expected));

	struct bare_peer *refused = requesting_peer(side, 5000);

	expect_request(side);
	assert_ok(close_adapter(side->ia, DAT_CLOSE_ABRUPT_FLAG));
	expect_cm_event(refused, RDMA_CM_EVENT_REJECTED);
	assert_true(bytes_are(refused->data, sizeof(expected), 0));
}

static void connect_and_be_rejected(const struct side *side, uint16_t port, const void *data, uint8_t size)
{
	struct bare_peer *peer = listening_peer(side, port);

	assert_ok(try_connect_to(side->ep, address_of(side), port, TEST_TIMEOUT));
	expect_cm_event(peer, RDMA_CM_EVENT_CONNECT_REQUEST);
	require(rdma_reject(peer->request, data, size) == 0);
}

SIDE_TEST(a_reject_is_the_consumers_only_with_the_header_which_is_not_passed_on)
{
	connect_and_be_rejected(side, 5000, "\2\0\2\0no", 6);

	const DAT_CONNECTION_EVENT_DATA rejected = expect_connection_event(side, PEER_REJECTED);

	assert_int_equal(rejected.private_data_size, 144);
	assert_string_equal(rejected.private_data, "no");

	assert_ok(dat_ep_reset(side->ep));
	connect_and_be_rejected(side, 5001, NULL, 0);
	expect_connection_event(side, NON_PEER_REJECTED);
}

static struct bare_peer *accepted_peer(const struct side *side, uint16_t port)
{
	struct bare_peer *peer = requesting_peer(side, port);

	assert_ok(dat_cr_accept(expect_request(side), side->ep, 0, NULL));
	expect_cm_event(peer, RDMA_CM_EVENT_CONNECT_RESPONSE);
	return peer;
}

static struct bare_peer *established_peer(const struct side *side, uint16_t port)
{
	struct bare_peer *peer = accepted_peer(side, port);

	require(rdma_establish(peer->id) == 0);
	expect_connection_event(side, ESTABLISHED);
	return peer;
}

/* dtestcm takes the first events for its connections' ESTABLISHED, whatever they are. */
SIDE_TEST(a_disconnect_that_overtakes_its_hosts_rtu_is_reported_after_it)
{
	assert_ok(try_listen(side, 5000));

	struct bare_peer *first = established_peer(side, 5000), *second = accepted_peer(sibling_of(side), 5000);
	const uint64_t began_at = now();

	require(rdma_disconnect(first->id) == 0);
	expect_cm_event(first, RDMA_CM_EVENT_DISCONNECTED);
	require(rdma_establish(second->id) == 0);

	const DAT_EVENT_NUMBER earlier = next_event(side->connect_evd).event_number;

	assert_true(earlier == DAT_CONNECTION_EVENT_ESTABLISHED || now() - began_at >= CONFIRMATION_TIME);
	assert_int_not_equal(next_event(side->connect_evd).event_number, earlier);
}

SIDE_TEST(a_disconnect_is_reported_though_its_hosts_rtu_never_comes)
{
	assert_ok(try_listen(side, 5000));

	const struct bare_peer *first = established_peer(side, 5000);

	accepted_peer(sibling_of(side), 5000);
	require(rdma_disconnect(first->id) == 0);
	expect_connection_event(side, DISCONNECTED);
}
