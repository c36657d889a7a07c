/* What dat.conf's parameter may name. */
#include "test/support/guest/fake_verbs.h"
#include "test/support/guest/guest.h"
#include "test/support/suite.h"

static void assert_entry_carries_data(const char *name, const char *device, const char *address)
{
	struct side *client = open_entry(name);
	struct side *server = open_entry(name);

	assert_string_equal(client->attributes->ia.adapter_name, device);
	assert_address(address_of(client), address);
	start_listening(server);
	connect_pair(client, server);
	assert_address(query_ep(server).remote_ia_address_ptr, address);
	assert_connection_works(client, server);
}

TEST(an_interface_gives_its_first_ipv4_address)
{
	assert_entry_carries_data("cma", "rxe0", "192.0.2.1");
}

TEST(a_label_or_an_ipv4_address_gives_that_address)
{
	assert_entry_carries_data("by-label", "rxe0", "192.0.2.101");
	assert_entry_carries_data("by-ipv4", "rxe0", "192.0.2.101");
}

TEST(any_name_of_this_host_gives_its_address)
{
	assert_entry_carries_data("by-own-name", "rxe0", "192.0.2.1");
	assert_entry_carries_data("by-other-name", "rxe1", "2001:db8::1");
}

TEST(ipv6_works_by_address_and_by_interface)
{
	assert_entry_carries_data("by-ipv6", "rxe1", "2001:db8::1");
	assert_entry_carries_data("ipv6-only", "rxe1", "2001:db8::1");
	assert_entry_carries_data("by-link-local", "rxe1", "fe80::1");
}

TEST(what_has_no_rdma_port_is_not_found)
{
	assert_entry_fails("no-rdma", DAT_PROVIDER_NOT_FOUND);
	assert_entry_fails("loopback", DAT_PROVIDER_NOT_FOUND);
	assert_entry_fails("no-interface", DAT_PROVIDER_NOT_FOUND);
	assert_entry_fails("foreign-address", DAT_PROVIDER_NOT_FOUND);
	assert_entry_fails("no-parameters", DAT_PROVIDER_NOT_FOUND);
}

TEST(a_port_without_an_address_is_an_invalid_address)
{
	assert_entry_fails("no-address", DAT_INVALID_ADDRESS);
}

TEST(an_address_of_the_other_family_is_refused)
{
	const struct side *v4 = open_entry("cma");
	const struct side *v6 = open_entry("by-ipv6");

	assert_error(try_connect_to(v4->ep, address_of(v6), 5000, SECOND), DAT_INVALID_ADDRESS,
		     DAT_INVALID_ADDRESS_UNSUPPORTED);
	assert_error(try_connect_to(v6->ep, address_of(v4), 5000, SECOND), DAT_INVALID_ADDRESS,
		     DAT_INVALID_ADDRESS_UNSUPPORTED);
	assert_int_equal(ep_state(v4), DAT_EP_STATE_UNCONNECTED);
}

SIDE_TEST(two_entries_with_one_name_keep_their_own_parameters)
{
	DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;
	DAT_IA_HANDLE ia;

	assert_ok(dat_ia_openv(provider_name, EVD_LENGTH, &async_evd, &ia, 2, 0, DAT_TRUE));

	const struct attributes *safe = query_attributes(ia);

	assert_address(safe->ia.ia_address_ptr, "192.0.2.101");
	assert_int_equal(safe->provider.is_thread_safe, DAT_TRUE);
	assert_address(address_of(open_side()), "192.0.2.1");
	assert_int_equal(side->attributes->provider.is_thread_safe, DAT_FALSE);
	assert_ok(dat_ia_close(ia, DAT_CLOSE_GRACEFUL_FLAG));
}

TEST(a_query_asks_the_device_for_no_resource)
{
	const struct fake_verbs *fake = fake_verbs();
	DAT_IA_HANDLE query;
	DAT_IA_ATTR attr;

	assert_ok(dat_ib_open_query(provider_name, &query, DAT_IA_FIELD_ALL, &attr, 0, NULL));
	assert_ok(dat_ib_close_query(query));
	assert_int_equal(fake->resources_asked, 0);
	open_side();
	assert_int_not_equal(fake->resources_asked, 0);
}

TEST(an_interface_has_the_device_that_is_there_at_the_open)
{
	static const char early[] = "early0", late[] = "late0";

	assert_entry_fails("no-rdma", DAT_PROVIDER_NOT_FOUND);
	add_device(early, "eth4");
	assert_entry_is_on("no-rdma", early);
	remove_device(early);
	add_device(late, "eth4");
	assert_entry_is_on("no-rdma", late);
	remove_device(late);
	assert_entry_fails("no-rdma", DAT_PROVIDER_NOT_FOUND);
}
