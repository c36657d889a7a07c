/* An adapter's address, and the ways in which programs cut it when they pass it on. */
#include "test/support/suite.h"

static struct sockaddr_in6 whole_address(const struct side *side)
{
	struct sockaddr_in6 address;

	memcpy(&address, address_of(side), sizeof(address));
	return address;
}

/* An IPv4 address, or ucm's on RoCE, which wraps one and is marked so. */
static bool holds_ipv4(const struct side *side)
{
	const struct sockaddr_in6 address = whole_address(side);

	return address.sin6_family == AF_INET ||
	       (provider_of(side)->has_address_per_adapter && memcmp(&address.sin6_addr, "DAPL", 4) == 0);
}

/* The copy is on the heap, where a sanitizer sees a read past its end, and is needed only during the call. */
static void assert_connects(const struct side *client, const struct side *server, const void *address, size_t size)
{
	DAT_IA_ADDRESS_PTR copy = memcpy(scratch(size), address, size);

	assert_ok(try_connect_to(client->ep, copy, server->qualifier, TEST_TIMEOUT));
	memset(copy, 0, size);
	establish(client, server, expect_request(server));
	assert_connection_works(client, server);
}

SIDE_TEST(the_address_is_ipv4_or_survives_the_way_programs_cut_it)
{
	const struct sockaddr_in6 address = whole_address(side);

	if (address.sin6_family == AF_INET && !provider_of(side)->has_address_per_adapter)
		return;
	/* These overlay the LID and the queue pair number. */
	assert_int_equal(address.sin6_family, AF_INET6);
	assert_int_not_equal(address.sin6_port, 0);
	assert_int_not_equal(address.sin6_flowinfo, 0);
}

PAIR_TEST(an_ipv4_address_works_from_16_bytes_with_any_port)
{
	struct sockaddr_in6 address = whole_address(server);

	if (!holds_ipv4(server))
		skip_on_this_machine("the adapter has no IPv4 address");
	address.sin6_port = htons(12345);
	assert_connects(client, server, &address, sizeof(struct sockaddr_in));
	assert_true(same_host(query_ep(client).remote_ia_address_ptr, address_of(server)));
}

PAIR_TEST(an_address_without_a_family_is_ipv4)
{
	struct sockaddr_in6 address = whole_address(server);

	if (provider_of(server)->has_address_per_adapter)
		skip_on_this_provider("its addresses are not IP addresses");
	if (address.sin6_family != AF_INET)
		skip_on_this_machine("the adapter has no IPv4 address");
	address.sin6_family = AF_UNSPEC;
	assert_connects(client, server, &address, sizeof(struct sockaddr_in));
	assert_true(same_host(query_ep(client).remote_ia_address_ptr, address_of(server)));
}

/* What Debian's dtest keeps of an address that is not IPv4: bytes 2-7 and 24-27. */
PAIR_TEST(an_address_works_without_its_gid)
{
	struct sockaddr_in6 address = whole_address(server);

	address.sin6_addr = in6addr_any;
	assert_connects(client, server, &address, sizeof(address));
}

PAIR_TEST(the_address_in_a_request_leads_back_to_the_requester)
{
	const DAT_CR_PARAM param = query_request(request_connection(client, server));
	const bool ipv4 = param.remote_ia_address_ptr->sa_family == AF_INET;

	start_listening(client);
	assert_connects(server, sibling_of(client), param.remote_ia_address_ptr,
			ipv4 ? sizeof(struct sockaddr_in) : sizeof(struct sockaddr_in6));
}

PAIR_TEST(an_ipv4_address_is_refused_by_an_adapter_that_has_none)
{
	struct sockaddr_in address = { .sin_family = AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };

	if (address_of(client)->sa_family == AF_INET)
		skip_on_this_provider("the adapter has an IPv4 address");
	assert_error_type(try_connect_to(client->ep, (DAT_IA_ADDRESS_PTR)&address, server->qualifier, TEST_TIMEOUT),
			  DAT_INVALID_ADDRESS);
	connect_pair(client, server);
}
