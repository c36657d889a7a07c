/* DAPL_UCM_NAMES, with which ucm connects to an IPv4 address. */
#include "test/support/datagram.h"
#include "test/support/name.h"
#include "test/support/process.h"

#include <sys/random.h>

enum {
	DATA_SIZE = 40
};

static struct side *open_ucm_side(void)
{
	struct side *side = open_side();

	if (!provider_of(side)->has_address_per_adapter)
		skip_on_this_provider("its addresses are IP addresses already");
	return side;
}

/* The side has a qualifier that no other process is likely to publish, and does not listen yet. */
static struct side *open_naming_side(void)
{
	uint16_t number;

	set_environment("DAPL_UCM_NAMES", "1");

	struct side *side = open_ucm_side();

	require(getrandom(&number, sizeof(number), 0) == sizeof(number));
	side->qualifier = number | 1U;
	return side;
}

static void connect_to_host(const struct side *client, const struct side *server, DAT_TIMEOUT timeout)
{
	assert_ok(try_connect_to(client->ep, &host_of(server)->any, server->qualifier, timeout));
}

TEST(ucm_refuses_an_ip_address_by_default)
{
	const struct side *side = open_ucm_side();

	assert_error_type(try_connect_to(side->ep, &host_of(side)->any, 1, TEST_TIMEOUT), DAT_INVALID_ADDRESS);
}

TEST(ucm_connects_to_an_ip_address_where_a_service_point_comes_later)
{
	struct side *client = open_naming_side(), *server = open_naming_side();
	uint8_t data[DATA_SIZE];

	fill_pattern(data, sizeof(data), 1);
	/* Only the low 16 bits are the service's id. */
	assert_ok(dat_ep_connect(client->ep, &host_of(server)->any, server->qualifier + 0x10000, DAT_TIMEOUT_INFINITE,
				 sizeof(data), data, DAT_QOS_BEST_EFFORT, DAT_CONNECT_DEFAULT_FLAG));
	memset(data, 0, sizeof(data));
	assert_int_equal(ep_state(client), DAT_EP_STATE_ACTIVE_CONNECTION_PENDING);
	assert_ok(try_listen(server, server->qualifier));

	const DAT_CR_HANDLE cr = expect_request(server);

	require(has_pattern(query_request(cr).private_data, sizeof(data), 1));
	establish(client, server, cr);
	assert_memory_equal(query_ep(client).remote_ia_address_ptr, address_of(server), sizeof(DAT_SOCK_ADDR6));
	assert_connection_works(client, server);

	/* Its own name and ucm's own addresses work beside that. */
	const char *name = unique_name();

	assert_ok(datx_name_publish(server->psp, name, NULL));
	assert_resolves(client, name, server);
	connect_pair(sibling_of(client), sibling_of(server));
}

TEST(ucm_trades_datagram_addresses_with_an_ip_address)
{
	const struct side *client = ud_sibling_of(open_naming_side(), DEFAULT_DEPTH);
	struct side *server = ud_sibling_of(open_naming_side(), DEFAULT_DEPTH);

	assert_ok(try_listen(server, server->qualifier));
	connect_to_host(client, server, DAT_TIMEOUT_INFINITE);
	assert_exchange_works(client, server, complete_exchange(client, server, expect_ud_request(server)));
}

TEST(a_look_up_that_gets_no_answer_ends_in_each_way)
{
	struct side *patient = open_naming_side();
	const struct side *hasty = sibling_of(patient), *leaving = sibling_of(patient), *freed = sibling_of(patient);

	/* An EVD takes a descriptor at its first wait. */
	assert_error_type(dat_evd_wait(patient->connect_evd, QUIET_TIME, 1, &(DAT_EVENT){ 0 }, &(DAT_COUNT){ 0 }),
			  DAT_TIMEOUT_EXPIRED);

	const size_t descriptors = count_descriptors();

	connect_to_host(hasty, patient, QUIET_TIME);
	expect_connection_event(hasty, TIMED_OUT);
	connect_to_host(leaving, patient, DAT_TIMEOUT_INFINITE);
	assert_ok(dat_ep_disconnect(leaving->ep, DAT_CLOSE_ABRUPT_FLAG));
	expect_connection_event(leaving, DISCONNECTED);
	connect_to_host(patient, patient, DAT_TIMEOUT_INFINITE);
	expect_connection_event(patient, UNREACHABLE);
	connect_to_host(freed, patient, DAT_TIMEOUT_INFINITE);
	assert_ok(dat_ep_free(freed->ep));
	assert_int_equal(count_descriptors(), descriptors);
}

TEST(an_adapter_closes_abruptly_with_a_look_up_pending)
{
	const struct side *absent = open_naming_side();
	const size_t descriptors = count_descriptors();
	struct side *side = open_naming_side();

	assert_ok(try_listen(side, absent->qualifier + 1));
	connect_to_host(side, absent, DAT_TIMEOUT_INFINITE);
	assert_ok(close_adapter(side->ia, DAT_CLOSE_ABRUPT_FLAG));
	assert_int_equal(count_descriptors(), descriptors);
}

TEST(a_service_point_that_cannot_publish_its_id_still_listens)
{
	struct side *client = open_naming_side(), *first = open_naming_side(), *second = open_naming_side();

	assert_ok(try_listen(first, first->qualifier));
	assert_ok(try_listen(second, first->qualifier));
	connect_pair(sibling_of(client), second);
	connect_to_host(client, first, DAT_TIMEOUT_INFINITE);
	establish(client, first, expect_request(first));
}
