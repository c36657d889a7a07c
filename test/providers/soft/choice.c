/* How a connection's path is chosen, forced and reported. */
#include "test/providers/soft/path.h"
#include "test/support/process.h"

#include <stdlib.h>
#include <unistd.h>

struct pair {
	const struct side *client, *server;
};

static struct pair open_pair(const char *client_setting, const char *server_setting)
{
	force_path(client_setting);

	const struct side *client = open_side();

	force_path(server_setting);
	return (struct pair){ client, open_listening_side() };
}

static void assert_pair_takes(struct pair pair, const char *path)
{
	connect_pair(pair.client, pair.server);
	assert_path(pair.client, path);
	assert_path(pair.server, path);
	assert_connection_works(pair.client, pair.server);
}

PAIR_TEST(an_endpoint_reports_no_path_until_it_connects_and_then_shared_memory)
{
	assert_null(path_of(client));
	assert_pair_takes((struct pair){ client, server }, "shm");
	disconnect_pair(client, server, DAT_CLOSE_GRACEFUL_FLAG);
	assert_ok(dat_ep_reset(client->ep));
	assert_null(path_of(client));
}

TEST(either_end_may_force_a_path)
{
	assert_pair_takes(open_pair("auto", "auto"), "shm");
	assert_pair_takes(open_pair("shm", "auto"), "shm");
	assert_pair_takes(open_pair("auto", "shm"), "shm");
	assert_pair_takes(open_pair("tcp", "auto"), "tcp");
	assert_pair_takes(open_pair("auto", "tcp"), "tcp");
}

static void assert_no_connection(struct pair pair)
{
	assert_ok(try_connect(pair.client, pair.server));
	expect_connection_event(pair.client, NON_PEER_REJECTED);
	assert_empty(pair.server->cr_evd);
}

TEST(ends_that_force_different_paths_do_not_connect)
{
	assert_no_connection(open_pair("shm", "tcp"));
	assert_no_connection(open_pair("tcp", "shm"));
}

TEST(one_listener_serves_both_paths_at_once)
{
	const struct pair near = open_pair("auto", "auto");

	force_path("tcp");
	assert_pair_takes((struct pair){ open_side(), sibling_of(near.server) }, "tcp");
	assert_pair_takes(near, "shm");
}

TEST(a_setting_that_names_no_path_fails_the_open_and_says_so)
{
	DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;
	DAT_IA_HANDLE ia;

	force_path("pigeon");

	struct capture *capture = begin_capture();
	const DAT_RETURN status = dat_ia_open(provider_name, EVD_LENGTH, &async_evd, &ia);

	assert_non_null(strstr(end_capture(capture), "DAPL_SOFT_PATH=pigeon"));
	assert_error_type(status, DAT_INVALID_PARAMETER);
}

EACH_PATH_TEST(adapters_with_ipv6_addresses_connect)
{
	char name[] = "soft-ipv6";
	DAT_IA_ATTR attributes;
	DAT_HANDLE query;

	if (access("/proc/net/if_inet6", F_OK) != 0)
		skip_on_this_machine("the kernel has no IPv6");
	assert_ok(dat_ib_open_query(name, &query, DAT_IA_FIELD_ALL, &attributes, 0, NULL));
	assert_int_equal(attributes.ia_address_ptr->sa_family, AF_INET6);
	assert_ok(dat_ib_close_query(query));

	struct side *server = open_side_on(name, DAT_HANDLE_NULL);

	start_listening(server);
	assert_pair_takes((struct pair){ open_side_on(name, DAT_HANDLE_NULL), server }, getenv("DAPL_SOFT_PATH"));
}
