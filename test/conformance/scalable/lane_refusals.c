/* What the calls on scalable endpoints refuse, and what their lanes refuse meanwhile. */
#include "test/support/datagram.h"
#include "test/support/scalable.h"

static void assert_not_lanes(const struct side *side, DAT_EP_HANDLE first, DAT_EP_HANDLE second)
{
	DATX_SEP_HANDLE sep;

	prefill(sep);
	assert_bad_argument(datx_sep_create(side->connect_evd, 2, (DAT_EP_HANDLE[]){ first, second }, &sep), 3);
	assert_untouched(sep);
}

CONNECTED_TEST(lanes_are_distinct_unconnected_endpoints_of_one_adapter)
{
	const DAT_EP_HANDLE good = sibling_of(client)->ep, gone = sibling_of(client)->ep;
	DAT_EP_HANDLE lanes[DATX_MAX_LANES + 1] = { good };
	DATX_SEP_HANDLE sep;
	DAT_HANDLE_TYPE type;

	assert_not_lanes(client, good, good);
	assert_not_lanes(client, good, client->ep);
	assert_not_lanes(client, good, sibling_of(server)->ep);
	assert_not_lanes(client, good, client->pz);
	assert_not_lanes(client, good, DAT_HANDLE_NULL);
	assert_not_lanes(client, good, create_scalable(client, 1)->lanes[0]->ep);
	assert_ok(dat_ep_free(gone));
	assert_not_lanes(client, good, gone);

	assert_bad_argument(datx_sep_create(client->connect_evd, 0, lanes, &sep), 2);
	assert_bad_argument(datx_sep_create(client->connect_evd, -1, lanes, &sep), 2);
	assert_bad_argument(datx_sep_create(client->connect_evd, DATX_MAX_LANES + 1, lanes, &sep), 2);
	assert_bad_argument(datx_sep_create(client->connect_evd, 1, NULL, &sep), 3);
	assert_bad_argument(datx_sep_create(client->connect_evd, 1, lanes, NULL), 4);
	assert_bad_handle(datx_sep_create(client->recv_evd, 1, lanes, &sep), EVD_CONN);
	assert_bad_handle(datx_sep_create(client->ia, 1, lanes, &sep), EVD_CONN);

	assert_ok(datx_sep_create(client->connect_evd, 1, lanes, &sep));
	assert_ok(dat_get_handle_type(sep, &type));
	assert_int_equal(type, DATX_HANDLE_TYPE_SEP);
}

TEST(a_datagram_endpoint_is_no_lane)
{
	const struct side *side = open_ud_side();

	assert_not_lanes(side, sibling_of(side)->ep, side->ep);
}

static void assert_held(const struct side *lane, const struct side *listener, DAT_CR_HANDLE cr)
{
	DAT_EP_PARAM param = query_ep(lane);
	DAT_RSP_HANDLE rsp;

	assert_error_type(try_connect(lane, listener), DAT_INVALID_STATE);
	assert_error_type(dat_cr_accept(cr, lane->ep, 0, NULL), DAT_INVALID_STATE);
	assert_error_type(dat_rsp_create(lane->ia, listener->qualifier + 1, lane->ep, lane->cr_evd, &rsp),
			  DAT_INVALID_STATE);
	assert_error_type(dat_ep_disconnect(lane->ep, DAT_CLOSE_ABRUPT_FLAG), DAT_INVALID_STATE);
	assert_error_type(dat_ep_disconnect(lane->ep, DAT_CLOSE_GRACEFUL_FLAG), DAT_INVALID_STATE);
	assert_error_type(dat_ep_reset(lane->ep), DAT_INVALID_STATE);
	assert_error_type(dat_ep_modify(lane->ep, DAT_EP_FIELD_EP_ATTR_MAX_MESSAGE_SIZE, &param), DAT_INVALID_STATE);
	assert_error_type(dat_ep_free(lane->ep), DAT_INVALID_STATE);
}

SIDE_TEST(a_lane_is_held_in_every_state_and_given_back_by_the_free)
{
	const struct side *listener = open_lane_listener();
	const struct scalable *client = create_scalable(side, 2), *server = create_scalable(listener, 3);

	assert_ok(try_connect(side, listener));

	const DAT_CR_HANDLE plain = expect_lanes_request(listener, 0);

	assert_held(server->lanes[0], listener, plain);
	connect_lanes(client, server);
	assert_held(server->lanes[1], listener, plain);
	assert_held(server->lanes[2], listener, plain);
	assert_lanes_work(client, server);
	assert_ok(datx_sep_disconnect(client->whole->ep, DAT_CLOSE_ABRUPT_FLAG));
	expect_connection_event(client->whole, DISCONNECTED);
	expect_connection_event(server->whole, DISCONNECTED);
	assert_held(server->lanes[1], listener, plain);

	assert_ok(datx_sep_free(server->whole->ep));
	assert_ok(dat_ep_free(server->lanes[0]->ep));
	assert_ok(dat_ep_reset(server->lanes[1]->ep));
	establish(side, server->lanes[1], plain);
	assert_connection_works(side, server->lanes[1]);
}

SIDE_TEST(a_scalable_endpoint_connects_once)
{
	const struct side *listener = open_lane_listener();
	const struct scalable *client = create_scalable(side, 2), *server = create_scalable(listener, 2);
	const DATX_SEP_HANDLE requester = client->whole->ep, acceptor = server->whole->ep;

	assert_error_type(datx_sep_disconnect(requester, DAT_CLOSE_ABRUPT_FLAG), DAT_INVALID_STATE);
	assert_ok(try_connect_lanes(create_scalable(side, 1), listener, DAT_TIMEOUT_INFINITE));

	const DAT_CR_HANDLE spare = expect_lanes_request(listener, 1);

	assert_ok(try_connect_lanes(client, listener, DAT_TIMEOUT_INFINITE));
	assert_error_type(try_connect_lanes(client, listener, DAT_TIMEOUT_INFINITE), DAT_INVALID_STATE);
	assert_ok(datx_sep_accept(acceptor, expect_lanes_request(listener, 2), 0, NULL));
	assert_error_type(datx_sep_accept(acceptor, spare, 0, NULL), DAT_INVALID_STATE);
	expect_established(client, 2);
	expect_established(server, 2);
	assert_error_type(try_connect_lanes(server, listener, DAT_TIMEOUT_INFINITE), DAT_INVALID_STATE);

	assert_bad_argument(datx_sep_disconnect(requester, (DAT_CLOSE_FLAGS)7), 2);
	assert_ok(datx_sep_disconnect(requester, DAT_CLOSE_GRACEFUL_FLAG));
	expect_connection_event(client->whole, DISCONNECTED);
	expect_connection_event(server->whole, DISCONNECTED);
	assert_error_type(try_connect_lanes(client, listener, DAT_TIMEOUT_INFINITE), DAT_INVALID_STATE);
	assert_error_type(datx_sep_accept(acceptor, spare, 0, NULL), DAT_INVALID_STATE);
	assert_ok(datx_sep_disconnect(requester, DAT_CLOSE_ABRUPT_FLAG));
	expect_silence(side->connect_evd);
}

SIDE_TEST(each_kind_of_request_has_its_own_accept)
{
	struct side *listener = open_lane_listener(), *other = sibling_of(listener);
	const struct scalable *client = create_scalable(side, 2), *server = create_scalable(listener, 2);

	start_listening(other);
	assert_ok(try_connect(side, listener));

	const DAT_CR_HANDLE plain = expect_lanes_request(listener, 0);

	assert_ok(try_connect_lanes(client, listener, DAT_TIMEOUT_INFINITE));

	const DAT_CR_HANDLE scalable = expect_lanes_request(listener, 2);

	assert_bad_argument(datx_sep_accept(server->whole->ep, plain, 0, NULL), 2);
	assert_bad_handle(datx_sep_accept(server->whole->ep, listener->psp, 0, NULL), CR);
	assert_error_type(dat_cr_accept(scalable, listener->ep, 0, NULL), DAT_INVALID_PARAMETER);
	assert_error_type(dat_cr_handoff(scalable, other->qualifier), DAT_INVALID_PARAMETER);

	establish(side, listener, plain);
	assert_ok(datx_sep_accept(server->whole->ep, scalable, 0, NULL));
	expect_established(client, 2);
	expect_established(server, 2);
}

SIDE_TEST(the_calls_on_scalable_endpoints_check_their_arguments)
{
	struct side apart = *side;

	apart.connect_evd = create_evd(side, EVD_LENGTH, DAT_EVD_CONNECTION_FLAG);

	const struct scalable *scalable = join_lanes(&apart, 1, &side);
	const DATX_SEP_HANDLE sep = scalable->whole->ep;
	DAT_PSP_HANDLE psp;

	listen_for_lanes(side);
	assert_int_equal(DAT_GET_TYPE(datx_sep_listen(side->ia, side->qualifier, side->cr_evd, &psp)),
			 DAT_CONN_QUAL_IN_USE);
	assert_bad_handle(datx_sep_listen(side->pz, side->qualifier, side->cr_evd, &psp), IA);
	assert_bad_handle(datx_sep_listen(side->ia, side->qualifier, side->recv_evd, &psp), EVD_CR);
	assert_error_type(datx_sep_listen(side->ia, side->qualifier, side->cr_evd, NULL), DAT_INVALID_PARAMETER);

	assert_bad_argument(datx_sep_connect(sep, NULL, side->qualifier, TEST_TIMEOUT, 0, NULL), 2);
	assert_bad_argument(datx_sep_connect(sep, address_of(side), 0, TEST_TIMEOUT, 0, NULL), 3);
	assert_bad_argument(datx_sep_connect(sep, address_of(side), side->qualifier, 0, 0, NULL), 4);
	assert_bad_argument(datx_sep_connect(sep, address_of(side), side->qualifier, TEST_TIMEOUT, -1, NULL), 5);
	assert_bad_argument(datx_sep_connect(sep, address_of(side), side->qualifier, TEST_TIMEOUT, 1, NULL), 6);
	assert_error_type(datx_sep_free(side->ep), DAT_INVALID_HANDLE);
	assert_error_type(dat_ep_free(sep), DAT_INVALID_HANDLE);
	assert_error_type(dat_evd_free(apart.connect_evd), DAT_INVALID_STATE);

	assert_ok(datx_sep_free(sep));
	assert_error_type(datx_sep_free(sep), DAT_INVALID_HANDLE);
	assert_error_type(try_connect_lanes(scalable, side, TEST_TIMEOUT), DAT_INVALID_HANDLE);
	assert_empty(apart.connect_evd);
	assert_ok(dat_evd_free(apart.connect_evd));
	assert_int_equal(ep_state(side), DAT_EP_STATE_UNCONNECTED);
}
