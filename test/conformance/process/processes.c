/* Peers in other processes, their death, and fork. */
#include "test/support/child_peer.h"
#include "test/support/suite.h"

#include <stdlib.h>

CHILD_ROLE(echo)
{
	const struct side *side = accept_parent();

	tell_partner();
	expect_success(side->recv_evd, 0);
	assert_true(slots_arrived(side, 0, 2));
	assert_ok(post_send(side, 0, NO_FLAGS));
	expect_success(side->request_evd, 0);
	assert_ok(dat_ep_disconnect(side->ep, DAT_CLOSE_GRACEFUL_FLAG));
	expect_connection_event(side, DISCONNECTED);
}

SIDE_TEST(two_processes_exchange_data_and_part)
{
	struct child_peer *peer = connect_to_child(side, "echo");

	post_receives(side, 2, 3);
	post_writes(side, &peer->side, 1, 2, SUPPRESS);
	post_sends(side, 0, 1);
	expect_success(side->recv_evd, 2);
	assert_true(has_pattern(slot(side, 2), SLOT_SIZE, 0));
	expect_connection_event(side, DISCONNECTED);
	expect_clean_exit(peer->child);
}

SIDE_TEST(another_process_holds_its_qualifier_until_it_dies_if_it_has_the_same_address)
{
	struct child_peer *peer = connect_to_child(side, "stay_connected");

	if (!shares_qualifiers(side, (DAT_SOCK_ADDR *)&peer->introduction.address)) {
		assert_memory_not_equal(address_of(side), &peer->introduction.address, sizeof(struct sockaddr_in6));
		assert_ok(try_listen(side, peer->introduction.qualifier));
		return;
	}
	assert_status(try_listen(side, peer->introduction.qualifier), DAT_CONN_QUAL_IN_USE);
	kill_child(peer->child);
	assert_eventually(try_listen(side, peer->introduction.qualifier) == DAT_SUCCESS);
}

static struct side *open_impatient_side(void)
{
	notice_deaths_soon();
	return open_side();
}

static void assert_death_is_noticed(const struct side *side, const char *role)
{
	struct child_peer *peer = connect_to_child(side, role);

	post_receives(side, 0, 3);
	kill_child(peer->child);
	expect_connection_end(side);
	assert_flushed(side->recv_evd, 0, 3);
	expect_silence(side->connect_evd);
}

TEST(a_peers_death_ends_its_connection)
{
	assert_death_is_noticed(open_impatient_side(), "stay_connected");
}

/* On ucm this takes the default keep-alive's 30 seconds. */
TEST(an_idle_peers_death_is_noticed_with_no_keep_alive_setting)
{
	const DAT_TIMEOUT within_watchdog = 100 * SECOND;
	DAT_EVENT event;
	DAT_COUNT more;

	give_up_on_silence_soon();

	const struct side *side = open_side();

	kill_child(connect_to_child(side, "stay_connected")->child);
	assert_ok(dat_evd_wait(side->connect_evd, within_watchdog, 1, &event, &more));
	assert_int_equal(ep_state(side), DAT_EP_STATE_DISCONNECTED);
	assert_empty(side->request_evd);
}

TEST(an_endpoint_that_only_receives_notices_its_peers_death)
{
	struct side *side = open_impatient_side();
	DAT_EP_ATTR attributes = attributes_for(side, DEFAULT_DEPTH);

	attributes.max_request_dtos = attributes.max_request_iov = 0;
	side->request_evd = DAT_HANDLE_NULL;
	renew_ep(side, &attributes);
	assert_death_is_noticed(side, "stay_connected");
}

/* So it is for a moment with any fork in another thread. */
PAIR_TEST(a_disconnect_is_heard_though_a_child_has_copies_of_every_descriptor)
{
	for (int round = 0; round < 4; round++) {
		const struct side *ends[] = { sibling_of(client), sibling_of(server) };

		connect_pair(ends[0], ends[1]);
		clone_sleeping_child();
		disconnect_pair(ends[round % 2], ends[1 - round % 2],
				round / 2 ? DAT_CLOSE_GRACEFUL_FLAG : DAT_CLOSE_ABRUPT_FLAG);
	}
}

static bool outlive_parent(void *unused)
{
	(void)unused;
	if (write(PARENT_CHANNEL, "", 1) != 1)
		return false;
	channel_await_end(PARENT_CHANNEL);
	return true;
}

CHILD_ROLE(stay_connected_and_fork)
{
	accept_parent();
	fork_child(outlive_parent, NULL);
	channel_await_end(PARENT_CHANNEL);
}

TEST(a_peers_death_is_noticed_though_its_forked_child_lives_on)
{
	const struct side *side = open_impatient_side();

	/* The child inherits Soft-RoCE's mappings, which keep the queue pairs answering; ucm has no other sign. */
	if (provider_of(side)->learns_of_death_by_probe && is_soft_roce(side))
		skip_on_this_provider("Soft-RoCE answers for a dead parent");
	assert_death_is_noticed(side, "stay_connected_and_fork");
}

TEST(writes_to_a_dead_peer_complete_in_error)
{
	give_up_on_silence_soon();

	const struct side *side = open_side();
	struct child_peer *peer = connect_to_child(side, "stay_connected");

	kill_child(peer->child);
	post_writes(side, &peer->side, 0, 3, SUPPRESS);
	expect_connection_end(side);
	for (uint64_t n = 0; n < 3; n++) {
		const DAT_DTO_COMPLETION_EVENT_DATA data = next_completion(side->request_evd);

		assert_int_equal(data.user_cookie.as_64, n);
		assert_int_not_equal(data.status, DAT_DTO_SUCCESS);
	}
}

CHILD_ROLE(leave_a_request_unanswered)
{
	expect_request(listen_for_parent());
	tell_partner();
	channel_await_end(PARENT_CHANNEL);
}

TEST(a_listeners_death_ends_the_attempt_that_it_left_unanswered)
{
	const struct side *side = open_impatient_side();

	kill_child(start_connecting_to_child(side, "leave_a_request_unanswered")->child);

	const DAT_EVENT event = next_event(side->connect_evd);

	assert_int_not_equal(event.event_number, DAT_CONNECTION_EVENT_ESTABLISHED);
	assert_int_equal(ep_state(side), DAT_EP_STATE_DISCONNECTED);
	expect_silence(side->connect_evd);
}

CHILD_ROLE(exit_while_connected)
{
	accept_parent();
	tell_partner();
	exit(EXIT_SUCCESS);
}

TEST(a_process_may_exit_without_closing)
{
	const struct side *side = open_impatient_side();
	struct child_peer *peer = connect_to_child(side, "exit_while_connected");

	expect_clean_exit(peer->child);
	expect_connection_end(side);
}

static bool handles_are_invalid(void *argument)
{
	const struct side *side = argument;
	DAT_PZ_HANDLE pz;
	DAT_EVENT event;
	const DAT_RETURN statuses[] = {
		post_send(side, 0, NO_FLAGS),
		dat_evd_dequeue(side->recv_evd, &event),
		dat_ep_disconnect(side->ep, DAT_CLOSE_ABRUPT_FLAG),
		dat_psp_free(side->psp),
		dat_lmr_free(side->buffer.lmr),
		dat_pz_create(side->ia, &pz),
		dat_ia_close(side->ia, DAT_CLOSE_ABRUPT_FLAG),
	};

	for (size_t i = 0; i < COUNT_OF(statuses); i++)
		if (DAT_GET_TYPE(statuses[i]) != DAT_INVALID_HANDLE)
			return false;
	return true;
}

CONNECTED_TEST(a_forked_child_cannot_use_or_harm_its_parents_handles)
{
	expect_clean_exit(fork_child(handles_are_invalid, server));
	assert_connection_works(client, server);
	connect_pair(sibling_of(client), sibling_of(server));
	disconnect_pair(client, server, DAT_CLOSE_GRACEFUL_FLAG);
}

static bool touch_other_half(void *half)
{
	const bool inherited = has_pattern(half, SLOT_SIZE, 5);

	fill_pattern(half, SLOT_SIZE, 6);
	return inherited;
}

CONNECTED_TEST(a_forked_child_may_touch_the_rest_of_a_registered_page)
{
	const size_t half = (size_t)getpagesize() / 2;
	uint8_t *page = scratch_pages(2 * half);

	server->buffer = register_memory(server, page, half, ALL_RIGHTS);
	fill_pattern(page + half, SLOT_SIZE, 5);

	struct child *child = fork_child(touch_other_half, page + half);

	/* Were the page shared for copying on write, this store would part the parent from its registration. */
	page[2 * half - 1] = 1;
	expect_clean_exit(child);
	post_writes(client, server, 0, 1, NO_FLAGS);
	expect_success(client->request_evd, 0);
	assert_eventually(slots_arrived(server, 0, 1));
	assert_true(has_pattern(page + half, SLOT_SIZE, 5));
}
