/* Shared receives that were being filled when their connections ended. Some devices never complete those. */
#include "test/support/srq.h"
#include "test/support/suite.h"

enum {
	CUTS = 3,
	/* So long that an emulated adapter is still in the middle of it when the disconnect comes. */
	MESSAGE_SIZE = 8 << 20,
};

struct returns {
	bool seen[CUTS + 1];
	size_t count, in_srqs_name;
};

static void note_return(struct returns *returns, DAT_SRQ_HANDLE srq, DAT_DTO_COMPLETION_EVENT_DATA completion)
{
	const uint64_t cookie = completion.user_cookie.as_64;

	require(cookie <= CUTS && !returns->seen[cookie]);
	returns->seen[cookie] = true;
	returns->count++;
	if (cookie == CUTS)
		assert_int_equal(completion.status, DAT_DTO_SUCCESS);
	if (completion.ep_handle == srq) {
		assert_int_equal(completion.status, DAT_DTO_ERR_FLUSHED);
		returns->in_srqs_name++;
	}
}

PAIR_TEST(a_shared_queue_of_one_goes_on_serving_after_messages_are_cut_and_gives_each_receive_back_once)
{
	const struct buffer source = create_buffer(client, MESSAGE_SIZE, ALL_RIGHTS);
	const struct buffer sink = create_buffer(server, MESSAGE_SIZE, ALL_RIGHTS);
	DAT_LMR_TRIPLET message = local_segment(&source, 0, MESSAGE_SIZE), room = local_segment(&sink, 0, MESSAGE_SIZE);
	DAT_SRQ_HANDLE srq = create_srq(server, 1);
	struct returns returns = { .count = 0 };
	DAT_EVENT event;

	source.bytes[0] = 1;
	for (uint64_t n = 0; n < CUTS; n++) {
		const struct srq_link link = connect_to_srq(client, server, srq);

		sink.bytes[0] = 0;
		assert_ok(dat_srq_post_recv(srq, 1, &room, cookie_of(n)));
		assert_ok(dat_ep_post_send(link.client->ep, 1, &message, cookie_of(n), NO_FLAGS));
		spin_until_changed(sink.bytes, 0);
		assert_ok(dat_ep_disconnect(link.server->ep, DAT_CLOSE_ABRUPT_FLAG));
		expect_connection_event(link.server, DISCONNECTED);
		expect_connection_end(link.client);
		while (dat_evd_dequeue(server->recv_evd, &event) == DAT_SUCCESS)
			note_return(&returns, srq, event.event_data.dto_completion_event_data);
	}
	post_shared_receives(server, srq, CUTS, CUTS + 1);
	assert_error_type(post_shared_receive(server, srq, 0), DAT_INSUFFICIENT_RESOURCES);
	post_sends(connect_to_srq(client, server, srq).client, CUTS, CUTS + 1);
	while (returns.count <= CUTS)
		note_return(&returns, srq, next_completion(server->recv_evd));
	expect_silence(server->recv_evd);
	assert_int_equal(query_srq(srq).available_dto_count, 0);
	assert_int_equal(query_srq(srq).outstanding_dto_count, 0);
	if (is_soft_roce(server))
		assert_int_not_equal(returns.in_srqs_name, 0);
}

/* The second connection's receive completes first, while the first's is still being filled. */
PAIR_TEST(a_shared_receive_that_a_live_endpoint_is_filling_is_not_taken_for_lost)
{
	const struct buffer source = create_buffer(client, MESSAGE_SIZE, ALL_RIGHTS);
	const struct buffer sink = create_buffer(server, MESSAGE_SIZE, ALL_RIGHTS);
	DAT_LMR_TRIPLET message = local_segment(&source, 0, MESSAGE_SIZE), room = local_segment(&sink, 0, MESSAGE_SIZE);
	DAT_SRQ_HANDLE srq = create_srq(server, 2);
	const struct srq_link slow = connect_to_srq(client, server, srq), quick = connect_to_srq(client, server, srq);
	const struct srq_link going = connect_to_srq(client, server, srq);

	fill_pattern(source.bytes, MESSAGE_SIZE, 1);
	assert_ok(dat_srq_post_recv(srq, 1, &room, cookie_of(0)));
	post_shared_receives(server, srq, 1, 2);
	disconnect_pair(going.server, going.client, DAT_CLOSE_ABRUPT_FLAG);
	assert_ok(dat_ep_post_send(slow.client->ep, 1, &message, cookie_of(0), NO_FLAGS));
	spin_until_changed(sink.bytes, 0);
	post_sends(quick.client, 1, 2);
	for (int i = 0; i < 2; i++) {
		const DAT_DTO_COMPLETION_EVENT_DATA received = next_completion(server->recv_evd);

		assert_int_equal(received.status, DAT_DTO_SUCCESS);
		assert_ptr_equal(received.ep_handle, (received.user_cookie.as_64 ? quick : slow).server->ep);
	}
	assert_true(has_pattern(sink.bytes, MESSAGE_SIZE, 1));
	expect_silence(server->recv_evd);
}
