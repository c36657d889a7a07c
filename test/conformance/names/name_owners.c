/* A name has one owner, and lasts no longer than it. */
#include "test/conformance/names/bare_names.h"
#include "test/support/process.h"
#include "test/support/task.h"

#include <pthread.h>

enum {
	RACERS = 16
};

/* Without them the library publishes a name that is taken, as docs/names.md says. */
static bool has_unix_sockets(void)
{
	const int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

	return fd >= 0 && close(fd) == 0;
}

struct racer {
	struct side *side;
	const char *name;
	const union host *at;
	pthread_barrier_t *start;
	struct task *task;
};

static DAT_RETURN race(void *argument)
{
	const struct racer *racer = argument;

	pthread_barrier_wait(racer->start);
	return datx_name_publish(racer->side->psp, racer->name, &racer->at->any);
}

/* Each has its own adapter, so no mutex orders them. */
SIDE_TEST(one_of_16_racing_publishers_wins)
{
	const union host *at = host_of(side);
	struct racer *racers = scratch(RACERS * sizeof(*racers));
	pthread_barrier_t *start = scratch(sizeof(*start));
	const char *name = unique_name();
	const bool is_guarded = has_unix_sockets();
	size_t winners = 0;

	pthread_barrier_init(start, NULL, RACERS);
	/* In a suite that spans two hosts, every other adapter is on the wrong one. */
	for (size_t count = 0; count < RACERS;) {
		struct side *rival = open_listening_side();

		if (same_host(&host_of(rival)->any, &at->any))
			racers[count++] = (struct racer){ .side = rival, .name = name, .at = at, .start = start };
	}
	for (size_t i = 0; i < RACERS; i++)
		racers[i].task = start_task(race, &racers[i]);
	for (size_t i = 0; i < RACERS; i++) {
		const DAT_RETURN status = finish_task(racers[i].task);
		struct resolution *found = prepare_resolution(side, at, name, TEST_TIMEOUT);

		if (status != DAT_SUCCESS) {
			assert_error_type(status, is_guarded ? DAT_CONN_QUAL_IN_USE : DAT_CONN_QUAL_UNAVAILABLE);
			continue;
		}
		winners++;
		assert_ok(try_resolve(found));
		if (is_guarded)
			assert_leads_to(found, racers[i].side);
	}
	assert_in_range(winners, 1, is_guarded ? 1 : PORT_CHOICES);
}

struct child_name {
	char name[DATX_MAX_NAME_LENGTH + 1];
	union host host;
	DAT_CONN_QUAL qualifier;
};

static struct child_name publish_for_parent(void)
{
	const struct side *side = open_listening_side();
	struct child_name published = { .host = *host_of(side), .qualifier = side->qualifier };

	snprintf(published.name, sizeof(published.name), "%s", unique_name());
	assert_ok(datx_name_publish(side->psp, published.name, NULL));
	return published;
}

CHILD_ROLE(publish_and_stay)
{
	const struct child_name published = publish_for_parent();

	channel_send(PARENT_CHANNEL, &published, sizeof(published));
	channel_await_end(PARENT_CHANNEL);
}

PAIR_TEST(a_killed_publishers_name_is_free_at_once_and_others_live_on)
{
	const DAT_SOCK_ADDR *at = &host_of(server)->any;
	struct child *child = spawn_role("publish_and_stay");
	struct child_name *published = scratch(sizeof(*published));
	const char *other_name = unique_name();

	channel_receive(child->channel, published, sizeof(*published));

	/* In a suite that spans two hosts, the child is on the server's. */
	struct side *heir = sibling_of(server);
	struct resolution *found = prepare_resolution(client, &published->host, published->name, TEST_TIMEOUT);

	start_listening(heir);
	assert_ok(datx_name_publish(server->psp, other_name, at));
	assert_ok(try_resolve(found));
	assert_int_equal(found->qualifier, published->qualifier);
	if (has_unix_sockets())
		assert_error_type(datx_name_publish(heir->psp, published->name, at), DAT_CONN_QUAL_IN_USE);
	kill_child(child);
	assert_ok(datx_name_publish(heir->psp, published->name, at));
	assert_resolves(client, published->name, heir);
	assert_resolves(client, other_name, server);
}

static bool report_and_sleep(void *ready)
{
	return write(*(const int *)ready, "", 1) == 1 && pause() == 0;
}

SIDE_TEST(a_forked_child_keeps_neither_a_name_nor_its_port)
{
	struct name_ports *ports = take_ports(host_of(side), BASE_PORT);
	int ready[2];

	/* The child inherits the other seven, so the name has one port. */
	give_port_back(ports, 0);
	start_listening(side);
	assert_ok(datx_name_publish(side->psp, ports->name, NULL));
	require(pipe(ready) == 0);
	close_at_end(ready[0]);
	close_at_end(ready[1]);

	const struct child *child = fork_child(report_and_sleep, &ready[1]);

	require(read(ready[0], &(char){ 0 }, 1) == 1);
	assert_resolves(side, ports->name, side);
	assert_ok(datx_name_withdraw(side->psp));
	assert_ok(datx_name_publish(side->psp, ports->name, NULL));
	assert_resolves(side, ports->name, side);
	require(is_running(child));
}

SIDE_TEST(an_adapter_closes_abruptly_with_a_name_published_and_a_resolve_pending)
{
	struct name_ports *ports = take_ports(host_of(side), BASE_PORT);
	const char *name = unique_name();
	const union host *host = host_of(side);
	const size_t descriptors = count_descriptors();
	struct side *closing = open_listening_side();
	struct resolution *pending = prepare_resolution(closing, host, ports->name, DAT_TIMEOUT_INFINITE);

	assert_ok(datx_name_publish(closing->psp, name, NULL));

	struct task *task = start_task(try_resolve, pending);

	receive_datagram(ports->sockets[0], NULL);
	assert_resolves(side, name, closing);

	struct resolution *late = prepare_resolution(side, host_of(closing), name, QUIET_TIME);

	assert_ok(close_adapter(closing->ia, DAT_CLOSE_ABRUPT_FLAG));
	assert_error_type(finish_task(task), DAT_ABORT);
	assert_untouched(pending->address);
	assert_error_type(try_resolve(late), DAT_TIMEOUT_EXPIRED);
	assert_int_equal(count_descriptors(), descriptors);
}

static void *resolve_in_thread(void *resolution)
{
	try_resolve(resolution);
	return NULL;
}

SIDE_TEST(a_cancelled_resolve_leaves_no_socket)
{
	struct name_ports *ports = take_ports(host_of(side), BASE_PORT);
	struct resolution *pending = prepare_resolution(side, host_of(side), ports->name, TEST_TIMEOUT);
	const size_t descriptors = count_descriptors();
	pthread_t thread;
	void *result;

	skip_if_sanitized("the sanitizers lose track of a cancelled thread's stack");
	require(pthread_create(&thread, NULL, resolve_in_thread, pending) == 0);
	receive_datagram(ports->sockets[0], NULL);
	require(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0);
	require(result == PTHREAD_CANCELED);
	assert_int_equal(count_descriptors(), descriptors);
}
