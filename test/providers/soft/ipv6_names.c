/* A name whose adapter has an IPv6 address. */
#include "test/support/name.h"

TEST(a_name_leads_to_an_adapter_with_an_ipv6_address)
{
	char entry[] = "soft-ipv6";
	const char *name = unique_name();

	if (access("/proc/net/if_inet6", F_OK) != 0)
		skip_on_this_machine("the kernel has no IPv6");

	const struct side *client = open_side_on(entry, DAT_HANDLE_NULL);
	struct side *server = open_side_on(entry, DAT_HANDLE_NULL);

	start_listening(server);
	assert_ok(datx_name_publish(server->psp, name, NULL));

	struct resolution *found = assert_resolves(client, name, server);

	assert_int_equal(found->address.sin6_family, AF_INET6);
	assert_ok(try_connect_to(client->ep, (DAT_IA_ADDRESS_PTR)&found->address, found->qualifier, TEST_TIMEOUT));
	establish(client, server, expect_request(server));
}
