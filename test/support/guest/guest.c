#include "test/support/guest/guest.h"

#include <arpa/inet.h>
#include <net/if.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "test/support/cleanup.h"
#include "test/support/process.h"

struct side *open_entry(const char *name)
{
	return open_side_on((char *)name, DAT_HANDLE_NULL);
}

void assert_entry_fails(const char *name, DAT_RETURN_TYPE type)
{
	DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;
	DAT_IA_HANDLE ia;
	DAT_IA_ATTR attr;

	struct capture *capture = begin_capture();
	const DAT_RETURN opened = dat_ia_open((char *)name, EVD_LENGTH, &async_evd, &ia);
	const DAT_RETURN queried = dat_ib_open_query((char *)name, &ia, DAT_IA_FIELD_ALL, &attr, 0, NULL);

	assert_string_equal(end_capture(capture), "");
	assert_error_type(opened, type);
	assert_error_type(queried, type);
}

void assert_entry_is_on(const char *name, const char *device)
{
	DAT_IA_HANDLE query;
	DAT_IA_ATTR attr;

	assert_ok(dat_ib_open_query((char *)name, &query, DAT_IA_FIELD_ALL, &attr, 0, NULL));
	assert_ok(dat_ib_close_query(query));
	assert_string_equal(attr.adapter_name, device);
}

void assert_address(const DAT_SOCK_ADDR *address, const char *expected)
{
	const struct sockaddr_in6 *v6 = (const struct sockaddr_in6 *)address;
	const struct sockaddr_in *v4 = (const struct sockaddr_in *)address;
	const void *host = address->sa_family == AF_INET6 ? (const void *)&v6->sin6_addr : &v4->sin_addr;
	char text[INET6_ADDRSTRLEN];

	require(inet_ntop(address->sa_family, host, text, sizeof(text)) != NULL);
	assert_string_equal(text, expected);
}

static bool change_link(const char *interface, bool up)
{
	const int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	struct ifreq request = { .ifr_flags = up ? IFF_UP : 0 };

	snprintf(request.ifr_name, sizeof(request.ifr_name), "%s", interface);

	const int result = ioctl(fd, SIOCSIFFLAGS, &request);

	close(fd);
	return result == 0;
}

static bool bring_up(void *interface)
{
	return change_link(interface, true);
}

void set_link(const char *interface, bool up)
{
	defer(STOP_ACTIVITY, bring_up, (void *)interface);
	require(change_link(interface, up));
}

static bool run_rdma_link(const char *arguments)
{
	char command[128];

	snprintf(command, sizeof(command), "rdma link %s", arguments);
	return system(command) == 0; /* NOLINT(cert-env33-c): the test's own command */
}

static bool delete_device(void *name)
{
	char arguments[64];

	snprintf(arguments, sizeof(arguments), "delete %s", (const char *)name);
	return run_rdma_link(arguments);
}

void add_device(const char *name, const char *interface)
{
	char arguments[64];

	snprintf(arguments, sizeof(arguments), "add %s type rxe netdev %s", name, interface);
	require(run_rdma_link(arguments));
	defer(RELEASE_MEMORY, delete_device, (void *)name);
}

void remove_device(const char *name)
{
	cancel_deferred(delete_device, name);
	require(delete_device((void *)name));
}
