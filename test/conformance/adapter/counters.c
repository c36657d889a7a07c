/* Counters, and the collectives that no provider has. */
#include "test/support/process.h"
#include "test/support/srq.h"
#include "test/support/suite.h"
#include "test/support/task.h"

#include <stdlib.h>

static DAT_UINT64 counter_of(DAT_HANDLE handle, int counter)
{
	DAT_UINT64 values[2];

	prefill(values);
	assert_ok(dat_ib_query_counters(handle, counter, values, 0));
	assert_untouched(values[1]);
	return values[0];
}

SIDE_TEST(counters_are_a_named_attribute)
{
	assert_true(has_feature(side, DAT_IB_ATTR_COUNTERS));
}

/* An iWARP adapter denies the extensions as a whole, or programs would use immediate data. */
SIDE_TEST(counters_are_reachable_even_where_the_adapter_denies_extensions)
{
	assert_int_equal(side->attributes->ia.extension_supported,
			 must_have(side, FEATURE_IMMEDIATE_DATA) ? DAT_EXTENSION_IB : DAT_EXTENSION_NONE);
	assert_int_equal(counter_of(side->ia, DCNT_IA_EP_CREATE), 1);
}

SIDE_TEST(an_adapter_always_counts_its_objects)
{
	DAT_UINT64 all[DCNT_IA_ALL_COUNTERS + 1];

	prefill(all);
	assert_ok(dat_ib_query_counters(side->ia, DCNT_IA_ALL_COUNTERS, all, 1));
	assert_untouched(all[DCNT_IA_ALL_COUNTERS]);
	assert_written(all[DCNT_IA_ALL_COUNTERS - 1]);
	assert_int_equal(all[DCNT_IA_PZ_CREATE], 1);
	assert_int_equal(all[DCNT_IA_LMR_CREATE], 1);
	assert_int_equal(all[DCNT_IA_EP_CREATE], 1);

	assert_ok(dat_pz_free(create_pz(side)));
	assert_ok(dat_lmr_free(create_buffer(side, SLOT_SIZE, ALL_RIGHTS).lmr));
	assert_ok(dat_evd_free(create_evd(side, EVD_LENGTH, DAT_EVD_DTO_FLAG)));
	assert_ok(dat_srq_free(create_srq(side, 1)));
	renew_ep(side, NULL);
	start_listening(side);
	assert_ok(dat_psp_free(side->psp));

	static const int once[] = {
		DCNT_IA_PZ_CREATE,  DCNT_IA_PZ_FREE,  DCNT_IA_LMR_CREATE,     DCNT_IA_LMR_FREE,
		DCNT_IA_EVD_CREATE, DCNT_IA_EVD_FREE, DCNT_IA_SRQ_CREATE,     DCNT_IA_SRQ_FREE,
		DCNT_IA_EP_CREATE,  DCNT_IA_EP_FREE,  DCNT_IA_PSP_CREATE_ANY, DCNT_IA_PSP_FREE,
	};

	for (size_t i = 0; i < COUNT_OF(once); i++)
		if (counter_of(side->ia, once[i]) != 1)
			fail_at(HERE, "adapter counter %d is not 1", once[i]);
}

CONNECTED_TEST(an_adapter_always_counts_its_connections)
{
	const struct side *rejected = sibling_of(client);

	assert_ok(dat_cr_reject(request_connection(rejected, server), 0, NULL));
	expect_connection_event(rejected, PEER_REJECTED);
	assert_int_equal(counter_of(server->ia, DCNT_IA_SP_CR), 2);
	assert_int_equal(counter_of(server->ia, DCNT_IA_SP_CR_ACCEPTED), 1);
	assert_int_equal(counter_of(server->ia, DCNT_IA_SP_CR_REJECTED), 1);
	assert_int_equal(counter_of(server->ia, DCNT_IA_CM_PASSIVE_EST), 1);
	assert_int_equal(counter_of(server->ia, DCNT_IA_CM_ACTIVE_EST), 0);
	assert_int_equal(counter_of(client->ia, DCNT_IA_CM_ACTIVE_EST), 1);
}

/* Two sends, a write and a read. */
static void make_traffic(const struct side *client, const struct side *server)
{
	post_receives(server, 0, 2);
	post_sends(client, 0, 2);
	post_writes(client, server, 2, 3, NO_FLAGS);
	assert_ok(post_read(client, server, 3, NO_FLAGS));
	expect_completions(client->request_evd, 0, 4, DAT_DTO_SUCCESS);
	for (int i = 0; i < 2; i++)
		poll_event(server->recv_evd);
}

static void assert_traffic_counted(const struct side *client, const struct side *server, DAT_UINT64 times)
{
	assert_int_equal(counter_of(client->ep, DCNT_EP_POST_SEND), 2 * times);
	assert_int_equal(counter_of(client->ep, DCNT_EP_POST_SEND_DATA), 2 * times * SLOT_SIZE);
	assert_int_equal(counter_of(client->ep, DCNT_EP_POST_WRITE), times);
	assert_int_equal(counter_of(client->ep, DCNT_EP_POST_WRITE_DATA), times * SLOT_SIZE);
	assert_int_equal(counter_of(client->ep, DCNT_EP_POST_READ), times);
	assert_int_equal(counter_of(client->ep, DCNT_EP_POST_READ_DATA), times * SLOT_SIZE);
	assert_int_equal(counter_of(server->ep, DCNT_EP_POST_RECV), 2 * times);
	assert_int_equal(counter_of(server->ep, DCNT_EP_RECV), 2 * times);
	assert_int_equal(counter_of(server->ep, DCNT_EP_RECV_DATA), 2 * times * SLOT_SIZE);
	assert_int_equal(counter_of(client->request_evd, DCNT_EVD_WAIT), 4 * times);
	assert_int_equal(counter_of(server->recv_evd, DCNT_EVD_DEQUEUE_FOUND), 2 * times);
}

CONNECTED_TEST(endpoints_and_evds_count_only_between_start_and_stop)
{
	make_traffic(client, server);
	assert_traffic_counted(client, server, 0);
	assert_ok(dat_ib_start_counter(client->ia, DCNT_IA_DIAG));
	assert_ok(dat_ib_start_counter(server->ia, DCNT_IA_DIAG));
	make_traffic(client, server);
	assert_traffic_counted(client, server, 1);
	assert_ok(dat_ib_stop_counter(client->ia, DCNT_IA_DIAG));
	assert_ok(dat_ib_stop_counter(server->ia, DCNT_IA_DIAG));
	make_traffic(client, server);
	assert_traffic_counted(client, server, 1);
}

TEST(a_variable_starts_the_counters_and_a_reset_clears_only_what_it_names)
{
	set_environment("DAPL_COUNTERS", "1");

	const struct side *client = open_side(), *server = open_listening_side();
	DAT_UINT64 value;

	connect_pair(client, server);
	make_traffic(client, server);
	assert_traffic_counted(client, server, 1);
	assert_ok(dat_ib_query_counters(client->ep, DCNT_EP_POST_SEND, &value, 1));
	assert_int_equal(value, 2);
	assert_int_equal(counter_of(client->ep, DCNT_EP_POST_SEND), 0);
	assert_int_equal(counter_of(client->ep, DCNT_EP_POST_WRITE), 1);
}

SIDE_TEST(a_counter_is_printed_by_name_and_may_be_reset)
{
	for (int i = 1; i < 37; i++)
		create_pz(side);

	struct capture *capture = begin_capture();
	const DAT_RETURN status = dat_ib_print_counters(side->ia, DCNT_IA_PZ_CREATE, 1);
	const char *text = end_capture(capture);

	assert_ok(status);
	assert_non_null(strstr(text, "PZ_CREATE"));
	assert_non_null(strstr(text, "37"));
	assert_int_equal(counter_of(side->ia, DCNT_IA_PZ_CREATE), 0);
}

struct hold_up {
	const struct side *client, *server;
	struct task *poster, *controller;
	bool has_posted, has_controlled;
};

static DAT_RETURN post_of_each_kind(void *argument)
{
	const struct hold_up *hold_up = argument;

	return post_receive(hold_up->client, 0) | post_send(hold_up->client, 1, NO_FLAGS) |
	       post_write(hold_up->client, hold_up->server, 2, NO_FLAGS);
}

static DAT_RETURN make_control_call(void *argument)
{
	const struct hold_up *hold_up = argument;
	DAT_PZ_PARAM param;

	return dat_pz_query(hold_up->client->pz, DAT_PZ_FIELD_ALL, &param);
}

/* Printing a counter calls this with the adapter's mutex held. */
static ssize_t post_while_printing(void *argument, MAY_BE_UNUSED const char *bytes, size_t size)
{
	struct hold_up *hold_up = argument;

	hold_up->controller = start_task(make_control_call, hold_up);
	hold_up->poster = start_task(post_of_each_kind, hold_up);
	for (const uint64_t end = now() + TEST_TIMEOUT; !task_is_done(hold_up->poster) && now() < end;)
		pause_for(MILLISECOND);
	pause_for(QUIET_TIME);
	hold_up->has_posted = task_is_done(hold_up->poster);
	hold_up->has_controlled = task_is_done(hold_up->controller);
	return (ssize_t)size;
}

CONNECTED_TEST(counted_posts_do_not_wait_for_a_control_call)
{
	struct hold_up *hold_up = scratch(sizeof(*hold_up));
	FILE *usual = stdout,
	     *slow = fopencookie(hold_up, "w", (cookie_io_functions_t){ .write = post_while_printing });

	require(slow);
	*hold_up = (struct hold_up){ .client = client, .server = server };
	post_receives(server, 0, 1);
	assert_ok(dat_ib_start_counter(client->ia, DCNT_IA_DIAG));
	stdout = slow;

	const DAT_RETURN status = dat_ib_print_counters(client->ia, DCNT_IA_PZ_CREATE, 0);

	stdout = usual;
	fclose(slow);
	assert_ok(status);
	assert_true(hold_up->has_posted);
	assert_false(hold_up->has_controlled);
	assert_ok(finish_task(hold_up->poster));
	assert_ok(finish_task(hold_up->controller));
	assert_int_equal(counter_of(client->ep, DCNT_EP_POST_RECV), 1);
	assert_int_equal(counter_of(client->ep, DCNT_EP_POST_SEND), 1);
	assert_int_equal(counter_of(client->ep, DCNT_EP_POST_WRITE), 1);
}

static DAT_UINT64 rnr_failures_in_sysfs(const struct side *side)
{
	char path[2 * DAT_NAME_MAX_LENGTH], text[32];

	snprintf(path, sizeof(path), "/sys/class/infiniband/%s/ports/1/hw_counters/retry_rnr_exceeded_err",
		 side->attributes->ia.adapter_name);

	FILE *file = fopen(path, "re");

	require(file && fgets(text, sizeof(text), file));
	fclose(file);
	return strtoull(text, NULL, 10);
}

TEST(a_devices_counter_is_the_one_in_sysfs)
{
	set_environment("DAPL_RNR_RETRY", "0");

	const struct side *client = open_side(), *server = open_listening_side();

	if (!is_soft_roce(client))
		skip_on_this_provider("only Soft-RoCE's counters are known");
	if (strcmp(provider_of(client)->name, "CMA") == 0)
		skip_on_this_provider("its sends are retried for ever");

	const DAT_UINT64 before = rnr_failures_in_sysfs(client);

	connect_pair(client, server);
	post_sends(client, 0, 1);
	expect_completion(client->request_evd, 0, DAT_DTO_ERR_RECEIVER_NOT_READY);
	assert_eventually(rnr_failures_in_sysfs(client) > before);
	assert_int_equal(counter_of(client->ia, DCNT_IA_DIAG_ERR_SQ_RREE), rnr_failures_in_sysfs(client));
}

SIDE_TEST(the_counter_calls_refuse_bad_arguments)
{
	DAT_UINT64 value;

	prefill(value);
	assert_error_type(dat_ib_query_counters(side->pz, 0, &value, 0), DAT_INVALID_HANDLE);
	assert_error_type(dat_ib_query_counters(side->ia, -1, &value, 0), DAT_INVALID_PARAMETER);
	assert_error_type(dat_ib_query_counters(side->ia, DCNT_IA_ALL_COUNTERS + 1, &value, 0), DAT_INVALID_PARAMETER);
	assert_error_type(dat_ib_query_counters(side->ep, DCNT_EP_ALL_COUNTERS + 1, &value, 0), DAT_INVALID_PARAMETER);
	assert_error_type(dat_ib_print_counters(side->recv_evd, DCNT_EVD_ALL_COUNTERS + 1, 0), DAT_INVALID_PARAMETER);
	assert_error_type(dat_ib_query_counters(side->ia, 0, NULL, 0), DAT_INVALID_PARAMETER);
	assert_error_type(dat_ib_start_counter(side->ep, DCNT_IA_CM), DAT_INVALID_HANDLE);
	assert_error_type(dat_ib_start_counter(side->ia, DCNT_IA_DIAG + 1), DAT_INVALID_PARAMETER);
	assert_untouched(value);
}

SIDE_TEST(collectives_are_neither_advertised_nor_done)
{
	const DAT_PROVIDER_ATTR *provider = &side->attributes->provider;
	DAT_IB_COLLECTIVE_MEMBER member = NULL;
	DAT_UINT32 size;

	for (DAT_COUNT i = 0; i < provider->num_provider_specific_attr; i++)
		assert_null(strstr(provider->provider_specific_attr[i].name, "COLL"));
	assert_error_type(dat_ib_collective_create_member(side->ia, NULL, &member, &size), DAT_MODEL_NOT_SUPPORTED);
	assert_error_type(
		dat_ib_collective_create_group(&member, 1, 0, 1, NULL, side->recv_evd, side->pz, cookie_of(0)),
		DAT_MODEL_NOT_SUPPORTED);
}
