/* The longest message. Every segment of a list names the same memory, so it takes little. */
#include "test/providers/soft/path.h"

enum {
	SEGMENTS = 16
};

struct list {
	struct buffer buffer;
	DAT_LMR_TRIPLET segments[SEGMENTS];
};

static struct list prepare_list(struct side *side)
{
	const size_t size = side->attributes->ia.max_message_size / SEGMENTS;
	struct list list = { .buffer = create_buffer(side, size + 1, ALL_RIGHTS) };
	DAT_EP_ATTR attributes = ep_attributes(2);

	attributes.max_recv_iov = attributes.max_request_iov = SEGMENTS;
	renew_ep(side, &attributes);
	for (size_t i = 0; i < SEGMENTS; i++)
		list.segments[i] = local_segment(&list.buffer, 0, size);
	return list;
}

EACH_PATH_TEST(a_message_may_have_the_advertised_size_and_no_more)
{
	skip_if_sanitized("it copies too slowly");

	struct side *client = open_side(), *server = open_listening_side();
	struct list source = prepare_list(client), sink = prepare_list(server);
	const size_t size = source.segments[0].segment_length;

	connect_pair(client, server);
	fill_pattern(source.buffer.bytes, size, 1);
	assert_ok(dat_ep_post_recv(server->ep, SEGMENTS, sink.segments, cookie_of(0), NO_FLAGS));
	assert_ok(dat_ep_post_send(client->ep, SEGMENTS, source.segments, cookie_of(0), NO_FLAGS));
	assert_int_equal(expect_success(server->recv_evd, 0).transfered_length,
			 server->attributes->ia.max_message_size);
	expect_success(client->request_evd, 0);
	assert_true(has_pattern(sink.buffer.bytes, size, 1));

	source.segments[0].segment_length++;
	assert_ok(dat_ep_post_send(client->ep, SEGMENTS, source.segments, cookie_of(1), NO_FLAGS));
	expect_completion(client->request_evd, 1, DAT_DTO_ERR_LOCAL_LENGTH);
	expect_connection_event(client, BROKEN);
}
