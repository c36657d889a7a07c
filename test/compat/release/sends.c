/* Checked sends between this build and the release. */
#include "test/compat/release/pairing.h"
#include "test/support/srq.h"
#include "test/support/suite.h"

enum {
	MESSAGES = 40,
	LARGEST = 700001,
	/* Each of the others is suppressed. */
	SIGNALLED_EVERY = 4,
};

/* They add up to more than 7 MiB, which is more than a window. */
static size_t size_of(uint64_t n)
{
	static const size_t sizes[] = { 0, 8, 3000, 256 << 10, LARGEST };

	return sizes[n % COUNT_OF(sizes)];
}

static DAT_LMR_TRIPLET place_of(const struct buffer *buffer, uint64_t n, size_t size)
{
	return local_segment(buffer, n * LARGEST, size);
}

struct end {
	struct side *side;
	DAT_SRQ_HANDLE srq;
	struct buffer outbox, inbox;
};

static struct end connect_end(bool shares)
{
	struct end end = { .side = open_side() };

	end.srq = shares ? create_srq(end.side, MESSAGES) : DAT_HANDLE_NULL;
	end.outbox = create_buffer(end.side, (size_t)MESSAGES * LARGEST, ALL_RIGHTS);
	end.inbox = create_buffer(end.side, (size_t)MESSAGES * LARGEST, ALL_RIGHTS);
	connect_to_partner(end.side, MESSAGES, end.srq);
	return end;
}

static bool is_signalled(uint64_t n)
{
	return n % SIGNALLED_EVERY == SIGNALLED_EVERY - 1;
}

static void send_all(const struct end *end)
{
	for (uint64_t n = 0; n < MESSAGES; n++) {
		DAT_LMR_TRIPLET message = place_of(&end->outbox, n, size_of(n));

		fill_pattern(end->outbox.bytes + n * LARGEST, size_of(n), n);
		assert_ok(dat_ep_post_send(end->side->ep, size_of(n) != 0, &message, cookie_of(n),
					   is_signalled(n) ? NO_FLAGS : SUPPRESS));
	}
}

static void expect_all_sent(const struct end *end)
{
	for (uint64_t n = SIGNALLED_EVERY - 1; n < MESSAGES; n += SIGNALLED_EVERY)
		assert_int_equal(expect_success(end->side->request_evd, n).transfered_length, size_of(n));
}

static void offer_receive(const struct end *end, uint64_t n)
{
	DAT_LMR_TRIPLET room = place_of(&end->inbox, n, LARGEST);

	memset(end->inbox.bytes + n * LARGEST, 0, size_of(n));
	assert_ok(end->srq ? dat_srq_post_recv(end->srq, 1, &room, cookie_of(n))
			   : dat_ep_post_recv(end->side->ep, 1, &room, cookie_of(n), NO_FLAGS));
}

static void expect_message(const struct end *end, uint64_t n)
{
	assert_int_equal(expect_success(end->side->recv_evd, n).transfered_length, size_of(n));
	assert_true(has_pattern(end->inbox.bytes + n * LARGEST, size_of(n), n));
}

static void meet_partner(void)
{
	tell_partner();
	await_partner();
}

/* Both ends send at once: first to receives that are posted, and then to ones that come late and singly. */
static void exchange_messages(const struct end *end)
{
	for (uint64_t n = 0; n < MESSAGES; n++)
		offer_receive(end, n);
	meet_partner();
	send_all(end);
	for (uint64_t n = 0; n < MESSAGES; n++)
		expect_message(end, n);
	expect_all_sent(end);

	send_all(end);
	pause_for(QUIET_TIME);
	/* The release completes a send when its socket has taken it. */
	if (!runs_on_release())
		assert_empty(end->side->request_evd);
	meet_partner();
	for (uint64_t n = 0; n < MESSAGES; n++) {
		offer_receive(end, n);
		expect_message(end, n);
	}
	expect_all_sent(end);
	meet_partner();
}

CHILD_ROLE(exchange_with_own_receives)
{
	const struct end end = connect_end(false);

	exchange_messages(&end);
}

CHILD_ROLE(exchange_with_shared_receives)
{
	const struct end end = connect_end(true);

	exchange_messages(&end);
}

TEST(sends_of_more_than_a_window_arrive_each_way_in_early_and_in_late_receives)
{
	run_in_each_pairing("exchange_with_own_receives", "exchange_with_own_receives");
}

TEST(sends_of_more_than_a_window_arrive_with_a_shared_queue_at_either_end)
{
	run_in_each_pairing("exchange_with_shared_receives", "exchange_with_own_receives");
}
