/* Posts of layouts that are refused, and change nothing. */
#include "test/support/datagram.h"
#include "test/support/layout.h"
#include "test/support/tag.h"

#define MOST_BYTES (UINT32_C(1) << 31)

#define assert_refused(...) assert_refused_at(HERE, __VA_ARGS__)
static void assert_refused_at(struct place place, const struct side *side, const DATX_LAYOUT *local,
			      const DATX_LAYOUT *remote, DAT_SEG_LENGTH asked, DAT_RETURN_TYPE type)
{
	static const DAT_DTOS operations[] = { WRITE_LAYOUT, READ_LAYOUT };

	for (size_t i = 0; i < COUNT_OF(operations); i++) {
		DAT_SEG_LENGTH length = asked;

		check_status(place, "post_layout",
			     post_layout(side, operations[i], local, remote, &length, 0, NO_FLAGS),
			     ERROR_STATUS(type, 0), ~(DAT_RETURN)DAT_SUBTYPE_MASK);
		if (length != asked)
			fail_at(place, "the length was changed");
	}
}

/* A write or a read that got through would make the two first slots agree. */
static void connect_for_refusals(struct side *client, const struct side *server)
{
	connect_with_depth(client, server, 1);
	fill_pattern(slot(client, 0), SLOT_SIZE, 0);
}

/* The queue's one place is still free. */
static void assert_nothing_was_posted(const struct side *client, const struct side *server)
{
	assert_connection_works(client, server);
	assert_empty(client->request_evd);
	assert_true(has_pattern(slot(client, 0), SLOT_SIZE, 0) && bytes_are(slot(server, 0), SLOT_SIZE, 0));
}

/* Each fault lies beyond the one byte that is asked for. */
static void assert_malformed_are_refused(const struct side *side, DATX_LAYOUT good, const DATX_LAYOUT *other,
					 bool is_local)
{
	const DATX_RUN run = good.runs[0];
	DATX_RUN *many = scratch((DATX_MAX_RUNS + 1) * sizeof(*many));
	const DATX_RUN empty[] = { run, { run.address, 0, 0, run.key } };
	const DATX_RUN past_the_end[] = { run, { UINT64_MAX - 3, 0, 8, run.key } };
	const DATX_RUN wide = { run.address, UINT64_C(1) << 63, 8, run.key };
	const DATX_RUN backwards = { run.address, (DAT_UINT64)-8, 8, run.key };
	const DATX_RUN longest[] = { { run.address, 0, UINT32_MAX, run.key }, { run.address, 0, UINT32_MAX, run.key } };
	const DATX_LAYOUT malformed[] = {
		{ NULL, 1, 1, 0 },  { &run, 0, 1, 0 },	     { many, DATX_MAX_RUNS + 1, 1, 0 },
		{ &run, 1, 0, 0 },  { empty, 2, 1, 0 },	     { past_the_end, 2, 1, 0 },
		{ &wide, 1, 3, 0 }, { &backwards, 1, 2, 0 }, { longest, 2, UINT32_MAX, 0 },
	};

	for (size_t i = 0; i <= DATX_MAX_RUNS; i++)
		many[i] = run;
	for (const DATX_LAYOUT *bad = malformed; bad < malformed + COUNT_OF(malformed); bad++)
		assert_refused(side, is_local ? bad : other, is_local ? other : bad, 1, DAT_INVALID_PARAMETER);
}

PAIR_TEST(a_malformed_layout_is_refused_at_either_end)
{
	const DATX_LAYOUT local = local_column(&client->buffer, 8, 16, 4),
			  remote = remote_column(&server->buffer, 8, 16, 4);

	connect_for_refusals(client, server);
	assert_malformed_are_refused(client, local, &remote, true);
	assert_malformed_are_refused(client, remote, &local, false);
	assert_nothing_was_posted(client, server);
}

PAIR_TEST(a_post_of_a_layout_needs_its_arguments)
{
	const DATX_LAYOUT local = local_column(&client->buffer, 8, 16, 4),
			  remote = remote_column(&server->buffer, 8, 16, 4);
	const struct side *freed = sibling_of(client);
	DAT_SEG_LENGTH length = 8;

	connect_for_refusals(client, server);
	assert_bad_argument(post_layout(client, WRITE_LAYOUT, NULL, &remote, &length, 0, NO_FLAGS), 2);
	assert_bad_argument(post_layout(client, READ_LAYOUT, &local, NULL, &length, 0, NO_FLAGS), 3);
	assert_bad_argument(post_layout(client, WRITE_LAYOUT, &local, &remote, NULL, 0, NO_FLAGS), 4);
	assert_refused(client, &local, &remote, 0, DAT_INVALID_PARAMETER);
	assert_ok(dat_ep_free(freed->ep));
	assert_refused(freed, &local, &remote, 8, DAT_INVALID_HANDLE);
	assert_refused(&(struct side){ .ep = client->pz }, &local, &remote, 8, DAT_INVALID_HANDLE);
	assert_refused(&(struct side){ .ep = DAT_HANDLE_NULL }, &local, &remote, 8, DAT_INVALID_HANDLE);
	assert_int_equal(length, 8);
	assert_nothing_was_posted(client, server);
}

PAIR_TEST(a_length_beyond_either_layout_or_the_limit_is_refused)
{
	static const DAT_VLEN skips[] = { 1, 32, 33, UINT64_C(1) << 40 };
	const DATX_LAYOUT local = local_column(&client->buffer, 8, 16, 4),
			  remote = remote_column(&server->buffer, 8, 16, 4),
			  long_local = local_column(&client->buffer, 8, 0, UINT32_MAX),
			  long_remote = remote_column(&server->buffer, 8, 0, UINT32_MAX);

	connect_for_refusals(client, server);
	assert_refused(client, &local, &long_remote, 33, DAT_LENGTH_ERROR);
	assert_refused(client, &long_local, &remote, 33, DAT_LENGTH_ERROR);
	for (size_t i = 0; i < COUNT_OF(skips); i++) {
		assert_refused(client, &(DATX_LAYOUT){ local.runs, 1, 4, skips[i] }, &remote, 32, DAT_LENGTH_ERROR);
		assert_refused(client, &local, &(DATX_LAYOUT){ remote.runs, 1, 4, skips[i] }, 32, DAT_LENGTH_ERROR);
	}
	assert_refused(client, &long_local, &long_remote, MOST_BYTES + 1, DAT_LENGTH_ERROR);
	assert_nothing_was_posted(client, server);

	DAT_SEG_LENGTH length = MOST_BYTES;

	assert_ok(post_layout(client, WRITE_LAYOUT, &long_local, &long_remote, &length, 0, NO_FLAGS));
	expect_moved(client, WRITE_LAYOUT, 0, 8);
	assert_int_equal(length, 8);
}

PAIR_TEST(a_layout_is_refused_where_an_ordinary_write_is)
{
	const DATX_LAYOUT local = local_column(&client->buffer, 8, 16, 4),
			  remote = remote_column(&server->buffer, 8, 16, 4);
	DAT_EP_ATTR attributes = attributes_for(client, 1);
	DAT_SEG_LENGTH length = 8;

	fill_pattern(slot(client, 0), SLOT_SIZE, 0);
	assert_bad_state(post_layout(client, WRITE_LAYOUT, &local, &remote, &length, 0, NO_FLAGS), EP_UNCONNECTED);

	const DAT_CR_HANDLE cr = request_connection(client, server);

	assert_refused(client, &local, &remote, 8, DAT_INVALID_STATE);
	establish(client, server, cr);
	assert_nothing_was_posted(client, server);

	attributes.max_request_dtos = attributes.max_request_iov = 0;
	client->request_evd = DAT_HANDLE_NULL;
	assert_ok(try_create_ep(client, &attributes, &client->ep));
	assert_bad_state(post_layout(client, READ_LAYOUT, &local, &remote, &length, 0, NO_FLAGS), EP_EVD_REQUEST);
	assert_int_equal(length, 8);
}

SIDE_TEST(a_tagged_endpoint_takes_no_layout)
{
	need_segments(side, 2);

	const struct side *client = open_tagged_side(NULL), *server = open_tagged_side(NULL);
	const DATX_LAYOUT local = local_column(&client->buffer, 8, 16, 4),
			  remote = remote_column(&server->buffer, 8, 16, 4);

	connect_pair(client, server);
	assert_refused(client, &local, &remote, 8, DAT_INVALID_STATE);
	assert_empty(client->recv_evd);
}

UD_TEST(a_datagram_endpoint_takes_no_layout)
{
	const DATX_LAYOUT local = local_column(&client->buffer, 8, 16, 4),
			  remote = remote_column(&server->buffer, 8, 16, 4);

	assert_refused(client, &local, &remote, 8, DAT_INVALID_PARAMETER);

	const struct exchange_ends ends = exchange_handles(client, server);

	assert_refused(client, &local, &remote, 8, DAT_INVALID_PARAMETER);
	assert_exchange_works(client, server, ends);
}
