/* A process of another user gets no shared memory, and so no way into ours. Only root can run these. */
#include "test/providers/soft/bare_peer.h"
#include "test/providers/soft/path.h"
#include "test/providers/soft/socket.h"
#include "test/support/child.h"
#include "test/support/process.h"
#include "test/support/remote.h"

enum {
	OTHER_USER = 65534
};

/* The first adapter loads the provider, which the other user may not be allowed to read. */
static void become_another_user(void)
{
	open_side();
	require(setresuid(OTHER_USER, OTHER_USER, 0) == 0);
}

static void serve_on_tcp(void)
{
	const struct remote_end target = open_target();

	assert_path(target.side, "tcp");
	serve_round(&target, 100000, WAITING);
	see_initiator_leave(&target);
}

static void drive_on_tcp(void)
{
	const struct remote_end initiator = open_initiator();

	assert_path(initiator.side, "tcp");
	drive_round(&initiator, 100000);
	leave_target(&initiator);
}

CHILD_ROLE(our_target)
{
	serve_on_tcp();
}

CHILD_ROLE(our_initiator)
{
	drive_on_tcp();
}

CHILD_ROLE(another_users_target)
{
	become_another_user();
	serve_on_tcp();
}

CHILD_ROLE(another_users_initiator)
{
	become_another_user();
	drive_on_tcp();
}

/* A requester sees the user that the listener had when it began, so only the listener can tell. */
CHILD_ROLE(target_that_gives_up_root)
{
	const struct side *side = open_listening_side();

	become_another_user();
	introduce(side);
	assert_ok(dat_cr_accept(expect_request(side), side->ep, 0, NULL));
	expect_connection_event(side, ESTABLISHED);
	assert_path(side, "tcp");
	await_partner();
}

static bool can_change_user(void *unused)
{
	(void)unused;
	return setresuid(OTHER_USER, OTHER_USER, 0) == 0;
}

static void need_another_user(void)
{
	if (!exits_cleanly(fork_child(can_change_user, NULL)))
		skip_on_this_machine("only root can become another user");
	/* LeakSanitizer cannot attach to a process that has changed its user. */
	set_environment("LSAN_OPTIONS", "detect_leaks=0");
}

TEST(another_user_gets_tcp_in_either_role)
{
	need_another_user();
	run_partners("another_users_target", "our_initiator");
	run_partners("our_target", "another_users_initiator");
}

SIDE_TEST(a_listener_that_has_given_up_root_takes_roots_requests_on_tcp)
{
	need_another_user();

	struct child *child = spawn_role("target_that_gives_up_root");
	struct introduction server;

	channel_receive(child->channel, &server, sizeof(server));
	assert_ok(try_connect_to(side->ep, (DAT_IA_ADDRESS_PTR)&server.address, server.qualifier, TEST_TIMEOUT));
	expect_connection_event(side, ESTABLISHED);
	tell_child(child);
	expect_clean_exit(child);
}

/* The provider's own requester would not try this, so only a bare client shows the listener's check. */
CHILD_ROLE(knock_as_both_users)
{
	struct introduction introduction;

	channel_receive(PARENT_CHANNEL, &introduction, sizeof(introduction));

	const struct side server = { .qualifier = introduction.qualifier };

	get_cm_msg(unix_connect(&server), INVITE);
	become_another_user();

	const int socket = unix_connect(&server);

	get_cm_msg(socket, USE_TCP);
	assert_int_equal(recv(socket, &(char){ 0 }, 1, 0), 0);
}

TEST(the_socket_for_shared_memory_sends_another_user_to_tcp)
{
	need_another_user();

	struct child *child = spawn_role("knock_as_both_users");

	introduce_on(child->channel, open_listening_side());
	expect_clean_exit(child);
}
