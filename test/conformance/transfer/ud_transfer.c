/* Sending and receiving datagrams. */
#include "test/support/datagram.h"
#include "test/support/suite.h"

#include <stdlib.h>

static size_t mtu_of(const struct side *side)
{
	const char *text = named_attribute(side->attributes, "DAT_IB_TRANSPORT_MTU");

	require(text != NULL);
	return strtoul(text, NULL, 10);
}

static DAT_IB_ADDR_HANDLE handle_for(const struct side *client, const struct side *server)
{
	return exchange_handles(client, server).requester.address;
}

static struct completion next_datagram(const struct side *side, uint64_t cookie)
{
	return next_extension(side, side->recv_evd, cookie, DAT_IB_DTO_RECV_UD, DAT_IB_UD_RECV);
}

TEST(the_largest_message_is_lowered_to_the_mtu)
{
	struct side *side = open_ud_side();
	DAT_EP_ATTR attributes = ud_attributes(4);

	assert_true(attributes.max_message_size > mtu_of(side));
	assert_int_equal(query_ep(side).ep_attr.max_message_size, mtu_of(side));
	attributes.max_message_size = 100;
	renew_ep(side, &attributes);
	assert_int_equal(query_ep(side).ep_attr.max_message_size, 100);
}

UD_TEST(a_datagram_of_any_size_up_to_the_mtu_arrives_behind_the_routing_header)
{
	const size_t mtu = mtu_of(client), sizes[] = { 0, 1, 64, 65, mtu };
	const DAT_IB_ADDR_HANDLE to = handle_for(client, server);
	uint8_t *payload = server->buffer.bytes + GRH_SIZE;

	for (size_t i = 0; i < COUNT_OF(sizes); i++) {
		DAT_LMR_TRIPLET from = local_segment(&client->buffer, 0, sizes[i]);
		DAT_LMR_TRIPLET into = local_segment(&server->buffer, 0, GRH_SIZE + sizes[i]);

		fill_pattern(client->buffer.bytes, mtu + 1, i);
		assert_ok(dat_ib_post_recv_ud(server->ep, 1, &into, cookie_of(i), NO_FLAGS));
		assert_ok(dat_ib_post_send_ud(client->ep, sizes[i] > 0, &from, &to, cookie_of(i), NO_FLAGS));
		expect_datagram_sent(client, i, sizes[i]);
		expect_datagram(server, i, sizes[i]);
		assert_true(has_pattern(payload, sizes[i], i));
		assert_int_equal(payload[sizes[i]], 0);
	}
}

UD_TEST(a_datagram_longer_than_the_mtu_is_refused_at_the_post)
{
	const struct exchange_ends ends = exchange_handles(client, server);
	const DAT_IB_ADDR_HANDLE *to = &ends.requester.address;
	DAT_LMR_TRIPLET whole = local_segment(&client->buffer, 0, mtu_of(client) + 1);
	DAT_LMR_TRIPLET parts[] = { local_segment(&client->buffer, 0, mtu_of(client)),
				    local_segment(&client->buffer, 0, 1) };
	/* In 32 bits, these add up to 0. */
	DAT_LMR_TRIPLET wrapping[] = { local_segment(&client->buffer, 0, UINT32_MAX), parts[1] };

	assert_error_type(dat_ib_post_send_ud(client->ep, 1, &whole, to, cookie_of(0), NO_FLAGS), DAT_LENGTH_ERROR);
	assert_error_type(dat_ib_post_send_ud(client->ep, 2, parts, to, cookie_of(0), NO_FLAGS), DAT_LENGTH_ERROR);
	assert_error_type(dat_ib_post_send_ud(client->ep, 2, wrapping, to, cookie_of(0), NO_FLAGS), DAT_LENGTH_ERROR);
	assert_exchange_works(client, server, ends);
}

UD_TEST(a_datagram_is_gathered_and_scattered)
{
	const DAT_IB_ADDR_HANDLE to = handle_for(client, server);
	DAT_LMR_TRIPLET gather[] = { local_segment(&client->buffer, SLOT_SIZE, 100),
				     local_segment(&client->buffer, 0, 120) };
	DAT_LMR_TRIPLET scatter[] = { local_segment(&server->buffer, 0, GRH_SIZE), local_slot(server, 2) };

	fill_pattern(slot(client, 0), SLOT_SIZE, 0);
	fill_pattern(slot(client, 1), SLOT_SIZE, 1);
	assert_ok(dat_ib_post_recv_ud(server->ep, 2, scatter, cookie_of(1), NO_FLAGS));
	assert_ok(dat_ib_post_send_ud(client->ep, 2, gather, &to, cookie_of(2), NO_FLAGS));
	expect_datagram_sent(client, 2, 220);
	expect_datagram(server, 1, 220);
	assert_true(has_pattern(slot(server, 2), 100, 1) && has_pattern(slot(server, 2) + 100, 120, 0));
}

UD_TEST(queues_hold_their_depth_and_suppressed_datagrams_give_no_completion)
{
	const DAT_IB_ADDR_HANDLE to = handle_for(client, server);

	for (int round = 0; round < 3; round++) {
		post_receives(server, 0, DEFAULT_DEPTH);
		assert_error_type(post_receive(server, 0), DAT_INSUFFICIENT_RESOURCES);
		for (uint64_t n = 1; n <= DEFAULT_DEPTH; n++)
			assert_ok(post_datagram(client, &to, n, n < DEFAULT_DEPTH ? SUPPRESS : NO_FLAGS));
		assert_error_type(post_datagram(client, &to, 0, NO_FLAGS), DAT_INSUFFICIENT_RESOURCES);
		expect_datagram_sent(client, DEFAULT_DEPTH, DATAGRAM_SIZE);
		for (uint64_t n = 0; n < DEFAULT_DEPTH; n++)
			expect_datagram(server, n, DATAGRAM_SIZE);
	}
	expect_silence(client->request_evd);
}

UD_TEST(a_datagram_that_nobody_receives_still_completes)
{
	const struct side *deaf = ud_sibling_of(server, 1), *gone = ud_sibling_of(server, 1);
	const DAT_IB_ADDR_HANDLE handles[] = { handle_for(client, deaf), handle_for(client, gone) };

	assert_ok(dat_ep_free(gone->ep));
	for (size_t i = 0; i < COUNT_OF(handles); i++) {
		assert_ok(post_datagram(client, &handles[i], i, NO_FLAGS));
		expect_datagram_sent(client, i, DATAGRAM_SIZE);
	}
	assert_exchange_works(client, server, exchange_handles(client, server));
	assert_int_equal(ep_state(deaf), DAT_EP_STATE_CONNECTED);
}

UD_TEST(freeing_an_endpoint_flushes_its_receives_as_datagram_receives)
{
	const struct side *sides[] = { server, ud_sibling_of(server, DEFAULT_DEPTH) };

	exchange_handles(client, server);
	for (size_t i = 0; i < COUNT_OF(sides); i++) {
		post_receives(sides[i], 0, 3);
		assert_ok(dat_ep_free(sides[i]->ep));
		for (uint64_t n = 0; n < 3; n++)
			assert_int_equal(next_datagram(sides[i], n).transfer.status, DAT_DTO_ERR_FLUSHED);
	}
	expect_silence(server->recv_evd);
}

/* Some devices fail the receive. Soft-RoCE drops the datagram, and keeps the receive for the empty one behind it. */
UD_TEST(a_datagram_longer_than_its_receive_is_not_delivered_and_spares_other_endpoints)
{
	const struct side *victim = ud_sibling_of(server, DEFAULT_DEPTH);
	const DAT_IB_ADDR_HANDLE to = handle_for(client, victim);
	DAT_LMR_TRIPLET local = local_segment(&victim->buffer, 0, SLOT_SIZE / 2);

	fill_pattern(slot(client, 0), DATAGRAM_SIZE, 0);
	assert_ok(dat_ib_post_recv_ud(victim->ep, 1, &local, cookie_of(0), NO_FLAGS));
	assert_ok(post_datagram(client, &to, 0, NO_FLAGS));
	assert_ok(dat_ib_post_send_ud(client->ep, 0, NULL, &to, cookie_of(1), NO_FLAGS));
	expect_datagram_sent(client, 0, DATAGRAM_SIZE);
	expect_datagram_sent(client, 1, 0);

	const struct completion completion = next_datagram(victim, 0);

	if (completion.transfer.status == DAT_DTO_SUCCESS)
		assert_moved(completion, GRH_SIZE);
	assert_true(bytes_are(victim->buffer.bytes + SLOT_SIZE / 2, SLOT_SIZE, 0));
	assert_ok(dat_ep_free(victim->ep));
	assert_empty(server->recv_evd);

	/* Its own EVD, since the other may hold the news of a broken endpoint. */
	server->connect_evd = create_evd(server, EVD_LENGTH, DAT_EVD_CONNECTION_FLAG);
	server = ud_sibling_of(server, 1);
	assert_exchange_works(client, server, exchange_handles(client, server));
}

UD_TEST(each_kind_of_endpoint_refuses_the_other_kinds_posts)
{
	const struct exchange_ends ends = exchange_handles(client, server);
	const struct side *reliable = sibling_of(client), *its_peer = sibling_of(server);
	DAT_LMR_TRIPLET local = local_segment(&client->buffer, 0, 8);
	const DAT_RMR_TRIPLET remote = remote_segment(&server->buffer, 0, 8);
	const DAT_DTO_COOKIE cookie = cookie_of(0);

	connect_pair(reliable, its_peer);

	const DAT_RETURN statuses[] = {
		post_send(client, 0, NO_FLAGS),
		post_write(client, server, 0, NO_FLAGS),
		post_read(client, server, 0, NO_FLAGS),
		dat_ib_post_rdma_write_immed(client->ep, 1, &local, cookie, &remote, 1, NO_FLAGS),
		dat_ib_post_fetch_and_add(client->ep, 1, &local, cookie, &remote, NO_FLAGS),
		dat_ib_post_cmp_and_swap(client->ep, 0, 1, &local, cookie, &remote, NO_FLAGS),
		post_datagram(reliable, &ends.requester.address, 0, NO_FLAGS),
	};

	for (size_t i = 0; i < COUNT_OF(statuses); i++)
		assert_error_type(statuses[i], DAT_MODEL_NOT_SUPPORTED);
	assert_exchange_works(client, server, ends);
	assert_connection_works(reliable, its_peer);
}

UD_TEST(a_datagram_post_refuses_bad_arguments)
{
	const struct exchange_ends ends = exchange_handles(client, server);
	const DAT_IB_ADDR_HANDLE *to = &ends.requester.address, pathless = { .qpn = to->qpn };
	DAT_LMR_TRIPLET local[DEFAULT_SEGMENTS + 1] = { local_segment(&client->buffer, 0, 8) };
	const DAT_DTO_COOKIE cookie = cookie_of(0);

	assert_bad_handle(dat_ib_post_send_ud(client->pz, 1, local, to, cookie, NO_FLAGS), EP);
	assert_bad_argument(dat_ib_post_send_ud(client->ep, -1, local, to, cookie, NO_FLAGS), 2);
	assert_bad_argument(dat_ib_post_send_ud(client->ep, COUNT_OF(local), local, to, cookie, NO_FLAGS), 2);
	assert_bad_argument(dat_ib_post_send_ud(client->ep, 1, NULL, to, cookie, NO_FLAGS), 3);
	assert_bad_argument(post_datagram(client, NULL, 0, NO_FLAGS), 4);
	assert_bad_argument(post_datagram(client, &pathless, 0, NO_FLAGS), 4);
	assert_exchange_works(client, server, ends);
}
