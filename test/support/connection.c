#include "test/support/connection.h"

#include "test/support/cleanup.h"
#include "test/support/event.h"
#include "test/support/provider.h"

DAT_IA_ADDRESS_PTR address_of(const struct side *side)
{
	return side->attributes->ia.ia_address_ptr;
}

bool same_host(const DAT_SOCK_ADDR *left, const DAT_SOCK_ADDR *right)
{
	if (!left || !right || left->sa_family != right->sa_family)
		return false;

	const bool ipv4 = left->sa_family == AF_INET;
	const size_t at = ipv4 ? offsetof(struct sockaddr_in, sin_addr) : offsetof(struct sockaddr_in6, sin6_addr);
	const size_t size = ipv4 ? sizeof(struct in_addr) : sizeof(struct in6_addr);

	return memcmp((const char *)left + at, (const char *)right + at, size) == 0;
}

/* On ucm each opened adapter has an address, and so qualifiers, of its own. */
bool shares_qualifiers(const struct side *side, const DAT_SOCK_ADDR *address)
{
	return !provider_of(side)->has_address_per_adapter && same_host(address_of(side), address);
}

void start_listening(struct side *side)
{
	assert_ok(dat_psp_create_any(side->ia, &side->qualifier, side->cr_evd, DAT_PSP_CONSUMER_FLAG, &side->psp));
}

struct side *open_listening_side(void)
{
	struct side *side = open_side();

	start_listening(side);
	return side;
}

DAT_RETURN try_listen(struct side *side, DAT_CONN_QUAL qualifier)
{
	const DAT_RETURN status = dat_psp_create(side->ia, qualifier, side->cr_evd, DAT_PSP_CONSUMER_FLAG, &side->psp);

	if (status == DAT_SUCCESS)
		side->qualifier = qualifier;
	return status;
}

DAT_RETURN try_connect_to(DAT_EP_HANDLE ep, DAT_IA_ADDRESS_PTR address, DAT_CONN_QUAL qualifier, DAT_TIMEOUT timeout)
{
	return dat_ep_connect(ep, address, qualifier, timeout, 0, NULL, DAT_QOS_BEST_EFFORT, DAT_CONNECT_DEFAULT_FLAG);
}

DAT_RETURN try_connect_with(const struct side *client, const struct side *server, DAT_COUNT size, void *data)
{
	return dat_ep_connect(client->ep, address_of(server), server->qualifier, DAT_TIMEOUT_INFINITE, size, data,
			      DAT_QOS_BEST_EFFORT, DAT_CONNECT_DEFAULT_FLAG);
}

DAT_RETURN try_connect(const struct side *client, const struct side *server)
{
	return try_connect_with(client, server, 0, NULL);
}

void connect_to_closed_adapter(const struct side *client)
{
	const struct side *server = open_listening_side();
	struct sockaddr_in6 address;

	memcpy(&address, address_of(server), sizeof(address));
	assert_ok(close_adapter(server->ia, DAT_CLOSE_ABRUPT_FLAG));
	assert_ok(try_connect_to(client->ep, (DAT_IA_ADDRESS_PTR)&address, server->qualifier, DAT_TIMEOUT_INFINITE));
}

/* Two to three seconds each: a live peer on a busy machine must still be in time. */
void give_up_on_silence_soon(void)
{
	set_environment("DAPL_UCM_REP_TIME", "200");
	set_environment("DAPL_UCM_RETRY", "5");
	set_environment("DAPL_ACK_TIMER", "16");
}

void notice_deaths_soon(void)
{
	const struct side *side = open_side();

	give_up_on_silence_soon();
	if (provider_of(side)->learns_of_death_by_probe)
		set_environment("DAPL_KEEPALIVE_MS", "50");
	assert_ok(close_adapter(side->ia, DAT_CLOSE_ABRUPT_FLAG));
}

DAT_CR_HANDLE expect_request(const struct side *server)
{
	return expect_event(server->cr_evd, DAT_CONNECTION_REQUEST_EVENT).event_data.cr_arrival_event_data.cr_handle;
}

DAT_CR_PARAM query_request(DAT_CR_HANDLE cr)
{
	DAT_CR_PARAM param;

	prefill(param);
	assert_ok(dat_cr_query(cr, DAT_CR_FIELD_ALL, &param));
	return param;
}

DAT_CR_HANDLE request_connection(const struct side *client, const struct side *server)
{
	assert_ok(try_connect(client, server));
	return expect_request(server);
}

void establish(const struct side *client, const struct side *server, DAT_CR_HANDLE cr)
{
	assert_ok(dat_cr_accept(cr, server->ep, 0, NULL));
	expect_connection_event(client, ESTABLISHED);
	expect_connection_event(server, ESTABLISHED);
}

void connect_pair(const struct side *client, const struct side *server)
{
	establish(client, server, request_connection(client, server));
}

void expect_late_accept_to_end(const struct side *server)
{
	const DAT_EVENT event = next_event(server->connect_evd);

	assert_ptr_equal(event.event_data.connect_event_data.ep_handle, server->ep);
	if (provider_of(server)->cannot_withdraw_request && event.event_number == DAT_CONNECTION_EVENT_ESTABLISHED)
		expect_connection_end(server);
	else
		assert_int_equal(event.event_number, DAT_CONNECTION_EVENT_ACCEPT_COMPLETION_ERROR);
}

void disconnect_pair(const struct side *caller, const struct side *peer, DAT_CLOSE_FLAGS flags)
{
	assert_ok(dat_ep_disconnect(caller->ep, flags));
	expect_connection_event(caller, DISCONNECTED);
	expect_connection_event(peer, DISCONNECTED);
}
