/* Requests that are cancelled the moment they have left. */
#include <rdma/rdma_cma.h>
#include <sched.h>
#include <stdatomic.h>

#include "test/support/guest/fake_verbs.h"
#include "test/support/suite.h"

enum {
	ROUNDS = 100,
	HANDLING_TIME = 250 * MILLISECOND,
};

static atomic_uint requests_sent;
/* If not 0, the next request names this QP, as if the device were about to give its number out again. */
static atomic_uint next_qp_number;
/* Of the last request. */
static struct rdma_cm_id *_Atomic requesting_id;
static _Atomic uint64_t sent_at, destroyed_at;

static void note_request(struct rdma_cm_id *id, struct rdma_conn_param *conn_param)
{
	const uint32_t qp_number = atomic_exchange(&next_qp_number, 0);

	if (qp_number)
		conn_param->qp_num = qp_number;
	destroyed_at = 0;
	sent_at = now();
	requesting_id = id;
	requests_sent++;
}

static void note_destruction(const struct rdma_cm_id *id)
{
	if (id == requesting_id && !destroyed_at)
		destroyed_at = now();
}

static void watch_ids(void)
{
	fake_verbs()->connecting = note_request;
	fake_verbs()->destroying_id = note_destruction;
}

static void connect_and_cancel(const struct side *client, const struct side *server)
{
	const unsigned before = requests_sent;

	assert_ok(try_connect(client, server));
	while (requests_sent == before)
		sched_yield();
	assert_ok(dat_ep_disconnect(client->ep, DAT_CLOSE_ABRUPT_FLAG));
	expect_connection_event(client, DISCONNECTED);
}

/* Destroying the id is what sends the REJ. */
TEST(the_cancel_of_an_unanswered_request_keeps_its_distance_even_at_a_close)
{
	watch_ids();

	const struct side *server = open_listening_side();
	const struct side *client = open_side();

	connect_and_cancel(client, server);
	assert_eventually(destroyed_at != 0);
	assert_true(destroyed_at - sent_at >= HANDLING_TIME);

	connect_and_cancel(sibling_of(client), server);
	assert_ok(close_adapter(client->ia, DAT_CLOSE_ABRUPT_FLAG));
	assert_true(destroyed_at >= sent_at + HANDLING_TIME);
}

/* The kernel loses a cancel only now and then, and the accept would stay pending for a minute. */
TEST(an_accept_ends_though_its_request_was_cancelled_as_it_left)
{
	watch_ids();

	struct side *client = open_side();
	struct side *server = open_listening_side();
	int accepted = 0;

	for (int round = 0; round < ROUNDS; round++) {
		DAT_EVENT event;
		DAT_COUNT more;

		connect_and_cancel(client, server);
		renew_ep(client, NULL);
		/* A cancel may come in time to withdraw the request. */
		if (dat_evd_wait(server->cr_evd, QUIET_TIME, 1, &event, &more) != DAT_SUCCESS)
			continue;
		assert_ok(dat_cr_accept(event.event_data.cr_arrival_event_data.cr_handle, server->ep, 0, NULL));
		expect_connection_event(server, ACCEPT_COMPLETION_ERROR);
		renew_ep(server, NULL);
		accepted++;
	}
	assert_true(accepted > 0);
}

/* The acceptor's kernel refuses a request from a QP that has another under way. */
TEST(a_cancelled_request_does_not_block_the_next_owner_of_its_qp_number)
{
	watch_ids();

	const struct fake_verbs *fake = fake_verbs();
	const struct side *server = open_listening_side();
	const struct side *first = open_side();
	const struct side *second = sibling_of(first);

	next_qp_number = fake->last_qp->qp_num;
	request_connection(first, server);
	assert_ok(dat_ep_disconnect(first->ep, DAT_CLOSE_ABRUPT_FLAG));
	expect_connection_event(first, DISCONNECTED);
	connect_pair(second, server);
	assert_connection_works(second, server);
}
