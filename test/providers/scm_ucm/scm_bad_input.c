/* Clients that scm must drop, while it goes on serving the others. */
#include <signal.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "test/providers/scm_ucm/rig/tcp_peer.h"
#include "test/support/process.h"

/* A listener with one connection up. */
static void assert_unharmed(struct pair pair)
{
	assert_empty(pair.server->cr_evd);
	assert_empty(pair.server->connect_evd);
	assert_connection_works(pair.client, pair.server);
	another_pair(pair);
}

/* It may be told so first. */
static void expect_drop(const struct tcp_peer *peer)
{
	uint8_t byte;

	if (recv(peer->socket, &byte, 1, MSG_PEEK) == 1)
		assert_int_equal(get16(read_message(peer).bytes, AT_OPERATION), REJ_CM);
	expect_hang_up(peer);
}

SCM_TEST(a_first_message_that_is_no_valid_request_is_dropped)
{
	const struct pair pair = working_pair();
	const struct message good = peer_message(calling(pair.server), REQ);
	struct message noise = { .size = 1000 };

	fill_pattern(noise.bytes, noise.size, 1);

	const struct message bad[] = {
		noise,
		resized(saying((struct message){ 0 }, "GET /index.html HTTP/1.0"), HEADER_SIZE),
		with_word(good, AT_OPERATION, REP),
		with_word(good, AT_OPERATION, 0),
		with_word(good, AT_OPERATION, 0x101),
		resized(with_word(good, AT_VERSION, 5), OLD_HEADER_SIZE),
		with_word(good, AT_VERSION, 0),
		resized(with_word(good, AT_LENGTH, MAX_DATA + 1), HEADER_SIZE + MAX_DATA + 1),
		with_word(good, AT_LENGTH, UINT16_MAX),
		with_byte(good, AT_SOURCE + ADDRESS_TYPE, IBV_QPT_UC),
		resized(good, HEADER_SIZE + 1),
		resized(good, HEADER_SIZE + 3),
		resized(with_word(good, AT_LENGTH, MAX_DATA), HEADER_SIZE + MAX_DATA + 3),
	};

	for (size_t i = 0; i < COUNT_OF(bad); i++) {
		const struct tcp_peer *peer = calling(pair.server);

		write_message(peer, bad[i]);
		expect_drop(peer);
	}
	assert_unharmed(pair);
}

static struct tcp_peer *stalled_after(struct side *server, size_t size)
{
	struct tcp_peer *peer = calling(server);

	write_message(peer, resized(saying(peer_message(peer, REQ), "hello"), size));
	return peer;
}

static const size_t stalls[] = { 0, 1, HEADER_SIZE - 1, HEADER_SIZE, HEADER_SIZE + 4 };

SCM_TEST(stalled_clients_hold_up_nobody_and_leave_nothing_when_they_go)
{
	const struct pair pair = working_pair();
	struct tcp_peer *peers[COUNT_OF(stalls)];

	for (size_t i = 0; i < COUNT_OF(stalls); i++)
		peers[i] = stalled_after(pair.server, stalls[i]);
	another_pair(pair);

	/* Each has a socket at both ends by now. */
	const size_t descriptors = count_descriptors() - 2 * COUNT_OF(stalls);

	for (size_t i = 0; i < COUNT_OF(stalls); i++)
		hang_up(peers[i]);
	assert_eventually(count_descriptors() == descriptors);
	assert_unharmed(pair);
}

SCM_TEST(stalled_clients_are_dropped_in_time_and_connections_are_not)
{
	set_environment("DAPL_SCM_TIMEOUT_MS", "1500");

	const struct pair pair = working_pair();
	const uint64_t began = now();
	const struct tcp_peer *peers[COUNT_OF(stalls)];

	for (size_t i = 0; i < COUNT_OF(stalls); i++)
		peers[i] = stalled_after(pair.server, stalls[i]);
	for (size_t i = 0; i < COUNT_OF(stalls); i++)
		expect_drop(peers[i]);
	assert_true(now() - began >= 1400 * (uint64_t)MILLISECOND);
	assert_unharmed(pair);
}

static struct tcp_peer *accepted_peer(void)
{
	struct tcp_peer *peer = calling(open_side());

	write_message(peer, peer_message(peer, REQ));
	accept_saying(peer->side, expect_request(peer->side), "");
	read_message(peer);
	return peer;
}

SCM_TEST(an_accept_fails_if_the_rtu_is_wrong_or_the_requester_leaves)
{
	struct tcp_peer *peers[] = { accepted_peer(), accepted_peer() };

	write_message(peers[0], farewell_message());
	hang_up(peers[1]);
	for (size_t i = 0; i < COUNT_OF(peers); i++)
		expect_connection_event(peers[i]->side, ACCEPT_COMPLETION_ERROR);
}

SCM_TEST(the_rtu_may_take_longer_than_a_silent_client)
{
	set_environment("DAPL_SCM_TIMEOUT_MS", "1000");

	const struct tcp_peer *peer = accepted_peer();

	expect_drop(calling(peer->side));
	write_message(peer, rtu_message());
	expect_connection_event(peer->side, ESTABLISHED);
}

SCM_TEST(the_consumer_may_take_longer_than_a_silent_client)
{
	set_environment("DAPL_SCM_TIMEOUT_MS", "1000");

	const struct side *client = open_side();
	struct side *server = open_listening_side();
	DAT_CR_HANDLE cr = request_connection(client, server);

	expect_drop(calling(server));
	establish(client, server, cr);
}

static atomic_int accept_calls;

/* Counts the provider's calls. */
int accept4(int fd, __SOCKADDR_ARG addr, socklen_t *restrict addr_len, int flags)
{
	accept_calls++;
	return (int)syscall(SYS_accept4, fd, addr.__sockaddr__, addr_len, flags);
}

static bool set_descriptor_limit(void *limit)
{
	return setrlimit(RLIMIT_NOFILE, limit) == 0;
}

/* Returns the usual limit, which is back when the test has ended. */
static struct rlimit *limit_descriptors(rlim_t limit)
{
	struct rlimit *usual = scratch(sizeof(*usual));

	require(getrlimit(RLIMIT_NOFILE, usual) == 0);
	defer(STOP_ACTIVITY, set_descriptor_limit, usual);
	require(set_descriptor_limit(&(struct rlimit){ limit, usual->rlim_max }));
	return usual;
}

SCM_TEST(a_listener_without_descriptors_rests_and_then_serves_again)
{
	const struct pair pair = working_pair();
	const struct tcp_peer *peer = unconnected_peer(sibling_of(pair.server));
	struct rlimit *usual = limit_descriptors(STDERR_FILENO + 1);

	accept_calls = 0;
	tcp_connect(peer, (uint16_t)(pair.server->qualifier + PORT_OFFSET));
	assert_eventually(accept_calls > 0);

	const uint64_t began = now();

	pause_for(5 * (uint64_t)QUIET_TIME);

	const int calls = accept_calls;

	assert_in_range(calls, 1, 2 + (now() - began) / (5 * (uint64_t)MILLISECOND));
	require(set_descriptor_limit(usual));
	establish_by_request(peer, peer_message(peer, REQ));
	assert_unharmed(pair);
}

SCM_TEST(silent_clients_that_hold_the_last_descriptor_make_room_for_a_real_one)
{
	/* Far beyond any wait of the test's. */
	set_environment("DAPL_SCM_TIMEOUT_MS", "600000");

	struct side *side = open_listening_side();
	const uint16_t port = (uint16_t)(side->qualifier + PORT_OFFSET);
	const struct tcp_peer *silent[] = { unconnected_peer(side), unconnected_peer(side) };
	const struct tcp_peer *real = unconnected_peer(side);
	const int lowest_free = dup(real->socket);

	accept_calls = 0;
	require(lowest_free >= 0 && close(lowest_free) == 0);
	limit_descriptors((rlim_t)lowest_free + 1);
	for (size_t i = 0; i < COUNT_OF(silent); i++)
		tcp_connect(silent[i], port);
	tcp_connect(real, port);
	/* The descriptor is gone by the second call, so the waits below must do without one too. */
	assert_eventually(accept_calls > 1);
	establish_by_request(real, peer_message(real, REQ));
	for (size_t i = 0; i < COUNT_OF(silent); i++)
		expect_drop(silent[i]);
}

static volatile sig_atomic_t broken_pipes;

static void count_broken_pipe(int signal_number)
{
	(void)signal_number;
	broken_pipes++;
}

static bool restore_sigpipe(void *unused)
{
	(void)unused;
	return signal(SIGPIPE, SIG_DFL) != SIG_ERR;
}

/* The provider's next write fails as on a reset socket, and nothing warns it beforehand. */
static void break_pipe(const struct tcp_peer *peer)
{
	require(shutdown(far_socket(peer), SHUT_WR) == 0);
}

static DAT_CR_HANDLE request_on_broken_pipe(struct side *side)
{
	const struct tcp_peer *peer = calling(side);

	write_message(peer, peer_message(peer, REQ));

	DAT_CR_HANDLE cr = expect_request(side);

	break_pipe(peer);
	return cr;
}

SCM_TEST(no_call_raises_sigpipe)
{
	struct side *side = open_listening_side();
	const struct tcp_peer *connected = calling(sibling_of(side));

	require(signal(SIGPIPE, count_broken_pipe) != SIG_ERR);
	defer(RELEASE_MEMORY, restore_sigpipe, NULL);
	establish_by_request(connected, peer_message(connected, REQ));
	break_pipe(connected);
	assert_ok(dat_ep_disconnect(connected->side->ep, DAT_CLOSE_ABRUPT_FLAG));
	expect_connection_event(connected->side, DISCONNECTED);

	assert_ok(dat_cr_reject(request_on_broken_pipe(side), 0, NULL));
	accept_saying(side, request_on_broken_pipe(side), "");
	expect_connection_event(side, ACCEPT_COMPLETION_ERROR);
	assert_int_equal(broken_pipes, 0);
}
