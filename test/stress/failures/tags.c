/* Each call for a resource fails in turn under tag queues. That may cost one connection, and nothing else. */
#include "test/stress/failures/attempt.h"
#include "test/stress/failures/trials.h"

enum {
	SHORT_SIZE = 64,
	/* Short, synchronous and large. The first of each is expected, and the second is not. */
	KINDS = 3,
	FEW_MESSAGES = 2 * KINDS,
	/* The others are short, and so many that the table of held messages has to grow. */
	MANY_MESSAGES = 40,
	/* Tags, cookies and slots for another connection of the same queues. */
	HELD_BYSTANDER = MANY_MESSAGES,
	AWAITED_BYSTANDER,
};

static const DATX_TAGQ_ATTR queue_attributes = { .slots = 4, .eager_size = SHORT_SIZE };

/* The queue's events go to the side's recv_evd. */
struct tagged {
	struct side *side;
	DATX_TAGQ_HANDLE tagq;
};

static void renew_tagged_ep(struct tagged end)
{
	struct side *side = end.side;

	assert_ok(dat_ep_free(side->ep));
	make(side->ep, datx_tag_ep_create(end.tagq, side->connect_evd, MANY_MESSAGES, &side->ep));
}

static struct tagged add_tags(struct side *side)
{
	struct tagged end = { .side = side };

	make(end.tagq, datx_tagq_create(side->pz, side->recv_evd, &queue_attributes, &end.tagq));
	renew_tagged_ep(end);
	return end;
}

/* An endpoint of the same queue, with connection events of its own. */
static struct tagged another_end_of(struct tagged end)
{
	end.side = sibling_of(end.side);
	end.side->connect_evd = create_evd(end.side, EVD_LENGTH, DAT_EVD_CONNECTION_FLAG);
	renew_tagged_ep(end);
	return end;
}

/* Each of these is refused if a failed call has left an object behind. */
static void creating(void)
{
	struct side *side = open_listening_side();

	begin_trial(0);

	const struct tagged end = add_tags(side);
	DAT_EP_HANDLE second;

	make(second, datx_tag_ep_create(end.tagq, side->connect_evd, 1, &second));
	assert_ok(dat_ep_free(second));
	assert_ok(dat_ep_free(side->ep));
	assert_ok(datx_tagq_free(end.tagq));
	assert_empty(side->recv_evd);
	close_side_gracefully(side);
}

TEST(while_creating_tag_queues)
{
	fail_each_call_of(creating);
	require(was_ever_failed("malloc") && was_ever_failed("reallocarray") && was_ever_failed("mmap"));
}

static bool is_synchronous(uint32_t number)
{
	return number < FEW_MESSAGES && number % KINDS == 1;
}

static bool is_large(uint32_t number)
{
	return number < FEW_MESSAGES && number % KINDS == 2;
}

static DATX_BUFFER buffer_of(const struct side *side, uint32_t number)
{
	return (DATX_BUFFER){ side->buffer.lmr, side->buffer.bytes + (size_t)number * SLOT_SIZE,
			      is_large(number) ? SLOT_SIZE : SHORT_SIZE };
}

static void send_numbered(struct tagged end, uint32_t number)
{
	const DATX_BUFFER from = buffer_of(end.side, number);

	fill_pattern(from.address, from.length, number);
	assert_ok(datx_tag_send(end.side->ep, &from, number, is_synchronous(number) ? DAT_TRUE : DAT_FALSE,
				(DAT_DTO_COOKIE){ .as_64 = number }, DAT_COMPLETION_DEFAULT_FLAG));
}

static void receive_numbered(struct tagged end, uint32_t number)
{
	const DATX_BUFFER to = buffer_of(end.side, number);

	memset(to.address, 0, to.length);
	assert_ok(datx_tag_recv(end.tagq, &to, &(DATX_MATCH){ .source = end.side->ep, .tag = number },
				(DAT_DTO_COOKIE){ .as_64 = number }));
}

static bool is_held(struct tagged end, uint32_t number)
{
	DATX_TAG_INFO info;

	return datx_tag_probe(end.tagq, &(DATX_MATCH){ .source = end.side->ep, .tag = number }, DAT_FALSE, &info) ==
	       DAT_SUCCESS;
}

static uint64_t bits_from(uint32_t first, uint32_t end)
{
	return (UINT64_C(1) << end) - (UINT64_C(1) << first);
}

/* Takes one event for each of those messages. Returns a bit for each that succeeded. */
static uint64_t take_events(struct tagged end, DAT_EVENT_NUMBER kind, uint64_t awaited)
{
	uint64_t succeeded = 0;

	while (awaited) {
		const DAT_DTO_COMPLETION_EVENT_DATA data =
			expect_event(end.side->recv_evd, kind).event_data.dto_completion_event_data;

		require(data.user_cookie.as_64 <= AWAITED_BYSTANDER);

		const uint32_t number = (uint32_t)data.user_cookie.as_64;
		const DATX_BUFFER buffer = buffer_of(end.side, number);
		const uint64_t bit = UINT64_C(1) << number;

		require(awaited & bit);
		awaited &= ~bit;
		if (data.status != DAT_DTO_SUCCESS)
			continue;
		assert_int_equal(data.transfered_length, buffer.length);
		require(has_pattern(buffer.address, buffer.length, number));
		succeeded |= bit;
	}
	assert_empty(end.side->recv_evd);
	return succeeded;
}

/* False if the connection broke. Then both ends have heard of that. */
static bool carries_messages(struct tagged client, struct tagged server, uint32_t count)
{
	const uint64_t all = bits_from(0, count);
	uint64_t eager_and_held = 0;

	for (uint32_t number = 0; number < KINDS; number++)
		receive_numbered(server, number);
	for (uint32_t number = 0; number < count; number++)
		send_numbered(client, number);
	/* The client's probe finds nothing, but it drives that queue. */
	assert_eventually(
		(is_held(client, 0), is_held(server, count - 1) || ep_state(server.side) == DAT_EP_STATE_DISCONNECTED));
	for (uint32_t number = KINDS; number < count; number++) {
		if (!is_large(number) && is_held(server, number))
			eager_and_held |= UINT64_C(1) << number;
		receive_numbered(server, number);
	}

	const uint64_t received = take_events(server, DATX_TAG_RECV_EVENT, all);
	const uint64_t sent = take_events(client, DATX_TAG_SEND_EVENT, all);

	assert_int_equal(received & eager_and_held, eager_and_held);
	if (received == all && sent == all)
		return true;
	for (uint32_t number = 0; number < count; number++) {
		if (is_synchronous(number) || is_large(number))
			require(!((sent & ~received) >> number & 1));
		/* The short messages that arrived have no gap. */
		if (!is_large(number) && !(received >> number & 1))
			assert_int_equal(received >> number, 0);
	}
	require(call_has_failed());
	expect_connection_end(client.side);
	expect_connection_end(server.side);
	return false;
}

static void connecting(void)
{
	const struct tagged client = add_tags(open_side()), server = add_tags(open_listening_side());

	begin_trial(0);
	if (connects(client.side, server.side, CONNECT_TIMEOUT) && carries_messages(client, server, FEW_MESSAGES))
		return;
	require(call_has_failed());

	const struct tagged new_client = another_end_of(client), new_server = another_end_of(server);

	require(connects(new_client.side, new_server.side, TEST_TIMEOUT) &&
		carries_messages(new_client, new_server, FEW_MESSAGES));
}

TEST(while_connecting_tagged_endpoints)
{
	fail_each_call_of(connecting);
	require(was_ever_failed(provider_of(open_side())->uses_verbs ? "ibv_modify_qp" : "accept4"));
}

static void passing_messages(void)
{
	const struct tagged client = add_tags(open_side()), server = add_tags(open_listening_side());
	const struct tagged other_client = another_end_of(client), other_server = another_end_of(server);
	const uint64_t held = UINT64_C(1) << HELD_BYSTANDER, awaited = UINT64_C(1) << AWAITED_BYSTANDER;

	connect_pair(client.side, server.side);
	connect_pair(other_client.side, other_server.side);
	receive_numbered(other_server, AWAITED_BYSTANDER);
	send_numbered(other_client, HELD_BYSTANDER);
	assert_int_equal(take_events(other_client, DATX_TAG_SEND_EVENT, held), held);
	assert_eventually(is_held(other_server, HELD_BYSTANDER));

	begin_trial(0);

	const bool has_survived = carries_messages(client, server, MANY_MESSAGES);

	stop_failing();
	send_numbered(other_client, AWAITED_BYSTANDER);
	receive_numbered(other_server, HELD_BYSTANDER);
	assert_int_equal(take_events(other_client, DATX_TAG_SEND_EVENT, awaited), awaited);
	assert_int_equal(take_events(other_server, DATX_TAG_RECV_EVENT, held | awaited), held | awaited);
	if (has_survived)
		return;
	assert_ok(dat_ep_reset(client.side->ep));
	assert_ok(dat_ep_reset(server.side->ep));
	connect_pair(client.side, server.side);
	require(carries_messages(client, server, MANY_MESSAGES));
}

TEST(while_passing_tagged_messages)
{
	fail_each_call_of(passing_messages);
	require(was_ever_failed("malloc") && was_ever_failed("calloc"));
}
