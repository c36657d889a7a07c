/* The query-only open. */
#include "test/conformance/adapter/attribute_fields.h"
#include "test/support/process.h"
#include "test/support/suite.h"
#include "test/support/task.h"

static DAT_RETURN try_query(char *name, DAT_IA_HANDLE *query, struct attributes *out)
{
	return dat_ib_open_query(name, query, DAT_IA_FIELD_ALL, &out->ia, DAT_PROVIDER_FIELD_ALL, &out->provider);
}

static bool close_leftover(void *query)
{
	return dat_ib_close_query(query) == DAT_SUCCESS;
}

static DAT_IA_HANDLE open_query(struct attributes *out)
{
	DAT_IA_HANDLE query;

	prefill(*out);
	assert_ok(try_query(provider_name, &query, out));
	defer(CLOSE_ADAPTERS, close_leftover, query);
	return query;
}

static void close_query(DAT_IA_HANDLE query)
{
	cancel_deferred(close_leftover, query);
	assert_ok(dat_ib_close_query(query));
}

TEST(a_query_gives_the_attributes_of_a_full_open)
{
	struct attributes queried;

	open_query(&queried);
	assert_attributes_written(&queried);

	const struct side *side = open_side();

	assert_attributes_equal(&queried, side->attributes);
	assert_true(same_host(queried.ia.ia_address_ptr, address_of(side)));
}

TEST(a_query_starts_no_thread_prints_nothing_and_leaves_no_descriptor)
{
	struct attributes queried;
	DAT_IA_HANDLE query;

	/* The first use loads libraries, which may keep descriptors. */
	close_query(open_query(&queried));

	const size_t threads = count_threads();
	struct capture *capture = begin_capture();
	const size_t descriptors = count_descriptors();
	const DAT_RETURN opened = try_query(provider_name, &query, &queried);
	const size_t threads_while_open = count_threads();
	const DAT_RETURN closed = opened == DAT_SUCCESS ? dat_ib_close_query(query) : opened;

	assert_string_equal(end_capture(capture), "");
	assert_ok(closed);
	assert_in_range(threads_while_open, 1, threads);
	assert_int_equal(count_descriptors(), descriptors);
}

TEST(a_query_may_ask_for_one_structure_alone)
{
	struct attributes whole, parts;
	DAT_IA_HANDLE first, second;

	open_query(&whole);
	prefill(parts);
	assert_ok(dat_ib_open_query(provider_name, &first, DAT_IA_FIELD_ALL, &parts.ia, 0, NULL));
	close_query(first);
	assert_ok(dat_ib_open_query(provider_name, &second, 0, NULL, DAT_PROVIDER_FIELD_ALL, &parts.provider));
	defer(CLOSE_ADAPTERS, close_leftover, second);
	assert_attributes_equal(&parts, &whole);
}

TEST(a_query_refuses_bad_arguments_and_writes_nothing)
{
	const DAT_IA_ATTR_MASK ia_mask = DAT_IA_FIELD_ALL;
	const DAT_PROVIDER_ATTR_MASK provider_mask = DAT_PROVIDER_FIELD_ALL;
	char unknown[] = "no-such-provider";
	char too_long[DAT_NAME_MAX_LENGTH + 1] = { 0 };
	struct attributes out;
	DAT_IA_HANDLE query;

	memset(too_long, 'x', DAT_NAME_MAX_LENGTH);
	prefill(out);
	prefill(query);
	assert_error(try_query(NULL, &query, &out), DAT_INVALID_HANDLE, DAT_INVALID_ARG3);
	assert_bad_argument(try_query(too_long, &query, &out), 1);
	assert_error(try_query(unknown, &query, &out), DAT_PROVIDER_NOT_FOUND, DAT_NAME_NOT_REGISTERED);
	assert_error_type(try_query(provider_name, NULL, &out), DAT_INVALID_PARAMETER);
	assert_bad_argument(dat_ib_open_query(provider_name, &query, 0, NULL, 0, NULL), 5);
	assert_bad_argument(dat_ib_open_query(provider_name, &query, ia_mask, NULL, provider_mask, &out.provider), 4);
	assert_bad_argument(dat_ib_open_query(provider_name, &query, ia_mask, &out.ia, provider_mask, NULL), 6);
	assert_untouched(out);
	assert_untouched(query);
}

TEST(a_query_handle_is_no_adapter_and_closes_once)
{
	struct attributes queried;
	DAT_IA_HANDLE query = open_query(&queried);
	DAT_HANDLE made;

	assert_bad_handle(dat_pz_create(query, &made), IA);
	assert_bad_handle(dat_evd_create(query, 8, DAT_HANDLE_NULL, DAT_EVD_DTO_FLAG, &made), IA);
	assert_bad_handle(dat_ia_query(query, NULL, DAT_IA_FIELD_ALL, &queried.ia, 0, NULL), IA);
	assert_bad_handle(dat_ia_close(query, DAT_CLOSE_ABRUPT_FLAG), IA);
	close_query(query);
	assert_error_type(dat_ib_close_query(query), DAT_INVALID_HANDLE);
}

SIDE_TEST(closing_a_query_refuses_every_other_handle)
{
	const DAT_HANDLE others[] = { DAT_HANDLE_NULL, (DAT_HANDLE)0x7777, side->ia, side->pz };

	for (size_t i = 0; i < COUNT_OF(others); i++)
		assert_error_type(dat_ib_close_query(others[i]), DAT_INVALID_HANDLE);
	assert_ok(dat_pz_free(create_pz(side)));
}

TEST(queries_and_full_opens_overlap_in_any_order)
{
	struct attributes first, second;
	DAT_IA_HANDLE before = open_query(&first);
	const struct side *client = open_side(), *server = open_listening_side();
	DAT_IA_HANDLE during = open_query(&second);

	connect_pair(client, server);
	close_query(before);
	assert_connection_works(client, server);
	assert_ok(close_adapter(client->ia, DAT_CLOSE_ABRUPT_FLAG));
	assert_ok(close_adapter(server->ia, DAT_CLOSE_ABRUPT_FLAG));
	/* What the query's attributes point to lives until its own close. */
	assert_attributes_equal(&second, open_side()->attributes);
	close_query(during);
}

enum {
	ROUNDS = 6
};

static DAT_RETURN query_repeatedly(void *expected_name)
{
	DAT_RETURN status = DAT_SUCCESS;

	for (int round = 0; round < 4 * ROUNDS && status == DAT_SUCCESS; round++) {
		struct attributes queried;
		DAT_IA_HANDLE query;

		status = try_query(provider_name, &query, &queried);
		if (status == DAT_SUCCESS)
			status = dat_ib_close_query(query);
		if (status == DAT_SUCCESS && strcmp(queried.provider.provider_name, expected_name) != 0)
			status = TASK_FAILED;
	}
	return status;
}

static DAT_RETURN open_repeatedly(void *name)
{
	DAT_RETURN status = DAT_SUCCESS;

	for (int round = 0; round < ROUNDS && status == DAT_SUCCESS; round++) {
		DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL, evd;
		DAT_IA_HANDLE ia;

		status = dat_ia_open(name, 8, &async_evd, &ia);
		if (status != DAT_SUCCESS)
			break;
		status = dat_evd_create(ia, 8, DAT_HANDLE_NULL, DAT_EVD_DTO_FLAG, &evd);
		if (dat_ia_close(ia, DAT_CLOSE_ABRUPT_FLAG) != DAT_SUCCESS)
			status = TASK_FAILED;
	}
	return status;
}

TEST(queries_and_full_opens_overlap_from_many_threads)
{
	struct task *tasks[4];

	for (size_t i = 0; i < COUNT_OF(tasks); i++)
		tasks[i] = start_task(i % 2 ? query_repeatedly : open_repeatedly, provider_name);
	for (size_t i = 0; i < COUNT_OF(tasks); i++)
		assert_ok(finish_task(tasks[i]));
}
