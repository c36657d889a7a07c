/* Our ucm and DAPL 2.1.10's, each in both roles. */
#include "test/compat/interop/peer.h"

enum {
	/* Each size is also its pattern's seed. The answer is the shorter, since 2.1.10 reports the request's size. */
	REQUEST_SIZE = 68,
	ANSWER_SIZE = 41,
	TRANSFERS = 8,
	GRH_SIZE = 40,
};

static uint8_t *private_data(DAT_COUNT size)
{
	uint8_t *data = size ? scratch((size_t)size) : NULL;

	fill_pattern(data, (size_t)size, (uint64_t)size);
	return data;
}

static void assert_answer(const struct peer *peer, DAT_CONNECTION_EVENT_DATA event, DAT_COUNT size)
{
	if (!peer->is_old)
		assert_int_equal(event.private_data_size, size);
	require(has_pattern(event.private_data, (size_t)size, (uint64_t)size));
}

static void send_request(struct peer *peer, DAT_CONN_QUAL qualifier)
{
	assert_ok(dat_ep_connect(peer->side->ep, (DAT_IA_ADDRESS_PTR)&peer->other_address, qualifier,
				 DAT_TIMEOUT_INFINITE, REQUEST_SIZE, private_data(REQUEST_SIZE), DAT_QOS_BEST_EFFORT,
				 DAT_CONNECT_DEFAULT_FLAG));
}

static DAT_CR_HANDLE take_request(const struct peer *peer, uint32_t event_number)
{
	DAT_CR_HANDLE cr = expect_event(peer->side->cr_evd, event_number).event_data.cr_arrival_event_data.cr_handle;
	const DAT_CR_PARAM request = query_request(cr);

	assert_int_equal(request.private_data_size, REQUEST_SIZE);
	require(has_pattern(request.private_data, REQUEST_SIZE, REQUEST_SIZE));
	return cr;
}

static void connect_peers(struct peer *peer, DAT_COUNT answer_size)
{
	if (peer->requests) {
		send_request(peer, peer->other.qualifier);
		assert_answer(peer, expect_connection_event(peer->side, ESTABLISHED), answer_size);
	} else {
		assert_ok(dat_cr_accept(take_request(peer, DAT_CONNECTION_REQUEST_EVENT), peer->side->ep, answer_size,
					private_data(answer_size)));
		expect_connection_event(peer->side, ESTABLISHED);
	}
	meet(peer);
}

SCENARIO(private_data_crosses_both_ways)
{
	connect_peers(peer, ANSWER_SIZE);
}

/* The old acceptor's length field repeats the request's. */
SCENARIO(an_accept_may_have_no_data)
{
	connect_peers(peer, 0);
}

/* The first of a run of slots. Each end has three: to send from, to write from, and to be read from. */
static uint64_t run_of(bool requester, unsigned int number)
{
	return (2 * (uint64_t)number + requester) * TRANSFERS;
}

SCENARIO(sends_writes_and_reads_carry_their_data)
{
	const struct side *side = peer->side;
	const uint64_t sent = run_of(peer->requests, 0), received = run_of(!peer->requests, 0);
	const uint64_t written = run_of(peer->requests, 1), written_here = run_of(!peer->requests, 1);
	const uint64_t offered = run_of(peer->requests, 2), fetched = run_of(!peer->requests, 2);

	for (uint64_t n = offered; n < offered + TRANSFERS; n++)
		fill_pattern(slot(side, n), SLOT_SIZE, n);
	post_receives(side, received, received + TRANSFERS);
	connect_peers(peer, ANSWER_SIZE);

	post_writes(side, &peer->other, written, written + TRANSFERS, NO_FLAGS);
	expect_completions(side->request_evd, written, written + TRANSFERS, DAT_DTO_SUCCESS);
	post_sends(side, sent, sent + TRANSFERS);
	expect_completions(side->request_evd, sent, sent + TRANSFERS, DAT_DTO_SUCCESS);
	for (uint64_t n = fetched; n < fetched + TRANSFERS; n++)
		assert_ok(post_read(side, &peer->other, n, NO_FLAGS));
	expect_completions(side->request_evd, fetched, fetched + TRANSFERS, DAT_DTO_SUCCESS);
	expect_completions(side->recv_evd, received, received + TRANSFERS, DAT_DTO_SUCCESS);

	require(slots_arrived(side, received, received + TRANSFERS));
	require(slots_arrived(side, written_here, written_here + TRANSFERS));
	require(slots_arrived(side, fetched, fetched + TRANSFERS));
}

SCENARIO(a_reject_carries_its_data)
{
	if (peer->requests) {
		send_request(peer, peer->other.qualifier);
		assert_answer(peer, expect_connection_event(peer->side, PEER_REJECTED), ANSWER_SIZE);
	} else {
		assert_ok(dat_cr_reject(take_request(peer, DAT_CONNECTION_REQUEST_EVENT), ANSWER_SIZE,
					private_data(ANSWER_SIZE)));
	}
}

/* The old provider's reject says that the request was for a UD endpoint. */
SCENARIO(no_listener_is_a_provider_reject)
{
	if (peer->requests) {
		send_request(peer, peer->other.qualifier + 100);
		expect_connection_event(peer->side, NON_PEER_REJECTED);
	}
}

static void disconnect_peers(struct peer *peer, bool calls)
{
	connect_peers(peer, ANSWER_SIZE);
	if (calls)
		assert_ok(dat_ep_disconnect(peer->side->ep, DAT_CLOSE_GRACEFUL_FLAG));
	expect_connection_event(peer->side, DISCONNECTED);
}

SCENARIO(the_requester_disconnects_both_ends)
{
	disconnect_peers(peer, peer->requests);
}

SCENARIO(the_acceptor_disconnects_both_ends)
{
	disconnect_peers(peer, !peer->requests);
}

static DAT_IB_ADDR_HANDLE exchange_address_handles(struct peer *peer)
{
	DAT_IB_EXTENSION_EVENT_DATA extension;

	if (peer->requests)
		send_request(peer, peer->other.qualifier);
	else
		assert_ok(dat_cr_accept(take_request(peer, DAT_IB_UD_CONNECTION_REQUEST_EVENT), peer->side->ep,
					ANSWER_SIZE, private_data(ANSWER_SIZE)));

	const DAT_EVENT event = expect_event(peer->side->connect_evd, DAT_IB_UD_CONNECTION_EVENT_ESTABLISHED);

	assert_answer(peer, event.event_data.connect_event_data, peer->requests ? ANSWER_SIZE : REQUEST_SIZE);
	memcpy(&extension, event.event_extension_data, sizeof(extension));
	assert_int_equal(extension.type, peer->requests ? DAT_IB_UD_REMOTE_AH : DAT_IB_UD_PASSIVE_REMOTE_AH);
	return extension.remote_ah;
}

static DAT_DTO_COMPLETION_EVENT_DATA expect_datagram_success(DAT_EVD_HANDLE evd)
{
	const DAT_DTO_COMPLETION_EVENT_DATA data =
		expect_event(evd, DAT_IB_DTO_EVENT).event_data.dto_completion_event_data;

	assert_int_equal(data.status, DAT_DTO_SUCCESS);
	return data;
}

SCENARIO(datagrams_cross_both_ways)
{
	struct side *side = peer->side;
	const size_t size = SLOT_SIZE - GRH_SIZE;
	DAT_LMR_TRIPLET datagram = local_segment(&side->buffer, 0, size);
	DAT_EP_ATTR attributes = ep_attributes(DEFAULT_DEPTH);

	attributes.service_type = (DAT_SERVICE_TYPE)DAT_IB_SERVICE_TYPE_UD;
	attributes.max_message_size = SLOT_SIZE;
	renew_ep(side, &attributes);
	post_receives(side, 1, 2);
	meet(peer);

	DAT_IB_ADDR_HANDLE address = exchange_address_handles(peer);

	meet(peer);
	fill_pattern(slot(side, 0), size, peer->requests);
	assert_ok(dat_ib_post_send_ud(side->ep, 1, &datagram, &address, cookie_of(0), NO_FLAGS));
	expect_datagram_success(side->request_evd);
	assert_int_equal(expect_datagram_success(side->recv_evd).transfered_length, SLOT_SIZE);
	require(has_pattern(slot(side, 1) + GRH_SIZE, size, !peer->requests));
}
