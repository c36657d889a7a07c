/* Work that never pauses must not hold other work up. */
#include "test/providers/soft/path.h"
#include "test/support/window.h"

#include <unistd.h>

enum {
	STREAMED_SIZE = 1 << 20,
	STREAM_DEPTH = 12, /* more bytes than the window and the sockets hold */
	MOST_STREAMED = 500,
	STREAM_COOKIE = 100,
	SOCKET_BUFFER_SIZE = 16 * 1024,
};

/* A bind completes in its post, so each dequeue finds an event and no poll is ever empty. */
static void bind_and_dequeue(const struct side *side, DAT_RMR_HANDLE rmr)
{
	DAT_RMR_CONTEXT key;

	assert_ok(try_bind(side, rmr, local_slot(side, 5), REMOTE_RIGHTS, &key));
	assert_int_equal(poll_event(side->request_evd).event_number, DAT_RMR_BIND_COMPLETION_EVENT);
}

EACH_PATH_CONNECTED_TEST(a_message_lands_while_every_poll_of_its_target_finds_a_completion)
{
	DAT_RMR_HANDLE rmr = create_window(server, DAT_RMR_SCOPE_PZ);

	post_receives(server, 0, 1);
	for (int round = 0; round < 200; round++)
		bind_and_dequeue(server, rmr);
	post_sends(client, 0, 1);

	/* It is in the channel by now, so these polls must find it themselves. */
	for (int round = 0; round < 200000 && !slots_arrived(server, 0, 1); round++)
		bind_and_dequeue(server, rmr);
	assert_true(slots_arrived(server, 0, 1));
}

/* As on a slow network, a socket then never takes a whole frame. */
static void narrow_every_socket(void)
{
	const int size = SOCKET_BUFFER_SIZE;

	for (int descriptor = 0; descriptor < FD_SETSIZE; descriptor++) {
		int protocol = 0;

		getsockopt(descriptor, SOL_SOCKET, SO_PROTOCOL, &protocol, &(socklen_t){ sizeof(protocol) });
		if (protocol == IPPROTO_TCP && descriptor > STDERR_FILENO)
			require(setsockopt(descriptor, SOL_SOCKET, SO_SNDBUF, &size, sizeof(size)) == 0);
	}
}

typedef DAT_RETURN post_call(DAT_EP_HANDLE ep, DAT_COUNT count, DAT_LMR_TRIPLET *local, DAT_DTO_COOKIE cookie,
			     const DAT_RMR_TRIPLET *remote, DAT_COMPLETION_FLAGS flags);

/* One side keeps its queue full of large transfers until a small write of the other's has completed. */
static void assert_write_gets_through(const struct side *streamer, const struct side *writer, post_call *post)
{
	const struct buffer near = create_buffer(streamer, STREAMED_SIZE, ALL_RIGHTS);
	const struct buffer far = create_buffer(writer, STREAMED_SIZE, ALL_RIGHTS);
	DAT_LMR_TRIPLET local = local_segment(&near, 0, STREAMED_SIZE);
	const DAT_RMR_TRIPLET remote = remote_segment(&far, 0, STREAMED_SIZE);
	DAT_EVENT event;

	narrow_every_socket();
	for (int posted = 0; posted < STREAM_DEPTH; posted++)
		assert_ok(post(streamer->ep, 1, &local, cookie_of(STREAM_COOKIE), &remote, NO_FLAGS));
	expect_success(streamer->request_evd, STREAM_COOKIE);
	post_writes(writer, streamer, 1, 2, NO_FLAGS);
	for (int streamed = 0; dat_evd_dequeue(writer->request_evd, &event) != DAT_SUCCESS; streamed++) {
		assert_true(streamed < MOST_STREAMED);
		assert_ok(post(streamer->ep, 1, &local, cookie_of(STREAM_COOKIE), &remote, NO_FLAGS));
		expect_success(streamer->request_evd, STREAM_COOKIE);
	}
	assert_int_equal(event.event_data.dto_completion_event_data.status, DAT_DTO_SUCCESS);
}

EACH_PATH_CONNECTED_TEST(a_write_completes_while_its_target_streams_writes)
{
	assert_write_gets_through(client, server, dat_ep_post_rdma_write);
}

EACH_PATH_CONNECTED_TEST(a_write_completes_while_its_target_streams_reads)
{
	assert_write_gets_through(client, server, dat_ep_post_rdma_read);
}
