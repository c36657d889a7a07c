/* The TCP protocol as a bare peer sees it. */
#include "test/providers/soft/bare_peer.h"
#include "test/providers/soft/socket.h"
#include "test/support/suite.h"

#include <endian.h>

SIDE_TEST(a_request_and_its_confirmation_are_exactly_these_bytes)
{
	const int socket = be_called_by(side);
	struct bare_cm_msg accept = cm_msg_of(ACCEPT), heard = get_cm_msg(socket, REQUEST),
			   expected = cm_msg_of(REQUEST);

	assert_memory_equal(&heard, "DAPLS\1\1\4\1\0\0\0\0\0\0\0\177\0\0\1", 20);
	expected.features = SMALL_WINDOW_TO_ACCEPTOR;
	assert_memory_equal(&heard, &expected, sizeof(heard));
	accept.data_size = CM_MSG_DATA;
	fill_pattern(accept.data, CM_MSG_DATA, 1);
	put_cm_msg(socket, accept);
	heard = get_cm_msg(socket, CONFIRM);
	expected = cm_msg_of(CONFIRM);
	assert_memory_equal(&heard, &expected, sizeof(heard));

	const DAT_CONNECTION_EVENT_DATA established = expect_connection_event(side, ESTABLISHED);

	assert_int_equal(established.private_data_size, CM_MSG_DATA);
	assert_true(has_pattern(established.private_data, CM_MSG_DATA, 1));
}

SIDE_TEST(a_request_may_come_in_pieces_and_offer_unknown_features_and_a_reject_has_its_data)
{
	struct bare_cm_msg request = cm_msg_of(REQUEST);
	char reason[] = "busy";

	start_listening(side);
	request.features = UINT32_MAX;

	const int socket = tcp_connect(side);

	for (size_t at = 0; at < sizeof(request); at += 3) {
		put_bytes(socket, (const char *)&request + at, 3);
		pause_for(100);
	}
	assert_ok(dat_cr_reject(expect_request(side), sizeof(reason), reason));

	const struct bare_cm_msg reject = get_cm_msg(socket, REJECT);

	assert_int_equal(reject.features, 0);
	assert_int_equal(reject.data_size, sizeof(reason));
	assert_string_equal((const char *)reject.data, reason);
	expect_hang_up(socket);
}

static void expect_request_frame(int socket, struct bare_frame expected)
{
	const struct bare_frame frame = get_frame(socket, expected.type);

	assert_memory_equal(&frame, &expected, sizeof(frame));
}

TEST(requests_are_exactly_these_frames_and_complete_when_answered)
{
	const struct side *side = open_listening_side();
	const int socket = connect_bare_peer(side);
	const DAT_RMR_TRIPLET remote = { 0x1122334455667788, SLOT_SIZE, 0xa1b2c3d4 };
	struct bare_frame expected = { .type = SEND, .flags = WANTS_ACK, .size = SLOT_SIZE, .total = SLOT_SIZE };
	DAT_LMR_TRIPLET local = local_slot(side, 0);
	uint8_t payload[SLOT_SIZE];

	post_sends(side, 0, 1);
	expect_request_frame(socket, expected);
	get_bytes(socket, payload, SLOT_SIZE);
	assert_true(has_pattern(payload, SLOT_SIZE, 0));
	expect_silence(side->request_evd);
	put_frame(socket, (struct bare_frame){ .type = ACK, .value = 1 }, NULL);
	expect_success(side->request_evd, 0);

	assert_ok(dat_ep_post_rdma_write(side->ep, 1, &local, cookie_of(1), &remote, NO_FLAGS));
	expected.type = WRITE;
	expected.key = remote.rmr_context;
	expected.address = remote.virtual_address;
	expect_request_frame(socket, expected);
	get_bytes(socket, payload, SLOT_SIZE);
	expect_silence(side->request_evd);
	put_frame(socket, (struct bare_frame){ .type = ACK, .value = 2 }, NULL);
	expect_success(side->request_evd, 1);

	assert_ok(dat_ep_post_rdma_read(side->ep, 1, &local, cookie_of(2), &remote, NO_FLAGS));
	expected.type = READ;
	expected.flags = 0;
	expected.size = 0;
	expect_request_frame(socket, expected);
	fill_pattern(payload, SLOT_SIZE, 2);
	put_frame(socket, (struct bare_frame){ .type = DATA, .size = SLOT_SIZE, .total = SLOT_SIZE, .value = 2 },
		  payload);
	expect_success(side->request_evd, 2);
	assert_true(has_pattern(slot(side, 0), SLOT_SIZE, 2));

	assert_ok(dat_ep_disconnect(side->ep, DAT_CLOSE_ABRUPT_FLAG));
	assert_int_equal(get_frame(socket, CLOSE).syndrome, NO_FAULT);
	expect_hang_up(socket);
}

TEST(a_message_cut_anywhere_lands_and_reads_and_atomics_are_answered)
{
	const struct side *side = open_listening_side();
	const int socket = connect_bare_peer(side);
	const uint32_t key = side->buffer.rmr_context, cuts[] = { 0, 1, 100, SLOT_SIZE - 3, SLOT_SIZE };
	const uint64_t operands[2] = { htole64(5) };
	uint64_t *word = (uint64_t *)(void *)slot(side, 1);
	uint8_t payload[SLOT_SIZE];

	fill_pattern(payload, SLOT_SIZE, 0);
	post_receives(side, 0, 1);
	for (size_t i = 1; i < COUNT_OF(cuts); i++)
		put_frame(socket,
			  (struct bare_frame){ .type = SEND,
					       .size = cuts[i] - cuts[i - 1],
					       .total = SLOT_SIZE,
					       .offset = cuts[i - 1] },
			  payload + cuts[i - 1]);
	assert_int_equal(expect_success(side->recv_evd, 0).transfered_length, SLOT_SIZE);

	put_frame(socket,
		  (struct bare_frame){
			  .type = READ, .total = SLOT_SIZE, .key = key, .address = (uintptr_t)slot(side, 0) },
		  NULL);

	const struct bare_frame data = get_frame(socket, DATA);
	const struct bare_frame expected = { .type = DATA, .size = SLOT_SIZE, .total = SLOT_SIZE, .value = 1 };

	assert_memory_equal(&data, &expected, sizeof(data));
	prefill(payload);
	get_bytes(socket, payload, SLOT_SIZE);
	assert_true(has_pattern(payload, SLOT_SIZE, 0));

	*word = 37;
	put_frame(socket,
		  (struct bare_frame){
			  .type = FETCH_AND_ADD, .size = sizeof(operands), .key = key, .address = (uintptr_t)word },
		  operands);
	assert_int_equal(get_frame(socket, RESULT).address, 37);
	assert_int_equal(*word, 42);

	put_frame(socket, (struct bare_frame){ .type = CLOSE }, NULL);
	expect_connection_event(side, DISCONNECTED);
}
