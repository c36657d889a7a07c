/* Scalable endpoints and their service points against DAPL 2.1.10, which knows only ordinary ones. */
#include "test/compat/interop/peer.h"
#include "test/support/scalable.h"

enum {
	DATA_SIZE = 24
};

static void request_as_old(struct peer *peer, uint8_t *data)
{
	const struct side *side = peer->side;

	meet(peer);
	assert_ok(dat_ep_connect(side->ep, (DAT_IA_ADDRESS_PTR)&peer->other_address, peer->other.qualifier,
				 DAT_TIMEOUT_INFINITE, DATA_SIZE, data, DAT_QOS_BEST_EFFORT, DAT_CONNECT_DEFAULT_FLAG));
	expect_event(side->connect_evd, DAT_CONNECTION_EVENT_ESTABLISHED);
	post_sends(side, 0, 1);
	assert_int_equal(next_completion(side->request_evd).status, DAT_DTO_SUCCESS);
}

static void accept_old_request(struct peer *peer, const uint8_t *data)
{
	struct side *side = peer->side;

	assert_ok(dat_psp_free(side->psp));
	assert_ok(datx_sep_listen(side->ia, side->qualifier, side->cr_evd, &side->psp));
	post_receives(side, 0, 1);
	meet(peer);

	const DAT_CR_HANDLE cr = expect_lanes_request(side, 0);

	assert_memory_equal(query_request(cr).private_data, data, DATA_SIZE);
	assert_ok(dat_cr_accept(cr, side->ep, 0, NULL));
	expect_connection_event(side, ESTABLISHED);
	expect_success(side->recv_evd, 0);
	require(slots_arrived(side, 0, 1));
}

static void accept_as_old(const struct side *side, const uint8_t *data)
{
	const DAT_CR_HANDLE cr = expect_request(side);
	const uint8_t *seen = query_request(cr).private_data;
	const struct lane_header header = lane_header(LANES, NULL);

	assert_memory_equal(seen, &header, sizeof(header));
	assert_memory_equal(seen + sizeof(header), data, DATA_SIZE);
	assert_ok(dat_cr_accept(cr, side->ep, 0, NULL));
	expect_event(side->connect_evd, DAT_CONNECTION_EVENT_ESTABLISHED);
	expect_event(side->connect_evd, DAT_CONNECTION_EVENT_DISCONNECTED);
}

static void request_from_old(struct peer *peer, const uint8_t *data)
{
	const struct scalable *scalable = create_scalable(peer->side, LANES);

	assert_ok(datx_sep_connect(scalable->whole->ep, (DAT_IA_ADDRESS_PTR)&peer->other_address, peer->other.qualifier,
				   DAT_TIMEOUT_INFINITE, DATA_SIZE, data));
	expect_connection_event(scalable->whole, NON_PEER_REJECTED);
}

/* An old requester gets an ordinary connection, and an old acceptor is left at once. */
SCENARIO(lanes_are_not_forced_on_a_peer)
{
	uint8_t data[DATA_SIZE];

	fill_pattern(data, sizeof(data), 1);
	if (peer->is_old && peer->requests)
		request_as_old(peer, data);
	else if (peer->is_old)
		accept_as_old(peer->side, data);
	else if (peer->requests)
		request_from_old(peer, data);
	else
		accept_old_request(peer, data);
}
