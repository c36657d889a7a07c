#include "dapl/interface.h"

#include <net/if.h>

#include "test/support/check.h"

static void an_interface_is_found_by_name_by_address_and_by_host_name(void **state)
{
	static const char *const spellings[] = { "lo", " lo 0 ", "lo\t1", "127.0.0.1 0", "localhost 0" };

	(void)state;
	for (size_t i = 0; i < COUNT_OF(spellings); i++) {
		struct interface interface;

		prefill(interface);
		assert_ok(interface_find(spellings[i], &interface));
		assert_int_equal(interface.index, if_nametoindex("lo"));
		assert_int_equal(interface.address.v4.sin_family, AF_INET);
		assert_int_equal(interface.address.v4.sin_port, 0);
		assert_int_equal(ntohl(interface.address.v4.sin_addr.s_addr), INADDR_LOOPBACK);
		assert_true(bytes_are(&interface.address.v6.sin6_addr, sizeof(struct in6_addr) + sizeof(uint32_t), 0));
	}
}

static void what_this_host_does_not_have_is_not_found(void **state)
{
	static const char *const absent[] = { "ib9 0", "mic0:ib 1", "192.0.2.77 0", "2001:db8::77", "" };

	(void)state;
	for (size_t i = 0; i < COUNT_OF(absent); i++) {
		struct interface interface;

		assert_error_type(interface_find(absent[i], &interface), DAT_PROVIDER_NOT_FOUND);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_interface_is_found_by_name_by_address_and_by_host_name),
		cmocka_unit_test(what_this_host_does_not_have_is_not_found),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
