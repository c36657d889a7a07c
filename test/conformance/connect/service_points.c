/* Reserved and common service points, endpoints that the provider makes, and requests that are passed on. */
#include "test/support/suite.h"

#include <dat2/dat_registry.h>

static DAT_RETURN try_reserve(const struct side *side, DAT_RSP_HANDLE *rsp)
{
	return dat_rsp_create(side->ia, side->qualifier, side->ep, side->cr_evd, rsp);
}

/* Reserves the endpoint of a listening side, on the qualifier that it had. */
static DAT_RSP_HANDLE reserve(const struct side *side)
{
	DAT_RSP_HANDLE rsp;

	assert_ok(dat_psp_free(side->psp));
	assert_ok(try_reserve(side, &rsp));
	return rsp;
}

static DAT_CR_ARRIVAL_EVENT_DATA expect_arrival(const struct side *server, DAT_HANDLE service_point)
{
	const DAT_CR_ARRIVAL_EVENT_DATA arrival =
		expect_event(server->cr_evd, DAT_CONNECTION_REQUEST_EVENT).event_data.cr_arrival_event_data;

	assert_ptr_equal(arrival.sp_handle.psp_handle, service_point);
	assert_int_equal(arrival.conn_qual, server->qualifier);
	assert_true(same_host(arrival.local_ia_address_ptr, address_of(server)));
	return arrival;
}

/* The request has the server's endpoint already. */
static void accept_on_its_own_endpoint(const struct side *client, const struct side *server, DAT_CR_HANDLE cr)
{
	assert_ptr_equal(query_request(cr).local_ep_handle, server->ep);
	assert_ok(dat_cr_accept(cr, DAT_HANDLE_NULL, 0, NULL));
	expect_connection_event(client, ESTABLISHED);
	expect_connection_event(server, ESTABLISHED);
}

static void assert_refused(const struct side *client, const struct side *server)
{
	assert_ok(try_connect(client, server));
	expect_connection_event(client, NON_PEER_REJECTED);
}

PAIR_TEST(a_reservation_reports_how_it_was_made_and_holds_its_endpoint_until_it_is_freed)
{
	DAT_RSP_HANDLE rsp = reserve(server);
	DAT_RSP_PARAM param;

	assert_ok(dat_rsp_query(rsp, DAT_RSP_FIELD_ALL, &param));
	assert_ptr_equal(param.ia_handle, server->ia);
	assert_int_equal(param.conn_qual, server->qualifier);
	assert_ptr_equal(param.evd_handle, server->cr_evd);
	assert_ptr_equal(param.ep_handle, server->ep);
	assert_bad_argument(dat_rsp_query(rsp, DAT_RSP_FIELD_ALL, NULL), 3);
	assert_int_equal(ep_state(server), DAT_EP_STATE_RESERVED);
	assert_bad_state(dat_ep_free(server->ep), EP_RESERVED);
	assert_bad_state(try_connect(server, server), EP_RESERVED);
	assert_bad_state(dat_evd_free(server->cr_evd), EVD_IN_USE);
	assert_ok(dat_rsp_free(rsp));
	assert_int_equal(ep_state(server), DAT_EP_STATE_UNCONNECTED);
	assert_refused(client, server);
}

CONNECTED_TEST(a_refused_reservation_leaves_the_endpoint_as_it_was)
{
	struct side *spare = sibling_of(server);
	DAT_RSP_HANDLE rsp;

	prefill(rsp);
	assert_int_equal(DAT_GET_TYPE(try_reserve(spare, &rsp)), DAT_CONN_QUAL_IN_USE);
	assert_ok(dat_psp_free(server->psp));
	assert_bad_state(try_reserve(server, &rsp), EP_CONNECTED);
	assert_bad_argument(try_reserve(spare, NULL), 5);
	assert_bad_handle(dat_rsp_create(server->ia, server->qualifier, client->ep, server->cr_evd, &rsp), EP);
	assert_bad_handle(dat_rsp_create(server->ia, server->qualifier, spare->ep, server->recv_evd, &rsp), EVD_CR);
	assert_untouched(rsp);
	assert_int_equal(ep_state(spare), DAT_EP_STATE_UNCONNECTED);
	assert_connection_works(client, server);
}

PAIR_TEST(a_reservation_serves_one_request_and_its_connection_outlives_it)
{
	DAT_RSP_HANDLE rsp = reserve(server);

	post_receives(server, 0, 1);
	assert_ok(try_connect(client, server));

	DAT_CR_HANDLE cr = expect_arrival(server, rsp).cr_handle;

	assert_int_equal(ep_state(server), DAT_EP_STATE_PASSIVE_CONNECTION_PENDING);
	assert_bad_state(dat_ep_free(server->ep), EP_PASSCONNPENDING);
	assert_refused(sibling_of(client), server);
	accept_on_its_own_endpoint(client, server, cr);
	assert_refused(sibling_of(client), server);
	assert_ok(dat_rsp_free(rsp));
	post_sends(client, 0, 1);
	expect_success(server->recv_evd, 0);
	assert_empty(server->cr_evd);
}

PAIR_TEST(a_request_keeps_its_reserved_endpoint_after_the_reservation_is_freed)
{
	DAT_RSP_HANDLE rsp = reserve(server);
	DAT_CR_HANDLE cr = request_connection(client, server);

	assert_ok(dat_rsp_free(rsp));
	assert_int_not_equal(dat_cr_accept(cr, sibling_of(server)->ep, 0, NULL), DAT_SUCCESS);
	accept_on_its_own_endpoint(client, server, cr);
	assert_connection_works(client, server);
}

PAIR_TEST(a_reject_gives_the_reserved_endpoint_back)
{
	DAT_RSP_HANDLE rsp = reserve(server);

	assert_ok(dat_cr_reject(request_connection(client, server), 0, NULL));
	expect_connection_event(client, PEER_REJECTED);
	assert_int_equal(ep_state(server), DAT_EP_STATE_UNCONNECTED);
	assert_ok(dat_ep_free(server->ep));
	assert_ok(dat_rsp_free(rsp));
}

PAIR_TEST(a_reserved_endpoint_can_change_all_but_its_zone_until_its_request_is_accepted)
{
	DAT_EP_PARAM param = query_ep(server);

	reserve(server);

	DAT_CR_HANDLE cr = request_connection(client, server);

	param.pz_handle = create_pz(server);
	param.recv_evd_handle = server->recv_evd = create_evd(server, EVD_LENGTH, DAT_EVD_DTO_FLAG);
	param.ep_attr.max_recv_dtos = 2 * DEFAULT_DEPTH;
	assert_bad_state(dat_ep_modify(server->ep, DAT_EP_FIELD_PZ_HANDLE, &param), EP_PASSCONNPENDING);
	assert_ok(dat_ep_modify(server->ep, DAT_EP_FIELD_RECV_EVD_HANDLE | DAT_EP_FIELD_EP_ATTR_MAX_RECV_DTOS, &param));
	assert_int_equal(ep_state(server), DAT_EP_STATE_PASSIVE_CONNECTION_PENDING);
	accept_on_its_own_endpoint(client, server, cr);
	assert_connection_works(client, server);
	post_receives(server, 0, 2 * (uint64_t)DEFAULT_DEPTH);
}

PAIR_TEST(a_reservation_with_no_endpoint_makes_one_for_its_only_request)
{
	const DAT_EP_PARAM complete = query_ep(server);
	const DAT_EP_PARAM_MASK fields = DAT_EP_FIELD_PZ_HANDLE | DAT_EP_FIELD_RECV_EVD_HANDLE |
					 DAT_EP_FIELD_REQUEST_EVD_HANDLE | DAT_EP_FIELD_CONNECT_EVD_HANDLE;

	server->ep = DAT_HANDLE_NULL;
	reserve(server);

	DAT_CR_HANDLE cr = request_connection(client, server);

	server->ep = query_request(cr).local_ep_handle;
	assert_int_equal(ep_state(server), DAT_EP_STATE_TENTATIVE_CONNECTION_PENDING);
	assert_refused(sibling_of(client), server);
	assert_ok(dat_ep_modify(server->ep, fields | DAT_EP_FIELD_EP_ATTR_ALL, &complete));
	accept_on_its_own_endpoint(client, server, cr);
	assert_connection_works(client, server);
}

/* Makes a listening side ask the provider for endpoints. */
static void listen_for_made_endpoints(struct side *server)
{
	DAT_PSP_PARAM param;

	assert_int_equal(server->attributes->provider.ep_creator, DAT_PSP_CREATES_EP_IFASKED);
	assert_ok(dat_psp_free(server->psp));
	assert_ok(dat_psp_create(server->ia, server->qualifier, server->cr_evd, DAT_PSP_PROVIDER_FLAG, &server->psp));
	assert_ok(dat_psp_query(server->psp, DAT_PSP_FIELD_ALL, &param));
	assert_int_equal(param.psp_flags, DAT_PSP_PROVIDER_FLAG);
}

PAIR_TEST(an_endpoint_that_the_provider_made_connects_once_it_is_complete)
{
	const DAT_EP_PARAM complete = query_ep(server);
	const DAT_EP_PARAM_MASK fields = DAT_EP_FIELD_PZ_HANDLE | DAT_EP_FIELD_RECV_EVD_HANDLE |
					 DAT_EP_FIELD_REQUEST_EVD_HANDLE | DAT_EP_FIELD_CONNECT_EVD_HANDLE;

	listen_for_made_endpoints(server);

	DAT_CR_HANDLE cr = request_connection(client, server);

	server->ep = query_request(cr).local_ep_handle;
	assert_int_equal(ep_state(server), DAT_EP_STATE_TENTATIVE_CONNECTION_PENDING);
	assert_null(query_ep(server).pz_handle);
	assert_bad_state(dat_ep_free(server->ep), EP_TENTCONNPENDING);
	assert_int_not_equal(dat_cr_accept(cr, DAT_HANDLE_NULL, 0, NULL), DAT_SUCCESS);
	assert_ok(dat_ep_modify(server->ep, fields | DAT_EP_FIELD_EP_ATTR_ALL, &complete));
	accept_on_its_own_endpoint(client, server, cr);
	assert_connection_works(client, server);
	assert_ok(dat_ep_free(server->ep));
}

PAIR_TEST(a_reject_frees_the_endpoint_that_the_provider_made)
{
	listen_for_made_endpoints(server);

	DAT_CR_HANDLE cr = request_connection(client, server);
	DAT_EP_HANDLE made = query_request(cr).local_ep_handle;

	assert_ok(dat_cr_reject(cr, 0, NULL));
	expect_connection_event(client, PEER_REJECTED);
	assert_bad_handle(dat_ep_free(made), EP);
	assert_ok(dat_ep_free(server->ep));
	close_side_gracefully(server);
}

PAIR_TEST(an_adapter_closes_with_requests_that_hold_endpoints)
{
	struct side *reserved = sibling_of(server);
	const struct side *second = sibling_of(client);

	listen_for_made_endpoints(server);
	start_listening(reserved);
	reserve(reserved);
	request_connection(client, server);
	request_connection(second, reserved);
	assert_ok(close_adapter(server->ia, DAT_CLOSE_ABRUPT_FLAG));
	expect_event(client->connect_evd, DAT_CONNECTION_EVENT_NON_PEER_REJECTED);
	expect_event(client->connect_evd, DAT_CONNECTION_EVENT_NON_PEER_REJECTED);
}

static struct side *second_listener(const struct side *server)
{
	struct side *second = sibling_of(server);

	second->cr_evd = create_evd(server, EVD_LENGTH, DAT_EVD_CR_FLAG);
	start_listening(second);
	return second;
}

PAIR_TEST(a_request_that_is_handed_off_arrives_again_with_its_data)
{
	const struct side *second = second_listener(server);
	char data[] = "pass it on";

	assert_ok(try_connect_with(client, server, sizeof(data), data));

	DAT_CR_HANDLE first = expect_request(server);

	assert_ok(dat_cr_handoff(first, second->qualifier));
	assert_bad_handle(dat_cr_reject(first, 0, NULL), CR);

	DAT_CR_HANDLE cr = expect_arrival(second, second->psp).cr_handle;

	assert_memory_equal(query_request(cr).private_data, data, sizeof(data));
	establish(client, second, cr);
	assert_connection_works(client, second);
}

PAIR_TEST(a_request_may_be_handed_off_to_a_reservation)
{
	const struct side *second = second_listener(server);
	DAT_RSP_HANDLE rsp = reserve(second);

	assert_ok(dat_cr_handoff(request_connection(client, server), second->qualifier));
	accept_on_its_own_endpoint(client, second, expect_arrival(second, rsp).cr_handle);
}

PAIR_TEST(a_hand_off_to_where_nobody_listens_keeps_the_request)
{
	const struct side *second = second_listener(server);
	DAT_CR_HANDLE cr = request_connection(client, server);

	assert_ok(dat_psp_free(second->psp));
	assert_bad_argument(dat_cr_handoff(cr, second->qualifier), 2);
	establish(client, server, cr);
}

PAIR_TEST(a_request_that_was_handed_off_learns_that_its_requester_has_gone)
{
	const struct side *second = second_listener(server);

	assert_ok(dat_cr_handoff(request_connection(client, server), second->qualifier));
	assert_ok(dat_ep_free(client->ep));
	pause_for(QUIET_TIME);
	assert_ok(dat_cr_accept(expect_request(second), second->ep, 0, NULL));
	expect_late_accept_to_end(second);
}

/* The address of a listening side with its qualifier for a port, which lies at one offset in both families. */
static DAT_IA_ADDRESS_PTR common_address(const struct side *side)
{
	struct sockaddr_in6 *address = scratch(sizeof(*address));

	memcpy(address, address_of(side), sizeof(*address));
	address->sin6_port = htons((uint16_t)side->qualifier);
	return (DAT_IA_ADDRESS_PTR)address;
}

static DAT_RETURN try_listen_in_common(const struct side *side, int type, DAT_CSP_HANDLE *csp)
{
	DAT_COMM comm = { address_of(side)->sa_family, type, 0 };

	return dat_csp_create(side->ia, &comm, common_address(side), side->cr_evd, csp);
}

PAIR_TEST(a_common_service_point_listens_on_its_addresss_port_where_addresses_have_one)
{
	char data[] = "common";
	DAT_CSP_HANDLE csp;
	DAT_CSP_PARAM param;

	if (!must_have(server, FEATURE_COMMON_SERVICE_POINTS)) {
		assert_error_type(try_listen_in_common(server, SOCK_STREAM, &csp), DAT_MODEL_NOT_SUPPORTED);
		assert_error_type(dat_ep_common_connect(client->ep, address_of(server), TEST_TIMEOUT, 0, NULL),
				  DAT_MODEL_NOT_SUPPORTED);
		return;
	}
	assert_int_equal(DAT_GET_TYPE(try_listen_in_common(server, SOCK_STREAM, &csp)), DAT_PORT_IN_USE);
	assert_ok(dat_psp_free(server->psp));
	assert_error_type(try_listen_in_common(server, SOCK_RAW, &csp), DAT_COMM_NOT_SUPPORTED);
	assert_bad_argument(try_listen_in_common(server, SOCK_STREAM, NULL), 5);
	assert_ok(try_listen_in_common(server, SOCK_STREAM, &csp));

	assert_ok(dat_csp_query(csp, DAT_CSP_FIELD_ALL, &param));
	assert_ptr_equal(param.ia_handle, server->ia);
	assert_ptr_equal(param.evd_handle, server->cr_evd);
	assert_int_equal(param.comm->type, SOCK_STREAM);
	assert_memory_equal(param.address_ptr, common_address(server), offsetof(struct sockaddr_in, sin_zero));

	assert_bad_argument(dat_ep_common_connect(client->ep, common_address(server), 0, 0, NULL), 3);
	assert_ok(dat_ep_common_connect(client->ep, common_address(server), TEST_TIMEOUT, sizeof(data), data));

	DAT_CR_HANDLE cr = expect_arrival(server, csp).cr_handle;

	assert_memory_equal(query_request(cr).private_data, data, sizeof(data));
	establish(client, server, cr);
	assert_ok(dat_csp_free(csp));
	assert_bad_handle(dat_csp_free(csp), CSP);
	assert_connection_works(client, server);
	assert_refused(sibling_of(client), server);
}

PAIR_TEST(a_common_service_point_finds_a_free_port_which_is_its_qualifier)
{
	DAT_CSP_HANDLE csp;
	DAT_CSP_PARAM param;

	if (!must_have(server, FEATURE_COMMON_SERVICE_POINTS))
		skip_on_this_provider("it has no common service points");
	server->qualifier = 0;
	assert_ok(try_listen_in_common(server, SOCK_STREAM, &csp));
	assert_ok(dat_csp_query(csp, DAT_CSP_FIELD_ALL, &param));
	server->qualifier = ntohs(((const struct sockaddr_in *)param.address_ptr)->sin_port);
	assert_ok(try_connect(client, server));
	establish(client, server, expect_arrival(server, csp).cr_handle);
}

TEST(no_adapter_claims_to_stand_in_for_another)
{
	char unknown[] = "no such adapter";
	char *other = second_provider_name ? second_provider_name : provider_name;
	DAT_HA_RELATIONSHIP relationship;

	assert_ok(dat_registry_providers_related(provider_name, other, &relationship));
	assert_int_equal(relationship, DAT_HA_FALSE);
	assert_error_type(dat_registry_providers_related(provider_name, unknown, &relationship),
			  DAT_PROVIDER_NOT_FOUND);
}
