/* A client is killed at each stage of its connection. The server is told once, and goes on serving. */
#include "test/support/child.h"
#include "test/support/remote.h"
#include "test/support/suite.h"

#include <stdio.h>
#include <stdlib.h>

/* What the victim does once it is connected. */
enum deed {
	NOTHING,
	SEND_FOR_EVER,
	READ_FOR_EVER,
	START_A_DISCONNECT_THAT_CANNOT_END,
	DISCONNECT_AND_DIE,
};

static size_t transfer_size(const struct side *side)
{
	return provider_of(side)->uses_verbs ? 64 << 10 : 4 << 20;
}

static void transfer_for_ever(const struct side *side, const struct buffer *peer_buffer, enum deed deed)
{
	const DAT_RMR_TRIPLET remote = remote_segment(peer_buffer, 0, transfer_size(side));
	DAT_LMR_TRIPLET local = local_segment(&side->buffer, 0, transfer_size(side));

	fill_pattern(side->buffer.bytes, transfer_size(side), 1);
	for (uint64_t n = 0;; n++) {
		assert_ok(deed == SEND_FOR_EVER
				  ? dat_ep_post_send(side->ep, 1, &local, cookie_of(n), NO_FLAGS)
				  : dat_ep_post_rdma_read(side->ep, 1, &local, cookie_of(n), &remote, NO_FLAGS));
		if (n == 3)
			tell_partner();
		if (n >= 3)
			expect_success(side->request_evd, n - 3);
	}
}

CHILD_ROLE(victim)
{
	struct side *side = open_side();
	struct introduction server;
	struct side servers_memory;
	enum deed deed;

	side->buffer = create_buffer(side, transfer_size(side), ALL_RIGHTS);
	channel_receive(PARENT_CHANNEL, &server, sizeof(server));
	channel_receive(PARENT_CHANNEL, &deed, sizeof(deed));
	assert_ok(
		try_connect_to(side->ep, (DAT_IA_ADDRESS_PTR)&server.address, server.qualifier, DAT_TIMEOUT_INFINITE));
	channel_send(PARENT_CHANNEL, &side->buffer, sizeof(side->buffer));
	expect_connection_event(side, ESTABLISHED);
	if (deed == SEND_FOR_EVER || deed == READ_FOR_EVER)
		transfer_for_ever(side, &server.buffer, deed);
	if (deed == START_A_DISCONNECT_THAT_CANNOT_END) {
		servers_memory.buffer = server.buffer;
		stall_requests(side);
		post_writes(side, &servers_memory, 1, 2, NO_FLAGS);
	}
	if (deed != NOTHING)
		assert_ok(dat_ep_disconnect(side->ep, DAT_CLOSE_GRACEFUL_FLAG));
	if (deed == DISCONNECT_AND_DIE)
		_exit(EXIT_FAILURE);
	tell_partner();
	channel_await_end(PARENT_CHANNEL);
}

struct scene {
	struct side *server;
	struct child *victim;
	/* Has only the victim's buffer. */
	struct side victims_memory;
	uint64_t receives, requests;
	uint64_t time_of_death;
	bool may_be_established_late;
};

/* Returns once the victim has called dat_ep_connect. */
static struct scene *set_scene(enum deed deed)
{
	struct scene *scene = scratch(sizeof(*scene));

	notice_deaths_soon();
	set_environment("DAPL_UCM_RTU_TIME", "200");
	scene->server = open_listening_side();
	scene->server->buffer = create_buffer(scene->server, transfer_size(scene->server), ALL_RIGHTS);
	scene->victim = spawn_role("victim");
	introduce_on(scene->victim->channel, scene->server);
	channel_send(scene->victim->channel, &deed, sizeof(deed));
	channel_receive(scene->victim->channel, &scene->victims_memory.buffer, sizeof(struct buffer));
	return scene;
}

static void offer_receives(struct scene *scene, uint64_t count)
{
	DAT_LMR_TRIPLET local = local_segment(&scene->server->buffer, 0, transfer_size(scene->server));

	while (scene->receives < count)
		assert_ok(dat_ep_post_recv(scene->server->ep, 1, &local, cookie_of(scene->receives++), NO_FLAGS));
}

/* Returns once the victim is at its deed. */
static struct scene *set_connected_scene(enum deed deed, uint64_t receives)
{
	struct scene *scene = set_scene(deed);
	char ready;

	offer_receives(scene, receives);
	assert_ok(dat_cr_accept(expect_request(scene->server), scene->server->ep, 0, NULL));
	expect_connection_event(scene->server, ESTABLISHED);
	if (deed != DISCONNECT_AND_DIE)
		channel_receive(scene->victim->channel, &ready, 1);
	return scene;
}

static void kill_victim(struct scene *scene)
{
	scene->time_of_death = now();
	kill_child(scene->victim);
}

/* They are queued already, in order, and none succeeds after one that failed. */
static void assert_all_completed(DAT_EVD_HANDLE evd, uint64_t count)
{
	bool failed = false;

	for (uint64_t n = 0; n < count; n++) {
		DAT_EVENT event;
		const DAT_DTO_COMPLETION_EVENT_DATA *data = &event.event_data.dto_completion_event_data;

		assert_ok(dat_evd_dequeue(evd, &event));
		assert_int_equal(data->user_cookie.as_64, n);
		assert_false(failed && data->status == DAT_DTO_SUCCESS);
		failed = data->status != DAT_DTO_SUCCESS;
	}
	assert_empty(evd);
}

static void assert_still_serves(const struct side *server)
{
	const struct side *client = open_side();

	assert_ok(dat_ep_reset(server->ep));
	connect_pair(client, server);
	assert_connection_works(client, server);
}

/* The delay is printed and not judged, since it depends on what else the machine does. */
static void assert_survives(struct scene *scene)
{
	const struct side *server = scene->server;
	DAT_EVENT_NUMBER end = next_event(server->connect_evd).event_number;

	if (scene->may_be_established_late && end == DAT_CONNECTION_EVENT_ESTABLISHED)
		end = next_event(server->connect_evd).event_number;
	printf("told after %.1f ms\n", (double)(now() - scene->time_of_death) / MILLISECOND);
	assert_true(end == DAT_CONNECTION_EVENT_DISCONNECTED || end == DAT_CONNECTION_EVENT_BROKEN ||
		    end == DAT_CONNECTION_EVENT_ACCEPT_COMPLETION_ERROR);
	assert_all_completed(server->recv_evd, scene->receives);
	assert_all_completed(server->request_evd, scene->requests);
	expect_silence(server->connect_evd);
	assert_still_serves(server);
}

TEST(a_server_survives_a_client_that_dies_as_its_connect_returns)
{
	struct scene *scene = set_scene(NOTHING);
	DAT_EVENT event;
	DAT_COUNT more;

	kill_victim(scene);
	if (dat_evd_wait(scene->server->cr_evd, 10 * QUIET_TIME, 1, &event, &more) == DAT_SUCCESS)
		assert_ok(dat_cr_reject(event.event_data.cr_arrival_event_data.cr_handle, 0, NULL));
	assert_still_serves(scene->server);
}

TEST(a_server_survives_a_client_that_dies_before_the_accept)
{
	struct scene *scene = set_scene(NOTHING);
	DAT_CR_HANDLE cr = expect_request(scene->server);

	offer_receives(scene, 2);
	kill_victim(scene);
	scene->may_be_established_late = provider_of(scene->server)->cannot_withdraw_request;
	assert_ok(dat_cr_accept(cr, scene->server->ep, 0, NULL));
	assert_survives(scene);
}

TEST(a_server_survives_a_client_that_dies_before_it_confirms_the_accept)
{
	struct scene *scene = set_scene(NOTHING);
	DAT_CR_HANDLE cr = expect_request(scene->server);

	offer_receives(scene, 2);
	stop_child(scene->victim);
	assert_ok(dat_cr_accept(cr, scene->server->ep, 0, NULL));
	if (provider_of(scene->server)->accept_needs_no_confirmation)
		expect_connection_event(scene->server, ESTABLISHED);
	expect_silence(scene->server->connect_evd);
	kill_victim(scene);
	assert_survives(scene);
}

static void assert_survives_death_during(enum deed deed, uint64_t receives)
{
	struct scene *scene = set_connected_scene(deed, receives);

	kill_victim(scene);
	assert_survives(scene);
}

TEST(a_server_with_a_keep_alive_learns_of_an_idle_clients_death_without_posting)
{
	set_environment("DAPL_KEEPALIVE_MS", "50");
	assert_survives_death_during(NOTHING, 2);
}

TEST(a_server_survives_a_client_that_dies_while_it_sends)
{
	assert_survives_death_during(SEND_FOR_EVER, DEFAULT_DEPTH);
}

SIDE_TEST(a_server_survives_a_client_that_dies_while_its_sends_wait_for_receives)
{
	need_sends_that_wait(side);
	assert_survives_death_during(SEND_FOR_EVER, 0);
}

TEST(a_server_survives_a_client_that_dies_while_it_reads)
{
	assert_survives_death_during(READ_FOR_EVER, 2);
}

SIDE_TEST(a_server_survives_a_client_that_dies_while_its_disconnect_is_pending)
{
	need_sends_that_wait(side);
	assert_survives_death_during(START_A_DISCONNECT_THAT_CANNOT_END, 0);
}

TEST(a_server_survives_a_client_that_dies_as_its_disconnect_returns)
{
	struct scene *scene = set_connected_scene(DISCONNECT_AND_DIE, 2);

	scene->time_of_death = now();
	assert_false(exits_cleanly(scene->victim));
	assert_survives(scene);
}

TEST(a_server_survives_a_client_that_dies_while_it_is_written_to_and_read_from)
{
	struct scene *scene = set_connected_scene(NOTHING, 2);
	const struct side *server = scene->server;
	const DAT_RMR_TRIPLET remote = remote_segment(&scene->victims_memory.buffer, 0, transfer_size(server));
	DAT_LMR_TRIPLET local = local_segment(&server->buffer, 0, transfer_size(server));

	for (; scene->requests < 8; scene->requests++)
		assert_ok((scene->requests % 2 ? dat_ep_post_rdma_read : dat_ep_post_rdma_write)(
			server->ep, 1, &local, cookie_of(scene->requests), &remote, NO_FLAGS));
	kill_victim(scene);
	assert_survives(scene);
}

TEST(a_server_survives_a_client_that_dies_while_the_servers_disconnect_is_pending)
{
	struct scene *scene = set_connected_scene(NOTHING, 2);

	stall_requests(scene->server);
	post_writes(scene->server, &scene->victims_memory, 1, 2, NO_FLAGS);
	scene->requests = 2;
	assert_ok(dat_ep_disconnect(scene->server->ep, DAT_CLOSE_GRACEFUL_FLAG));
	assert_int_equal(ep_state(scene->server), DAT_EP_STATE_DISCONNECT_PENDING);
	kill_victim(scene);
	assert_survives(scene);
}
