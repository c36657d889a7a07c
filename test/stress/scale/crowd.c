/* Many connections at once, on descriptors that select() could not watch. */
#include "test/stress/scale/size.h"
#include "test/support/child.h"
#include "test/support/datagram.h"
#include "test/support/process.h"
#include "test/support/remote.h"
#include "test/support/suite.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/select.h>

enum {
	/* Connects or messages under way together. */
	BATCH = 25,
	MAX_UD_PEERS = 1000,
};

static void occupy_low_descriptors(void)
{
	struct rlimit limit;

	require(getrlimit(RLIMIT_NOFILE, &limit) == 0);
	limit.rlim_cur = limit.rlim_max;
	require(setrlimit(RLIMIT_NOFILE, &limit) == 0);
	while (close_at_end(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0)) < FD_SETSIZE)
		continue;
}

/* They share their EVDs. Both processes keep the two ends of a connection at the same index. */
struct crowd {
	struct side *members;
	size_t count;
};

static struct crowd make_crowd(const struct side *side)
{
	const DAT_EP_ATTR attributes = ep_attributes(2);
	const struct crowd crowd = { scratch(scale_of(side) * sizeof(*side)), scale_of(side) };

	for (size_t i = 0; i < crowd.count; i++) {
		crowd.members[i] = *side;
		assert_ok(try_create_ep(side, &attributes, &crowd.members[i].ep));
	}
	return crowd;
}

static void expect_events(DAT_EVD_HANDLE evd, uint32_t number)
{
	for (size_t i = 0; i < BATCH; i++)
		expect_event(evd, number);
}

/* One message on each connection of a batch, whose pattern tells which connection it was meant for. */
static void send_batch(const struct crowd *crowd, size_t first)
{
	await_partner();
	for (size_t i = first; i < first + BATCH; i++)
		post_sends(&crowd->members[i], i, i + 1);
	for (size_t i = 0; i < BATCH; i++)
		assert_int_equal(next_completion(crowd->members->request_evd).status, DAT_DTO_SUCCESS);
}

static void receive_batch(const struct crowd *crowd, size_t first)
{
	for (size_t i = first; i < first + BATCH; i++)
		post_receives(&crowd->members[i], i, i + 1);
	tell_partner();
	for (size_t i = 0; i < BATCH; i++) {
		const DAT_DTO_COMPLETION_EVENT_DATA completion = next_completion(crowd->members->recv_evd);

		assert_int_equal(completion.status, DAT_DTO_SUCCESS);
		assert_in_range(completion.user_cookie.as_64, first, first + BATCH - 1);
		assert_ptr_equal(completion.ep_handle, crowd->members[completion.user_cookie.as_64].ep);
	}
	require(slots_arrived(crowd->members, first, first + BATCH));
}

static void assert_all_disconnected(const struct crowd *crowd)
{
	for (size_t i = 0; i < crowd->count; i++)
		assert_int_equal(ep_state(&crowd->members[i]), DAT_EP_STATE_DISCONNECTED);
	assert_empty(crowd->members->connect_evd);
}

CHILD_ROLE(crowded_server)
{
	occupy_low_descriptors();

	const struct side *side = open_listening_side();
	const struct crowd crowd = make_crowd(side);

	introduce(side);
	for (size_t first = 0; first < crowd.count; first += BATCH) {
		for (size_t i = 0; i < BATCH; i++) {
			const DAT_CR_HANDLE cr = expect_request(side);
			size_t index;

			memcpy(&index, query_request(cr).private_data, sizeof(index));
			assert_in_range(index, first, first + BATCH - 1);
			assert_ok(dat_cr_accept(cr, crowd.members[index].ep, 0, NULL));
		}
		expect_events(side->connect_evd, DAT_CONNECTION_EVENT_ESTABLISHED);
	}
	for (size_t first = 0; first < crowd.count; first += BATCH) {
		receive_batch(&crowd, first);
		send_batch(&crowd, first);
	}
	for (size_t first = 0; first < crowd.count; first += BATCH) {
		tell_partner();
		expect_events(side->connect_evd, DAT_CONNECTION_EVENT_DISCONNECTED);
	}
	assert_all_disconnected(&crowd);
	await_partner();
}

CHILD_ROLE(crowded_client)
{
	occupy_low_descriptors();

	const struct side *side = open_side();
	const struct crowd crowd = make_crowd(side);
	struct introduction server;

	channel_receive(PARENT_CHANNEL, &server, sizeof(server));
	for (size_t first = 0; first < crowd.count; first += BATCH) {
		for (size_t i = first; i < first + BATCH; i++)
			assert_ok(dat_ep_connect(crowd.members[i].ep, (DAT_IA_ADDRESS_PTR)&server.address,
						 server.qualifier, TEST_TIMEOUT, sizeof(i), &i, DAT_QOS_BEST_EFFORT,
						 DAT_CONNECT_DEFAULT_FLAG));
		expect_events(side->connect_evd, DAT_CONNECTION_EVENT_ESTABLISHED);
	}
	for (size_t first = 0; first < crowd.count; first += BATCH) {
		send_batch(&crowd, first);
		receive_batch(&crowd, first);
	}
	for (size_t first = 0; first < crowd.count; first += BATCH) {
		await_partner();
		for (size_t i = first; i < first + BATCH; i++)
			assert_ok(dat_ep_disconnect(crowd.members[i].ep, DAT_CLOSE_GRACEFUL_FLAG));
		expect_events(side->connect_evd, DAT_CONNECTION_EVENT_DISCONNECTED);
	}
	assert_all_disconnected(&crowd);
	tell_partner();
}

TEST(every_connection_of_a_crowd_carries_its_own_messages)
{
	run_partners("crowded_server", "crowded_client");
}

TEST(one_datagram_endpoint_serves_a_crowd_of_peers)
{
	occupy_low_descriptors();

	const struct side *client = open_ud_side(), *server = open_ud_side();
	const size_t count = scale_of(server) < MAX_UD_PEERS ? scale_of(server) : MAX_UD_PEERS;
	struct {
		const struct side *side;
		struct exchange_ends ends;
	} *peers = scratch(count * sizeof(*peers));

	for (size_t i = 0; i < count; i++) {
		peers[i].side = ud_sibling_of(client, 2);
		peers[i].ends = exchange_handles(peers[i].side, server);
	}
	for (size_t i = 0; i < count; i++)
		assert_exchange_works(peers[i].side, server, peers[i].ends);
}
