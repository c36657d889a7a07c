/* A plain endpoint as the peer of a tagged one. It shows the bytes on the wire, and breaks the protocol in each way. */
#include "test/support/tag.h"

#include <endian.h>

#define HELLO_MARK UINT64_C(0x4454414701010000)
#define CREDIT_MARK UINT64_C(0x4454414701020000)
#define FIRST(kind, word) ((uint64_t)(kind) << 56 | (word))
#define PAIR(high, low) ((uint64_t)(high) << 32 | (low))

enum {
	OFFER = 1,
	DONE,
	EAGER,
	SYNC,
};

struct message {
	uint64_t words[4];
	size_t size;
};

/* 8 slots, an eager size of 64, a budget of 4 units, and 1 send. */
#define GOOD_HELLO                                                                                                     \
	{                                                                                                              \
		{ 0, HELLO_MARK, PAIR(8, 64), PAIR(4, 1) }, 32                                                         \
	}

/* The least budget is two eager messages of 64 bytes. */
static const DATX_TAGQ_ATTR attr = { .slots = 8, .eager_size = 64, .budget = 256 };

static void send_message(const struct side *plain, uint64_t n, const struct message *message)
{
	DAT_LMR_TRIPLET segment = local_segment(&plain->buffer, n * SLOT_SIZE, message->size);

	for (size_t i = 0; i < COUNT_OF(message->words); i++)
		((uint64_t *)slot(plain, n))[i] = htobe64(message->words[i]);
	assert_ok(dat_ep_post_send(plain->ep, message->size > 0, &segment, cookie_of(n), SUPPRESS));
}

static void expect_message(const struct side *plain, uint64_t n, struct message message)
{
	assert_int_equal(expect_success(plain->recv_evd, n).transfered_length, message.size);
	for (size_t i = 0; i < message.size / sizeof(uint64_t); i++)
		assert_int_equal(be64toh(((const uint64_t *)slot(plain, n))[i]), message.words[i]);
}

enum {
	FIRST_RECEIVE = 32,
	RECEIVES = 8,
};

static const struct message our_hello = { { 0, HELLO_MARK, PAIR(8, 64), PAIR(4, MAX_SENDS) }, 32 };

TEST(a_plain_acceptor_sees_one_hello_and_nothing_more)
{
	const struct side *tagged = open_tagged_side(&attr), *plain = open_listening_side();

	post_receives(plain, FIRST_RECEIVE, FIRST_RECEIVE + RECEIVES);
	connect_pair(tagged, plain);
	send_tagged(tagged, 0, 1, 8);
	expect_message(plain, FIRST_RECEIVE, our_hello);
	expect_silence(plain->recv_evd);
	disconnect_pair(plain, tagged, DAT_CLOSE_ABRUPT_FLAG);
	expect_tag_event(tagged, true, 0, DAT_DTO_ERR_FLUSHED);
}

static const struct side *connect_plain_to(const struct side *tagged, bool greets)
{
	const struct side *plain = open_side();

	post_receives(plain, FIRST_RECEIVE, FIRST_RECEIVE + RECEIVES);
	connect_pair(plain, tagged);
	if (greets) {
		send_message(plain, 0, &(struct message)GOOD_HELLO);
		expect_message(plain, FIRST_RECEIVE, our_hello);
	}
	return plain;
}

TEST(each_kind_of_message_has_the_documented_bytes)
{
	const struct side *tagged = open_tagged_side(&attr), *plain = connect_plain_to(tagged, true);
	const uint64_t source = PAIR(tagged->buffer.rmr_context, 65);

	receive_tagged(tagged, 0, (DATX_MATCH){ .tag = 7 });
	send_message(plain, 1, &(struct message){ { FIRST(SYNC, 99), 7 }, 16 });
	expect_message(plain, FIRST_RECEIVE + 1, (struct message){ { FIRST(DONE, 99), 7, 0, 0 }, 32 });
	expect_received(tagged, 0, 0, 0);

	send_tagged(tagged, 1, 8, 0);
	expect_message(plain, FIRST_RECEIVE + 2, (struct message){ { FIRST(EAGER, 1 << 20 | 1), 8 }, 16 });
	expect_sent(tagged, 1);

	send_tagged(tagged, 2, 9, 65);
	assert_int_equal(expect_success(plain->recv_evd, FIRST_RECEIVE + 3).transfered_length, 32);

	const uint64_t *offer = (const uint64_t *)slot(plain, FIRST_RECEIVE + 3);
	const uint32_t number = (uint32_t)be64toh(offer[0]);

	assert_true(be64toh(offer[0]) == FIRST(OFFER, number) && be64toh(offer[1]) == 9);
	assert_true(be64toh(offer[2]) == (uintptr_t)area(tagged, 2) && be64toh(offer[3]) == source);
	send_message(plain, 2, &(struct message){ { FIRST(DONE, number), 9, (uintptr_t)area(tagged, 2), source }, 32 });
	expect_sent(tagged, 2);

	receive_tagged(tagged, 3, (DATX_MATCH){ .tag = 6 });
	send_message(plain, 3, &(struct message){ { FIRST(EAGER, 0), 6 }, 17 });
	expect_message(plain, FIRST_RECEIVE + 4, (struct message){ { FIRST(0, 2 << 20 | 2), CREDIT_MARK }, 16 });
}

struct offence {
	bool greets;
	struct message messages[3]; /* after the first, only those that have a size */
};

TEST(a_peer_that_breaks_the_protocol_breaks_its_own_connection_alone)
{
	static const struct offence offences[] = {
		{ false, { { { 0 }, 0 } } },
		{ false, { { { FIRST(EAGER, 0) }, 16 } } },
		{ false, { { { 0, HELLO_MARK + (1 << 24), PAIR(8, 64), PAIR(4, 1) }, 32 } } },
		{ false, { { { 0, HELLO_MARK, PAIR(1, 64), PAIR(4, 1) }, 32 } } },
		{ true, { GOOD_HELLO } },
		{ true, { { { FIRST(SYNC + 1, 0) }, 16 } } },
		{ true, { { { FIRST(EAGER, UINT64_C(1) << 32) }, 16 } } },
		{ true, { { { FIRST(OFFER, 0) }, 31 } } },
		{ true, { { { FIRST(DONE, 0) }, 32 } } },
		{ true, { { { FIRST(0, 1), CREDIT_MARK }, 16 } } },
		{ true, { { { FIRST(EAGER, 1 << 20) }, 16 } } },
		{ true, { { { FIRST(EAGER, 0) }, 16 + 65 } } },
		{ true, { { { FIRST(OFFER, 0) }, 32 }, { { FIRST(OFFER, 1) }, 32 } } },
		{ true, { { { FIRST(EAGER, 0) }, 80 }, { { FIRST(EAGER, 0) }, 80 }, { { FIRST(EAGER, 0) }, 16 } } },
	};
	const struct side *server = open_tagged_side(&attr), *bystander = open_tagged_side(NULL);

	connect_pair(bystander, server);
	for (const struct offence *offence = offences; offence < offences + COUNT_OF(offences); offence++) {
		const struct side *victim = tagged_sibling_of(server),
				  *plain = connect_plain_to(victim, offence->greets);

		for (size_t i = 0; i < COUNT_OF(offence->messages) && (i == 0 || offence->messages[i].size); i++)
			send_message(plain, 1 + i, &offence->messages[i]);
		expect_connection_event(victim, BROKEN);
		assert_ok(dat_ep_free(victim->ep));
		assert_ok(close_adapter(plain->ia, DAT_CLOSE_ABRUPT_FLAG));

		receive_tagged(server, 0, (DATX_MATCH){ .ignore = ANY_TAG });
		send_tagged(bystander, 1, 1, 8);
		expect_received(server, 0, 1, 8);
		expect_sent(bystander, 1);
	}
}

TEST(an_offer_under_a_wrong_key_fails_its_receive_and_its_connection)
{
	const struct side *tagged = open_tagged_side(&attr), *plain = connect_plain_to(tagged, true);

	receive_tagged(tagged, 0, (DATX_MATCH){ 0 });
	send_message(plain, 1,
		     &(struct message){ { FIRST(OFFER, 0), 0, 4096, PAIR(plain->buffer.rmr_context, 100) }, 32 });
	expect_connection_end(tagged);

	const DAT_EVENT event = next_event(tagged->recv_evd);

	assert_int_not_equal(tag_event_of(&event).transfer.status, DAT_DTO_SUCCESS);
	assert_true(bytes_are(area(tagged, 0), LONG_SIZE, 0));
}
