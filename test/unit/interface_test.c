#include "dapl/net/interface.h"

#include <net/if.h>
#include <netdb.h>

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

/* The linker puts this in the place of getaddrinfo. */
int __real_getaddrinfo(const char *name, const char *service, const struct addrinfo *hints, struct addrinfo **found);
int __wrap_getaddrinfo(const char *name, const char *service, const struct addrinfo *hints, struct addrinfo **found);

static bool has_no_name_server;
static int lookups;

int __wrap_getaddrinfo(const char *name, const char *service, const struct addrinfo *hints, struct addrinfo **found)
{
	lookups += !(hints->ai_flags & AI_NUMERICHOST);
	return has_no_name_server ? EAI_AGAIN : __real_getaddrinfo(name, service, hints, found);
}

static bool is_looked_up(const char *name)
{
	struct interface interface;

	has_no_name_server = true;
	lookups = 0;
	interface_find(name, &interface);
	has_no_name_server = false;
	return lookups > 0;
}

static void only_host_names_go_to_a_name_server(void **state)
{
	static const char *const interfaces[] = {
		"eth10",   "tunl0",	     "eth2.100", "ib0.8001",  "bond0",	    "team1",	    "mic0:ib",
		"em1",	   "p2p1_3",	     "eno1np0",	 "ens1f0np0", "enP2p1s0f1", "enp59s0f0v12", "enx0011223344aa",
		"ibp59s0", "ibp59s0d1.8002", "ibs1f0",	 "ibo1",      "encf5f0",    "enX0",	    "veth1a2b3c"
	};
	static const char *const hosts[] = { "node17", "ib-node1",     "ibis",	    "engine1", "ethel",
					     "bond",   "eth0.example", "node1-ib0", "ensemble" };

	(void)state;
	for (size_t i = 0; i < COUNT_OF(interfaces); i++)
		if (is_looked_up(interfaces[i]))
			fail_msg("%s was looked up", interfaces[i]);
	for (size_t i = 0; i < COUNT_OF(hosts); i++)
		if (!is_looked_up(hosts[i]))
			fail_msg("%s was not looked up", hosts[i]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_interface_is_found_by_name_by_address_and_by_host_name),
		cmocka_unit_test(what_this_host_does_not_have_is_not_found),
		cmocka_unit_test(only_host_names_go_to_a_name_server),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
