/* What each state of an endpoint allows. A refusal names the state. */
#include "test/support/suite.h"

#define assert_refused(call, subtype) assert_error(call, DAT_INVALID_STATE, subtype)

/* Tries what only an unconnected endpoint may do. The side must not be the listener. */
static void assert_no_set_up(struct side *side, const struct side *listener, DAT_RETURN_SUBTYPE subtype)
{
	const DAT_EP_PARAM param = { .ep_attr = ep_attributes(4) };
	const DAT_EP_STATE state = ep_state(side);

	assert_refused(try_connect(side, listener), subtype);
	assert_refused(dat_ep_modify(side->ep, DAT_EP_FIELD_EP_ATTR_MAX_RECV_DTOS, &param), subtype);

	const struct side *requester = open_side();

	start_listening(side);

	DAT_CR_HANDLE cr = request_connection(requester, side);

	assert_refused(dat_cr_accept(cr, side->ep, 0, NULL), subtype);
	establish(requester, sibling_of(side), cr);
	assert_int_equal(ep_state(side), state);
}

static void assert_no_requests(const struct side *side, const struct side *peer, DAT_RETURN_SUBTYPE subtype)
{
	DAT_LMR_TRIPLET local = local_segment(&side->buffer, 0, 8);
	DAT_RMR_TRIPLET remote = remote_segment(&peer->buffer, 0, 8);

	assert_refused(post_send(side, 0, NO_FLAGS), subtype);
	assert_refused(post_write(side, peer, 0, NO_FLAGS), subtype);
	assert_refused(post_read(side, peer, 0, NO_FLAGS), subtype);
	assert_refused(dat_ib_post_rdma_write_immed(side->ep, 1, &local, cookie_of(0), &remote, 1, NO_FLAGS), subtype);
}

PAIR_TEST(an_unconnected_endpoint_takes_receives_but_no_requests)
{
	assert_no_requests(client, server, DAT_INVALID_STATE_EP_UNCONNECTED);
	assert_bad_state(dat_ep_disconnect(client->ep, DAT_CLOSE_ABRUPT_FLAG), EP_UNCONNECTED);
	assert_bad_state(dat_ep_disconnect(client->ep, DAT_CLOSE_GRACEFUL_FLAG), EP_UNCONNECTED);
	post_receives(client, 0, 1);
	assert_ok(dat_ep_reset(client->ep));
	connect_pair(client, server);
	post_sends(server, 0, 1);
	expect_success(client->recv_evd, 0);
	assert_empty(client->request_evd);
}

PAIR_TEST(a_connecting_endpoint_takes_receives_and_nothing_else)
{
	DAT_CR_HANDLE cr = request_connection(client, server);

	assert_int_equal(ep_state(client), DAT_EP_STATE_ACTIVE_CONNECTION_PENDING);
	assert_no_requests(client, server, DAT_INVALID_STATE_EP_ACTCONNPENDING);
	assert_no_set_up(client, server, DAT_INVALID_STATE_EP_ACTCONNPENDING);
	assert_bad_state(dat_ep_reset(client->ep), EP_ACTCONNPENDING);
	post_receives(client, 0, 1);
	establish(client, server, cr);
	post_sends(server, 0, 1);
	expect_success(client->recv_evd, 0);
}

CONNECTED_TEST(a_connected_endpoint_refuses_set_up_and_goes_on)
{
	assert_no_set_up(client, server, DAT_INVALID_STATE_EP_CONNECTED);
	assert_bad_state(dat_ep_reset(client->ep), EP_CONNECTED);
	assert_bad_argument(dat_ep_disconnect(client->ep, (DAT_CLOSE_FLAGS)0x40), 2);
	assert_connection_works(client, server);
}

TEST(a_disconnecting_endpoint_takes_no_new_requests)
{
	set_environment("DAPL_DISCONNECT_TIMEOUT_MS", "100000");

	struct side *client = open_side(), *server = open_listening_side();

	connect_pair(client, server);
	stall_requests(client);
	post_writes(client, server, 1, 2, NO_FLAGS);
	assert_ok(dat_ep_disconnect(client->ep, DAT_CLOSE_GRACEFUL_FLAG));
	assert_int_equal(ep_state(client), DAT_EP_STATE_DISCONNECT_PENDING);
	assert_no_requests(client, server, DAT_INVALID_STATE_EP_DISCPENDING);
	assert_no_set_up(client, server, DAT_INVALID_STATE_EP_DISCPENDING);
	assert_bad_state(dat_ep_reset(client->ep), EP_DISCPENDING);
}

CONNECTED_TEST(a_disconnected_endpoint_refuses_set_up_and_disconnects_in_silence)
{
	disconnect_pair(client, server, DAT_CLOSE_ABRUPT_FLAG);
	assert_int_equal(ep_state(client), DAT_EP_STATE_DISCONNECTED);
	assert_int_equal(ep_state(server), DAT_EP_STATE_DISCONNECTED);
	assert_no_set_up(client, server, DAT_INVALID_STATE_EP_DISCONNECTED);
	assert_ok(dat_ep_disconnect(client->ep, DAT_CLOSE_GRACEFUL_FLAG));
	assert_ok(dat_ep_disconnect(client->ep, DAT_CLOSE_ABRUPT_FLAG));
	expect_silence(client->connect_evd);
}

CONNECTED_TEST(posts_on_a_disconnected_endpoint_are_flushed)
{
	disconnect_pair(server, client, DAT_CLOSE_GRACEFUL_FLAG);
	/* More than the depth: a flush frees its slot as any completion does. */
	for (uint64_t n = 0; n < 3 * (uint64_t)DEFAULT_DEPTH; n += 3) {
		assert_ok(post_receive(client, n));
		assert_ok(post_send(client, n, NO_FLAGS));
		assert_ok(post_write(client, server, n + 1, SUPPRESS));
		assert_ok(post_read(client, server, n + 2, NO_FLAGS));
		expect_completion(client->recv_evd, n, DAT_DTO_ERR_FLUSHED);
		expect_completions(client->request_evd, n, n + 3, DAT_DTO_ERR_FLUSHED);
	}
	expect_silence(client->request_evd);
	assert_empty(client->connect_evd);
}

static void reset(const struct side *side)
{
	assert_ok(dat_ep_reset(side->ep));
	assert_int_equal(ep_state(side), DAT_EP_STATE_UNCONNECTED);
}

CONNECTED_TEST(reset_endpoints_connect_again_in_either_role)
{
	start_listening(client);
	for (int round = 0; round < 4; round++) {
		disconnect_pair(client, server, round / 2 ? DAT_CLOSE_GRACEFUL_FLAG : DAT_CLOSE_ABRUPT_FLAG);
		reset(client);
		reset(server);
		connect_pair(round % 2 ? client : server, round % 2 ? server : client);
		assert_connection_works(client, server);
	}
}

CONNECTED_TEST(flushes_from_before_a_reset_stay_queued_and_disturb_nothing)
{
	post_receives(client, 0, DEFAULT_DEPTH);
	disconnect_pair(client, server, DAT_CLOSE_ABRUPT_FLAG);
	reset(client);
	reset(server);
	connect_pair(client, server);
	assert_flushed(client->recv_evd, 0, DEFAULT_DEPTH);
	post_receives(client, 20, 20 + DEFAULT_DEPTH);
	assert_error_type(post_receive(client, 0), DAT_INSUFFICIENT_RESOURCES);
	post_sends(server, 20, 20 + DEFAULT_DEPTH);
	expect_completions(client->recv_evd, 20, 20 + DEFAULT_DEPTH, DAT_DTO_SUCCESS);
}

PAIR_TEST(a_rejected_endpoint_connects_after_a_reset)
{
	assert_ok(dat_cr_reject(request_connection(client, server), 0, NULL));
	expect_connection_event(client, PEER_REJECTED);
	reset(client);
	connect_pair(client, server);
	assert_connection_works(client, server);
}
