/* A peer that a debugger or a batch system has suspended. It keeps its connection, and holds up no call. */
#include "test/support/child_peer.h"
#include "test/support/suite.h"

#include <stdlib.h>

enum {
	/* Well beyond the time-outs below. */
	STOP_TIME = 1200 * MILLISECOND
};

/* Children keep the defaults. */
static struct side *open_side_with_short_time_outs(void)
{
	set_environment("DAPL_SOFT_TIMEOUT_MS", "500");
	set_environment("DAPL_SCM_TIMEOUT_MS", "500");
	set_environment("DAPL_KEEPALIVE_MS", "100");

	struct side *side = open_side();

	unsetenv("DAPL_SOFT_TIMEOUT_MS");
	unsetenv("DAPL_SCM_TIMEOUT_MS");
	unsetenv("DAPL_KEEPALIVE_MS");
	return side;
}

TEST(a_stopped_peer_keeps_its_connection_and_gets_the_data_that_waited_for_it)
{
	const struct side *side = open_side_with_short_time_outs();
	const struct child_peer *peer = connect_to_child(side, "stay_connected");
	const size_t size = large_size(side);
	const struct buffer source = create_buffer(side, size, ALL_RIGHTS),
			    copy = create_buffer(side, size, ALL_RIGHTS);
	const DAT_RMR_TRIPLET remote = remote_segment(&peer->side.buffer, 0, size);
	DAT_LMR_TRIPLET from = local_segment(&source, 0, size), back = local_segment(&copy, 0, size);

	fill_pattern(source.bytes, size, 1);
	stop_child(peer->child);
	assert_ok(dat_ep_post_rdma_write(side->ep, 1, &from, cookie_of(0), &remote, NO_FLAGS));
	assert_ok(dat_ep_post_rdma_read(side->ep, 1, &back, cookie_of(1), &remote, NO_FLAGS));
	pause_for(STOP_TIME);
	assert_empty(side->connect_evd);
	resume_child(peer->child);
	expect_completions(side->request_evd, 0, 2, DAT_DTO_SUCCESS);
	assert_true(has_pattern(copy.bytes, size, 1));
}

CHILD_ROLE(connect_and_send)
{
	const struct side *side = open_side();
	struct introduction server;

	channel_receive(PARENT_CHANNEL, &server, sizeof(server));
	assert_ok(
		try_connect_to(side->ep, (DAT_IA_ADDRESS_PTR)&server.address, server.qualifier, DAT_TIMEOUT_INFINITE));
	expect_connection_event(side, ESTABLISHED);
	post_sends(side, 0, 1);
	expect_success(side->request_evd, 0);
	await_partner();
}

/* A keep-alive is outstanding behind the write, and is flushed. */
TEST(a_suppressed_write_that_was_done_before_the_peer_stopped_is_not_flushed)
{
	const struct side *side = open_side_with_short_time_outs();

	if (provider_of(side)->uses_verbs)
		skip_on_this_provider("a device answers for a process that is stopped");

	const struct child_peer *peer = connect_to_child(side, "stay_connected");
	const struct buffer copy = create_buffer(side, sizeof(uint64_t), ALL_RIGHTS);
	DAT_LMR_TRIPLET back = local_segment(&copy, 0, sizeof(uint64_t));
	const DAT_RMR_TRIPLET remote = remote_segment(&peer->side.buffer, 0, sizeof(uint64_t));

	memset(side->buffer.bytes, 0xff, sizeof(uint64_t));
	assert_ok(post_write(side, &peer->side, 0, DAT_COMPLETION_SUPPRESS_FLAG));
	/* The read shows that the write is done, and gives the core no completion to tell it so. */
	assert_ok(dat_ep_post_rdma_read(side->ep, 1, &back, cookie_of(1), &remote, DAT_COMPLETION_SUPPRESS_FLAG));
	assert_eventually(__atomic_load_n((const uint64_t *)copy.bytes, __ATOMIC_ACQUIRE) == UINT64_MAX);
	stop_child(peer->child);
	pause_for(STOP_TIME / 4);
	assert_ok(dat_ep_disconnect(side->ep, DAT_CLOSE_ABRUPT_FLAG));
	resume_child(peer->child);
	expect_connection_event(side, DISCONNECTED);
	assert_empty(side->request_evd);
}

TEST(an_acceptor_waits_for_a_requester_that_is_stopped)
{
	struct side *server = open_side_with_short_time_outs();
	struct child *requester = spawn_role("connect_and_send");

	start_listening(server);
	introduce_on(requester->channel, server);

	DAT_CR_HANDLE cr = expect_request(server);

	stop_child(requester);
	post_receives(server, 0, 1);
	assert_ok(dat_cr_accept(cr, server->ep, 0, NULL));
	pause_for(STOP_TIME);
	if (provider_of(server)->accept_needs_no_confirmation)
		expect_connection_event(server, ESTABLISHED);
	assert_empty(server->connect_evd);
	resume_child(requester);
	if (!provider_of(server)->accept_needs_no_confirmation)
		expect_connection_event(server, ESTABLISHED);
	expect_success(server->recv_evd, 0);
	tell_child(requester);
	expect_clean_exit(requester);
}

/* The peer has receive 0 alone, so send 1 stays outstanding on an adapter too. Returns the end of the requests. */
static uint64_t stall_at_stopped_peer(const struct side *side)
{
	const struct child_peer *peer = connect_to_child(side, "stay_connected");

	post_sends(side, 0, 1);
	expect_success(side->request_evd, 0);
	stop_child(peer->child);
	post_receives(side, 0, 2);
	if (provider_of(side)->needs_receive_first)
		return 1;
	post_sends(side, 1, 2);
	post_writes(side, &peer->side, 2, 3, SUPPRESS);
	return 3;
}

SIDE_TEST(an_abrupt_disconnect_ends_without_a_stopped_peers_help)
{
	const uint64_t end = stall_at_stopped_peer(side);

	assert_ok(dat_ep_disconnect(side->ep, DAT_CLOSE_ABRUPT_FLAG));
	assert_flushed(side->recv_evd, 0, 2);
	expect_connection_event(side, DISCONNECTED);
	assert_flushed(side->request_evd, 1, end);
}

SIDE_TEST(freeing_an_endpoint_flushes_it_without_a_stopped_peers_help)
{
	const uint64_t end = stall_at_stopped_peer(side);

	assert_ok(dat_ep_free(side->ep));
	assert_flushed(side->recv_evd, 0, 2);
	assert_flushed(side->request_evd, 1, end);
	expect_connection_event(side, DISCONNECTED);
	assert_ok(dat_lmr_free(side->buffer.lmr));
}
