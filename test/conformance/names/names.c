/* Publishing, resolving and withdrawing, and what each call refuses. */
#include "test/support/name.h"
#include "test/support/process.h"

PAIR_TEST(a_name_leads_to_a_connection)
{
	const char *name = unique_name();

	assert_true(has_feature(server, DATX_ATTR_NAMES));
	host_of(server);
	assert_ok(datx_name_publish(server->psp, name, NULL));

	struct resolution *found = assert_resolves(client, name, server);

	assert_ok(try_connect_to(client->ep, (DAT_IA_ADDRESS_PTR)&found->address, found->qualifier, TEST_TIMEOUT));
	establish(client, server, expect_request(server));
	assert_connection_works(client, server);
	assert_unknown(client, unique_name(), server);
}

PAIR_TEST(a_name_goes_when_it_is_withdrawn_or_its_service_point_is_freed)
{
	const DAT_SOCK_ADDR *at = &host_of(server)->any;
	const char *name = unique_name();

	assert_error_type(datx_name_withdraw(server->psp), DAT_INVALID_STATE);
	assert_ok(datx_name_publish(server->psp, name, at));
	assert_error_type(datx_name_publish(server->psp, unique_name(), at), DAT_INVALID_STATE);
	assert_resolves(client, name, server);
	assert_ok(datx_name_withdraw(server->psp));
	assert_unknown(client, name, server);
	connect_pair(client, server);

	assert_ok(datx_name_publish(server->psp, name, at));
	assert_resolves(client, name, server);
	assert_ok(dat_psp_free(server->psp));
	assert_unknown(client, name, server);
	assert_error_type(datx_name_withdraw(server->psp), DAT_INVALID_HANDLE);

	start_listening(server);
	assert_ok(datx_name_publish(server->psp, name, at));
	assert_resolves(client, name, server);
}

SIDE_TEST(a_reserved_service_point_can_have_a_name)
{
	const char *name = unique_name();
	const DAT_SOCK_ADDR *at = &host_of(side)->any;
	DAT_RSP_HANDLE rsp;

	start_listening(side);
	assert_ok(dat_psp_free(side->psp));
	while (DAT_GET_TYPE(dat_rsp_create(side->ia, side->qualifier, side->ep, side->cr_evd, &rsp)) ==
	       DAT_CONN_QUAL_IN_USE)
		side->qualifier++;
	assert_ok(datx_name_publish(rsp, name, at));
	assert_resolves(side, name, side);
	assert_ok(dat_rsp_free(rsp));
	assert_unknown(side, name, side);
}

SIDE_TEST(a_common_service_point_can_have_a_name)
{
	const char *name = unique_name();
	DAT_COMM comm = { address_of(side)->sa_family, SOCK_STREAM, 0 };
	DAT_CSP_HANDLE csp;
	DAT_CSP_PARAM param;
	const DAT_RETURN status = dat_csp_create(side->ia, &comm, address_of(side), side->cr_evd, &csp);

	need_feature(side, FEATURE_COMMON_SERVICE_POINTS, status == DAT_SUCCESS);
	assert_ok(dat_csp_query(csp, DAT_CSP_FIELD_ALL, &param));
	side->qualifier = ntohs(((const struct sockaddr_in *)param.address_ptr)->sin_port);
	assert_ok(datx_name_publish(csp, name, NULL));
	assert_resolves(side, name, side);
}

SIDE_TEST(a_name_has_up_to_48_bytes_of_any_kind)
{
	const DAT_SOCK_ADDR *at = &host_of(side)->any;
	char *name = unique_name();
	const size_t length = strlen(name);

	start_listening(side);
	memset(name + length, 0xff, DATX_MAX_NAME_LENGTH + 1 - length);
	memcpy(name + length, "/# %s", strlen("/# %s") + 1);
	name[strlen(name)] = '\n';

	const char *const bad_names[] = { NULL, "", "#1", name };

	for (size_t i = 0; i < COUNT_OF(bad_names); i++) {
		assert_bad_argument(datx_name_publish(side->psp, bad_names[i], at), 2);
		assert_bad_argument(try_resolve(prepare_resolution(side, host_of(side), bad_names[i], QUIET_TIME)), 3);
	}
	name[DATX_MAX_NAME_LENGTH] = '\0';
	assert_ok(datx_name_publish(side->psp, name, at));
	assert_resolves(side, name, side);
	name[DATX_MAX_NAME_LENGTH - 1] = '\0';
	assert_unknown(side, name, side);
}

SIDE_TEST(the_calls_on_names_check_their_arguments)
{
	const DAT_SOCK_ADDR *at = &host_of(side)->any, no_family = { 0 }, local = { .sa_family = AF_UNIX };
	const char *name = unique_name();
	DAT_SOCK_ADDR6 address;
	DAT_CONN_QUAL qualifier;

	start_listening(side);

	const size_t descriptors = count_descriptors();

	assert_error_type(datx_name_publish(side->ep, name, at), DAT_INVALID_HANDLE);
	assert_error_type(datx_name_withdraw(side->ia), DAT_INVALID_HANDLE);
	assert_error_type(datx_name_publish(side->psp, name, &no_family), DAT_INVALID_ADDRESS);
	assert_error_type(datx_name_publish(side->psp, name, &local), DAT_INVALID_ADDRESS);
	assert_error_type(datx_name_publish(side->psp, name, &host_from_text("203.0.113.77")->any),
			  DAT_INVALID_ADDRESS);
	assert_error_type(datx_name_publish(side->psp, name, &host_from_text("233.252.0.1")->any), DAT_INVALID_ADDRESS);

	assert_bad_handle(datx_name_resolve(side->pz, at, name, 0, &address, &qualifier), IA);
	assert_bad_argument(datx_name_resolve(side->ia, NULL, name, 0, &address, &qualifier), 2);
	assert_bad_argument(datx_name_resolve(side->ia, at, name, 0, NULL, &qualifier), 5);
	assert_bad_argument(datx_name_resolve(side->ia, at, name, 0, &address, NULL), 6);
	assert_error_type(datx_name_resolve(side->ia, &local, name, 0, &address, &qualifier), DAT_INVALID_ADDRESS);
	assert_error_type(datx_name_resolve(side->ia, at, name, 0, &address, &qualifier), DAT_TIMEOUT_EXPIRED);
	assert_int_equal(count_descriptors(), descriptors);
	assert_ok(datx_name_publish(side->psp, name, at));
}

static void assert_resolves_at(const struct side *side, const char *name, const char *host)
{
	struct resolution *resolution = prepare_resolution(side, host_from_text(host), name, TEST_TIMEOUT);

	assert_ok(try_resolve(resolution));
	assert_leads_to(resolution, side);
}

SIDE_TEST(a_name_is_known_only_at_its_address)
{
	const char *name = unique_name();
	struct side *other = sibling_of(side);

	start_listening(side);
	start_listening(other);
	assert_ok(datx_name_publish(side->psp, name, &host_from_text("127.0.0.5")->any));
	assert_error_type(try_resolve(prepare_resolution(side, host_from_text("127.0.0.6"), name, QUIET_TIME)),
			  DAT_TIMEOUT_EXPIRED);
	assert_ok(datx_name_publish(other->psp, name, &host_from_text("127.0.0.6")->any));
	assert_resolves_at(side, name, "127.0.0.5");
	assert_resolves_at(side, name, "::ffff:127.0.0.5");
	assert_resolves_at(other, name, "127.0.0.6");
}

SIDE_TEST(a_name_can_be_published_on_ipv6)
{
	const union host *loopback = host_from_text("::1");
	const char *name = unique_name();
	const int probe = socket(AF_INET6, SOCK_DGRAM | SOCK_CLOEXEC, 0);

	if (probe < 0 || bind(close_at_end(probe), &loopback->any, sizeof(*loopback)) != 0)
		skip_on_this_machine("there is no IPv6");
	start_listening(side);
	assert_ok(datx_name_publish(side->psp, name, &loopback->any));
	assert_resolves_at(side, name, "::1");
}

TEST(an_adapter_with_no_ip_address_publishes_on_the_chosen_interface)
{
	const char *name = unique_name();
	const struct side *usual = open_side();

	if (!provider_of(usual)->has_address_per_adapter)
		skip_on_this_provider("every adapter has an IP address");
	set_environment("DAPL_IB_GID_INDEX", "0"); /* it is link-local */

	const struct side *lost = open_listening_side();

	set_environment("DAPL_NAME_NETDEV", "lo");

	const struct side *directed = open_listening_side();

	assert_error_type(datx_name_publish(lost->psp, name, NULL), DAT_INVALID_ADDRESS);
	assert_ok(datx_name_publish(directed->psp, name, NULL));
	assert_resolves_at(directed, name, "127.0.0.1");
}
