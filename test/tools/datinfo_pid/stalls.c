/* Each stall is planted, named, and gone once its cause is. */
#include "test/support/child_peer.h"
#include "test/support/isolation.h"
#include "test/support/task.h"
#include "test/tools/datinfo_pid/look.h"

#include <pthread.h>

#include "test/support/srq.h"

CONNECTED_TEST(a_send_without_a_receive_is_named_at_both_ends)
{
	const bool is_certain = is_on_shared_memory(client), sees_message = !provider_of(client)->uses_verbs;

	stall_requests(client);
	await_showing(getpid(), "[client.stalls[].cause] == [\"%s\"] and [server.stalls[].cause] == [%s]",
		      is_certain ? "no-peer-receive" : "send-unanswered", sees_message ? "\"no-own-receive\"" : "");
	assert_shows(getpid(), "client.endpoints[0].requests | .outstanding == 1 and .waited_ms >= 2000");

	const char *text = look(getpid(), "").text;

	assert_ptr_equal(strstr(text, "Stalls in process"), text);
	assert_says(text, "sends have waited for at least");
	assert_says(text, is_certain ? "the peer has posted no receive." : "no receive or else is not running.");
	if (sees_message)
		assert_says(text, "this endpoint has no receive for it");
	post_receives(server, 0, 1);
	expect_success(client->request_evd, 0);
	expect_success(server->recv_evd, 0);
	assert_shows(getpid(), "causes == []");
}

PAIR_TEST(a_shared_receive_ends_its_endpoints_stall)
{
	if (provider_of(client)->uses_verbs)
		skip_on_this_provider("only soft sees a message that has no receive");

	DAT_SRQ_HANDLE srq = create_srq(server, 4);
	const struct srq_link link = connect_to_srq(client, server, srq);

	stall_requests(link.client);
	await_showing(getpid(), "[server.stalls[].cause] == [\"no-own-receive\"]");
	post_shared_receives(server, srq, 0, 1);
	expect_success(link.client->request_evd, 0);
	expect_success(link.server->recv_evd, 0);
	assert_shows(getpid(), "causes == []");
}

CONNECTED_TEST(completions_and_events_that_nobody_takes_are_named)
{
	DAT_EVD_HANDLE software = create_evd(server, EVD_LENGTH, DAT_EVD_SOFTWARE_FLAG);

	post_writes(client, server, 0, 3, NO_FLAGS);
	assert_ok(post_software_event(software, 1));
	await_showing(getpid(), "causes == [\"undequeued\", \"undequeued\"] and "
				"client.stalls[0].evd == client.endpoints[0].requests.evd and "
				"[.adapters[].evds[].queued | select(. > 0)] == [3, 1]");

	const char *text = look(getpid(), "").text;

	assert_says(text, "completions have lain undequeued for at least");
	assert_says(text, "events have lain undequeued for at least");
	expect_completions(client->request_evd, 0, 3, DAT_DTO_SUCCESS);
	expect_software_event(software, 1);
	assert_shows(getpid(), "causes == []");
}

PAIR_TEST(an_unanswered_request_is_named_at_both_ends)
{
	DAT_CR_HANDLE request = request_connection(client, server);

	await_showing(getpid(),
		      "causes == [\"connect-pending\", \"request-unanswered\"] and "
		      "server.connection_requests[0].qualifier == %u",
		      (unsigned int)server->qualifier);

	const char *text = look(getpid(), "").text;

	assert_says(text, "neither accepted nor rejected");
	assert_says(text, "its connect has waited");
	establish(client, server, request);
	assert_shows(getpid(), "causes == [] and server.connection_requests == []");
}

CHILD_ROLE(connect_to_parent)
{
	const struct side *side = open_side();
	struct introduction parent;

	channel_receive(PARENT_CHANNEL, &parent, sizeof(parent));
	assert_ok(
		try_connect_to(side->ep, (DAT_IA_ADDRESS_PTR)&parent.address, parent.qualifier, DAT_TIMEOUT_INFINITE));
	channel_await_end(PARENT_CHANNEL);
}

TEST(an_accept_that_the_requester_does_not_confirm_is_named)
{
	const struct side *side = open_listening_side();

	if (provider_of(side)->accept_needs_no_confirmation)
		skip_on_this_provider("an accept does not wait");

	const struct child *child = spawn_role("connect_to_parent");

	introduce_on(child->channel, side);

	DAT_CR_HANDLE request = expect_request(side);

	stop_child(child);
	assert_ok(dat_cr_accept(request, side->ep, 0, NULL));
	await_showing(getpid(), "causes == [\"accept-pending\"]");
	assert_null(strstr(look(getpid(), "").text, "peer unknown"));
	assert_says(look(getpid(), "").text, "the peer does not answer");
}

SIDE_TEST(a_stopped_peer_is_named_and_can_be_looked_at)
{
	const struct child_peer *peer = connect_to_child(side, "stay_connected");
	const pid_t pid = peer->child->pid;

	stop_child(peer->child);
	assert_shows(pid,
		     ".stopped and (client.endpoints[0] | .state == \"connected\" and .receives.outstanding == 1)");
	assert_says(look(pid, "").text, "is stopped. Its samples are old");
	if (provider_of(side)->uses_verbs)
		return; /* the device answers for a stopped process */
	/* A read may need no help from a peer on shared memory, and on TCP a send may lack only a receive. */
	assert_ok(is_on_shared_memory(side) ? post_send(side, 0, NO_FLAGS) : post_read(side, &peer->side, 0, NO_FLAGS));
	await_showing(getpid(), "causes == [\"peer-silent\"]");
	assert_says(look(getpid(), "").text, "the peer does not answer");
	assert_shows(pid, ".stopped");
	resume_child(peer->child);
	expect_success(side->request_evd, 0);
	assert_shows(getpid(), "causes == []");
}

CHILD_ROLE(deadlock)
{
	static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

	accept_parent();
	pthread_mutex_lock(&mutex);
	tell_partner();
	pthread_mutex_lock(&mutex);
}

SIDE_TEST(a_deadlocked_program_shows_what_it_has_left_undone)
{
	const pid_t pid = connect_to_child(side, "deadlock")->child->pid;

	post_sends(side, 0, 1);
	await_showing(pid, "causes == [\"undequeued\"] and (.stopped | not) and "
			   "client.endpoints[0].received.operations == 1");
}

TEST_IN_CHILD(a_fall_back_to_tcp_is_named_with_its_cause)
{
	set_environment("DAPL_SOFT_PATH", "auto");
	set_environment("DAPL_DBG_TYPE", "0");
	require(deny_family(AF_UNIX));

	const struct side *client = open_side();

	if (provider_of(client)->uses_verbs)
		return;
	connect_pair(client, open_listening_side());
	assert_shows(getpid(),
		     "causes == [\"tcp-fallback\", \"tcp-fallback\"] and client.endpoints[0].path == \"tcp\"");
	assert_says(look(getpid(), "").text, "fell back to TCP, because no Unix socket can be made");
}

CONNECTED_TEST(an_idle_program_shows_no_stall)
{
	post_receives(server, 0, 4);
	post_receives(client, 0, 4);
	post_writes(client, server, 4, 6, SUPPRESS);
	start_evd_waiter(server->recv_evd, 1);
	await_showing(getpid(), "all(.adapters[].endpoints[]; .receives.waited_ms > 4000)");
	assert_shows(getpid(), "causes == [] and client.endpoints[0].requests.outstanding == 2 and "
			       "[server.evds[] | select(.waiter).number] == [server.endpoints[0].receives.evd]");
	assert_says(look(getpid(), "").text, "shows no stall.");
	assert_ok(dat_evd_set_unwaitable(server->recv_evd));
}
