/* Calls whose work does not grow with a transfer's length or the number of peers. Faults and sleeps are counted. */
#include "test/providers/soft/path.h"
#include "test/support/child_peer.h"
#include "test/support/window.h"

#include <sys/mman.h>
#include <sys/resource.h>

enum {
	LONG_TRANSFER = 64 << 20,
	CONNECTIONS = 200,
	STALLED = 40,
};

static struct rusage thread_usage(void)
{
	struct rusage usage;

	require(getrusage(RUSAGE_THREAD, &usage) == 0);
	return usage;
}

/* Each page is new, so whoever copies to it or from it takes a fault. */
static void assert_post_copies_little(const struct side *client, const struct side *server, bool reads)
{
	const struct buffer own = create_buffer(client, LONG_TRANSFER, ALL_RIGHTS);
	const struct buffer other = create_buffer(server, LONG_TRANSFER, ALL_RIGHTS);
	const DAT_RMR_TRIPLET remote = remote_segment(&other, 0, LONG_TRANSFER);
	DAT_LMR_TRIPLET local = local_segment(&own, 0, LONG_TRANSFER);

	madvise(own.bytes, LONG_TRANSFER, MADV_NOHUGEPAGE); /* refused where there are none */
	(reads ? other : own).bytes[LONG_TRANSFER - 1] = 1;

	const long faults = thread_usage().ru_minflt;

	assert_ok((reads ? dat_ep_post_rdma_read : dat_ep_post_rdma_write)(client->ep, 1, &local, cookie_of(0), &remote,
									   NO_FLAGS));
	assert_in_range(thread_usage().ru_minflt - faults, 0, LONG_TRANSFER / 5 / getpagesize());
	expect_success(client->request_evd, 0);
	assert_int_equal((reads ? own : other).bytes[LONG_TRANSFER - 1], 1);
}

EACH_PATH_CONNECTED_TEST(the_post_of_a_long_read_or_write_copies_only_its_start)
{
	assert_post_copies_little(client, server, true);
	assert_post_copies_little(client, server, false);
}

static bool do_nothing(void *unused)
{
	(void)unused;
	return true;
}

/* After a fork, the first store to each page takes a fault. So the count grows if a call locks every connection. */
static long protect_pages(void)
{
	expect_clean_exit(fork_child(do_nothing, NULL));
	return thread_usage().ru_minflt;
}

EACH_PATH_CONNECTED_TEST(freeing_a_region_or_binding_a_window_again_touches_no_idle_connection)
{
	const struct buffer first = create_buffer(server, SLOT_SIZE, ALL_RIGHTS);
	const struct buffer second = create_buffer(server, SLOT_SIZE, ALL_RIGHTS);
	DAT_RMR_HANDLE rmr = create_window(server, DAT_RMR_SCOPE_PZ);
	DAT_RMR_CONTEXT key;

	skip_if_sanitized("its own memory takes faults too");
	bind_to_slot(server, rmr, 0, REMOTE_RIGHTS);
	for (int i = 0; i < CONNECTIONS; i++)
		connect_pair(sibling_of(client), sibling_of(server));
	/* The first free may visit those that were lately at work. */
	pause_for(QUIET_TIME);
	assert_ok(dat_lmr_free(first.lmr));

	long faults = protect_pages();

	assert_ok(dat_lmr_free(second.lmr));
	assert_in_range(thread_usage().ru_minflt - faults, 0, CONNECTIONS / 4);
	faults = protect_pages();
	assert_ok(try_bind(server, rmr, local_slot(server, 1), REMOTE_RIGHTS, &key));
	assert_in_range(thread_usage().ru_minflt - faults, 0, CONNECTIONS / 4);
}

CHILD_ROLE(accept_many)
{
	const struct side *side = listen_for_parent();

	for (int i = 0; i < STALLED; i++) {
		assert_ok(dat_cr_accept(expect_request(side), sibling_of(side)->ep, 0, NULL));
		expect_event(side->connect_evd, DAT_CONNECTION_EVENT_ESTABLISHED);
	}
	tell_partner();
	channel_await_end(PARENT_CHANNEL);
}

static void assert_few_disconnects_sleep(DAT_CLOSE_FLAGS flags)
{
	const struct side *side = open_side(), *clients[STALLED];
	struct child *peer = spawn_role("accept_many");
	struct introduction server;
	int sleepers = 0;

	channel_receive(peer->channel, &server, sizeof(server));
	for (size_t i = 0; i < STALLED; i++) {
		clients[i] = sibling_of(side);
		assert_ok(try_connect_to(clients[i]->ep, (DAT_IA_ADDRESS_PTR)&server.address, server.qualifier,
					 DAT_TIMEOUT_INFINITE));
		expect_connection_event(clients[i], ESTABLISHED);
		stall_requests(clients[i]);
	}
	await_child(peer);
	stop_child(peer);
	for (size_t i = 0; i < STALLED; i++) {
		const long sleeps = thread_usage().ru_nvcsw;

		assert_ok(dat_ep_disconnect(clients[i]->ep, flags));
		sleepers += thread_usage().ru_nvcsw != sleeps;
		assert_int_equal(ep_state(clients[i]), DAT_EP_STATE_DISCONNECT_PENDING);
	}
	/* One waits for the peer. Others may meet the library's thread at a lock. */
	assert_in_range(sleepers, 1, STALLED * 3 / 4);
}

EACH_PATH_TEST(graceful_disconnects_of_many_stalled_endpoints_do_not_each_wait)
{
	assert_few_disconnects_sleep(DAT_CLOSE_GRACEFUL_FLAG);
}

TEST(abrupt_disconnects_from_a_stopped_peer_on_tcp_do_not_each_wait)
{
	force_path("tcp");
	assert_few_disconnects_sleep(DAT_CLOSE_ABRUPT_FLAG);
}
