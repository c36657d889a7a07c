/* Clients and listeners that are not this provider, or that stop half way. */
#include "test/providers/soft/bare_peer.h"
#include "test/providers/soft/bystanders.h"
#include "test/providers/soft/socket.h"
#include "test/support/child.h"
#include "test/support/process.h"
#include "test/support/suite.h"

#include <sys/resource.h>

enum {
	MOST_STRANGERS = 4096
};

TEST(a_client_of_another_protocol_is_dropped_at_its_first_bytes)
{
	const struct bystanders bystanders = gather_bystanders();
	const int sockets[] = { tcp_connect(bystanders.server), unix_connect(bystanders.server) };

	for (size_t i = 0; i < COUNT_OF(sockets); i++) {
		put_bytes(sockets[i], "GET /\r\n", 7);
		expect_hang_up(sockets[i]);
	}
	assert_bystanders_are_well(&bystanders);
}

TEST(a_first_message_that_is_no_sound_request_is_dropped)
{
	const struct bystanders bystanders = gather_bystanders();
	struct bare_cm_msg bad[] = { cm_msg_of(REQUEST), cm_msg_of(REQUEST), cm_msg_of(REQUEST),
				     cm_msg_of(ACCEPT),	 cm_msg_of(CONFIRM), cm_msg_of(CONFIRM + 1) };

	bad[0].version = 2;
	bad[1].ip_version = 5;
	bad[2].data_size = CM_MSG_DATA + 1;
	for (size_t i = 0; i < COUNT_OF(bad); i++) {
		const int socket = tcp_connect(bystanders.server);

		put_cm_msg(socket, bad[i]);
		expect_hang_up(socket);
	}
	assert_bystanders_are_well(&bystanders);
}

TEST(a_local_request_without_its_shared_memory_is_refused)
{
	const struct bystanders bystanders = gather_bystanders();
	const int socket = unix_connect(bystanders.server);

	put_cm_msg(socket, cm_msg_of(REQUEST));
	expect_hang_up(socket);
	assert_bystanders_are_well(&bystanders);
}

TEST(silent_and_stalled_clients_hold_up_nobody_and_are_dropped_in_time)
{
	set_environment("DAPL_SOFT_TIMEOUT_MS", "1000");

	const struct bystanders bystanders = gather_bystanders();
	const struct bare_cm_msg request = cm_msg_of(REQUEST);
	int sockets[16];

	for (size_t i = 0; i < COUNT_OF(sockets); i++) {
		sockets[i] = i % 2 ? tcp_connect(bystanders.server) : unix_connect(bystanders.server);
		put_bytes(sockets[i], &request, i * 19);
	}
	assert_bystanders_are_well(&bystanders);
	for (size_t i = 0; i < COUNT_OF(sockets); i++)
		expect_hang_up(sockets[i]);
	assert_bystanders_are_well(&bystanders);
}

TEST(the_oldest_silent_client_makes_room_once_there_are_4096)
{
	const rlim_t needed = 2 * MOST_STRANGERS + 1024;
	struct rlimit limit;

	require(getrlimit(RLIMIT_NOFILE, &limit) == 0);
	if (limit.rlim_max < needed)
		skip_on_this_machine("the limit on descriptors is too low");
	limit.rlim_cur = limit.rlim_cur < needed ? needed : limit.rlim_cur;
	require(setrlimit(RLIMIT_NOFILE, &limit) == 0);
	set_environment("DAPL_SOFT_TIMEOUT_MS", "600000");

	const struct bystanders bystanders = gather_bystanders();
	const int oldest = tcp_connect(bystanders.server);
	const int second = tcp_connect(bystanders.server);

	for (int count = 2; count <= MOST_STRANGERS; count++)
		tcp_connect(bystanders.server);
	expect_hang_up(oldest);
	put_cm_msg(second, cm_msg_of(REQUEST));
	assert_ok(dat_cr_reject(expect_request(bystanders.server), 0, NULL));
	assert_bystanders_are_well(&bystanders);
}

TEST(an_accept_fails_if_the_confirmation_is_wrong_or_cut_short_or_the_requester_hangs_up)
{
	const struct bystanders bystanders = gather_bystanders();
	const struct side *server = bystanders.server;

	for (int way = 0; way < 3; way++) {
		const int socket = tcp_connect(server);

		put_cm_msg(socket, cm_msg_of(REQUEST));
		assert_ok(dat_cr_accept(expect_request(server), server->ep, 0, NULL));
		get_cm_msg(socket, ACCEPT);
		if (way == 0)
			put_cm_msg(socket, cm_msg_of(REQUEST));
		if (way == 1)
			put_bytes(socket, "DAP", 3);
		if (way != 0)
			shutdown(socket, SHUT_WR);
		expect_connection_event(server, ACCEPT_COMPLETION_ERROR);
		assert_bystanders_are_well(&bystanders);
	}
}

SIDE_TEST(an_answer_that_is_unsound_or_cut_short_ends_the_attempt_once)
{
	struct bare_cm_msg bad[] = { cm_msg_of(ACCEPT), cm_msg_of(ACCEPT), cm_msg_of(CONFIRM), cm_msg_of(ACCEPT) };

	bad[0].magic[0] = 'H';
	bad[1].data_size = UINT16_MAX;
	for (size_t i = 0; i < COUNT_OF(bad); i++) {
		const int socket = be_called_by(side);

		post_receives(side, 0, 1);
		get_cm_msg(socket, REQUEST);
		put_bytes(socket, &bad[i], sizeof(bad[i]) - (i == COUNT_OF(bad) - 1));
		shutdown(socket, SHUT_WR);
		assert_int_not_equal(next_event(side->connect_evd).event_number, DAT_CONNECTION_EVENT_ESTABLISHED);
		assert_flushed(side->recv_evd, 0, 1);
		expect_silence(side->connect_evd);
		assert_ok(dat_ep_reset(side->ep));
	}
}
