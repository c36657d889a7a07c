/*
 * Linked into the conformance suite, this spreads its adapters over two network namespaces, "near" and "far", which
 * test/providers/soft/run has joined by a cable. A socket belongs to the namespace of the thread that makes it, so each
 * call that may make one is wrapped (ld --wrap) and runs on its adapter's host. The progress thread starts there and
 * stays.
 */
#include "test/providers/soft/path.h"
#include "test/support/child.h"
#include "test/support/remote.h"

#include <fcntl.h>
#include <net/if.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>

enum host {
	NEAR,
	FAR,
	HOSTS
};

enum {
	/* More than the longest for which TCP holds one back. */
	DELAYED_ACK_TIME = 250 * MILLISECOND
};

static int namespaces[HOSTS];
static atomic_int open_adapters[HOSTS];
/* Where a process's first adapter goes. */
static enum host preferred;

static void enter(enum host host)
{
	if (setns(namespaces[host], CLONE_NEWNET) != 0) {
		perror("cannot enter a host; use test/providers/soft/run");
		_exit(EXIT_FAILURE);
	}
}

/* A test's first child prefers the far host, and a partner of that child the near one. */
__attribute__((constructor)) static void find_hosts(int argc, char **argv)
{
	const bool is_role = argc > 1 && strncmp(argv[1], "--role=", strlen("--role=")) == 0;

	namespaces[NEAR] = open("/run/netns/near", O_RDONLY | O_CLOEXEC);
	namespaces[FAR] = open("/run/netns/far", O_RDONLY | O_CLOEXEC);
	preferred = is_role && !getenv(SECOND_PARTNER_VARIABLE) ? FAR : NEAR;
	enter(NEAR);
}

/* The near host has the odd addresses. A bad handle gets its error anywhere. */
static enum host host_of_adapter(DAT_IA_HANDLE ia)
{
	DAT_IA_ATTR attributes;

	if (dat_ia_query(ia, NULL, DAT_IA_FIELD_IA_ADDRESS_PTR, &attributes, 0, NULL) != DAT_SUCCESS)
		return NEAR;
	return ntohl(((const struct sockaddr_in *)attributes.ia_address_ptr)->sin_addr.s_addr) % 2 ? NEAR : FAR;
}

static enum host host_of_endpoint(DAT_EP_HANDLE ep)
{
	DAT_EP_PARAM param;

	return dat_ep_query(ep, DAT_EP_FIELD_IA_HANDLE, &param) == DAT_SUCCESS ? host_of_adapter(param.ia_handle)
									       : NEAR;
}

#define DECLARE_WRAPPED(name) __typeof__(name) __real_##name, __wrap_##name

DECLARE_WRAPPED(dat_ia_openv);
DAT_RETURN __wrap_dat_ia_openv(DAT_NAME_PTR name, DAT_COUNT length, DAT_EVD_HANDLE *async_evd, DAT_IA_HANDLE *ia,
			       DAT_UINT32 major, DAT_UINT32 minor, DAT_BOOLEAN thread_safe)
{
	const enum host other = preferred == NEAR ? FAR : NEAR;
	const enum host host = open_adapters[other] < open_adapters[preferred] ? other : preferred;

	enter(host);

	const DAT_RETURN status = __real_dat_ia_openv(name, length, async_evd, ia, major, minor, thread_safe);

	enter(NEAR);
	open_adapters[host] += status == DAT_SUCCESS;
	return status;
}

DECLARE_WRAPPED(dat_ia_close);
DAT_RETURN __wrap_dat_ia_close(DAT_IA_HANDLE ia, DAT_CLOSE_FLAGS flags)
{
	const enum host host = host_of_adapter(ia);
	const DAT_RETURN status = __real_dat_ia_close(ia, flags);

	open_adapters[host] -= status == DAT_SUCCESS;
	return status;
}

/* The calls of datx.h that make sockets. A scalable endpoint has its host for a context. */
static enum host host_of_extension(DAT_HANDLE handle, DAT_EXTENDED_OP op)
{
	DAT_PSP_PARAM psp;
	DAT_CONTEXT context;

	if (op == DATX_NAME_RESOLVE_OP || op == DATX_SEP_LISTEN_OP)
		return host_of_adapter(handle);
	if (op == DATX_NAME_PUBLISH_OP && dat_psp_query(handle, DAT_PSP_FIELD_ALL, &psp) == DAT_SUCCESS)
		return host_of_adapter(psp.ia_handle);
	if (op == DATX_SEP_CONNECT_OP && dat_get_consumer_context(handle, &context) == DAT_SUCCESS)
		return context.as_64 == FAR ? FAR : NEAR;
	return NEAR;
}

/* Each operation takes at most six integers or pointers, so six words pass any of them on. */
DECLARE_WRAPPED(dat_extension_op);
DAT_RETURN __wrap_dat_extension_op(DAT_HANDLE handle, DAT_EXTENDED_OP op, ...)
{
	const enum host host = host_of_extension(handle, op);
	void *words[6];
	va_list arguments;

	va_start(arguments, op);
	for (size_t i = 0; i < COUNT_OF(words); i++)
		words[i] = va_arg(arguments, void *);
	va_end(arguments);
	if (host != NEAR)
		enter(host);

	const DAT_RETURN status =
		__real_dat_extension_op(handle, op, words[0], words[1], words[2], words[3], words[4], words[5]);

	if (host != NEAR)
		enter(NEAR);
	if (op == DATX_SEP_CREATE_OP && status == DAT_SUCCESS)
		dat_set_consumer_context(*(DATX_SEP_HANDLE *)words[2],
					 (DAT_CONTEXT){ .as_64 = host_of_endpoint(*(DAT_EP_HANDLE *)words[1]) });
	return status;
}

#define ON_HOST(name, host, parameters, ...)                                                                           \
	DECLARE_WRAPPED(name);                                                                                         \
	DAT_RETURN __wrap_##name parameters                                                                            \
	{                                                                                                              \
		enter(host);                                                                                           \
		const DAT_RETURN status = __real_##name(__VA_ARGS__);                                                  \
		enter(NEAR);                                                                                           \
		return status;                                                                                         \
	}

ON_HOST(dat_psp_create, host_of_adapter(ia),
	(DAT_IA_HANDLE ia, DAT_CONN_QUAL qualifier, DAT_EVD_HANDLE evd, DAT_PSP_FLAGS flags, DAT_PSP_HANDLE *psp), ia,
	qualifier, evd, flags, psp)
ON_HOST(dat_psp_create_any, host_of_adapter(ia),
	(DAT_IA_HANDLE ia, DAT_CONN_QUAL *qualifier, DAT_EVD_HANDLE evd, DAT_PSP_FLAGS flags, DAT_PSP_HANDLE *psp), ia,
	qualifier, evd, flags, psp)
ON_HOST(dat_rsp_create, host_of_adapter(ia),
	(DAT_IA_HANDLE ia, DAT_CONN_QUAL qualifier, DAT_EP_HANDLE ep, DAT_EVD_HANDLE evd, DAT_RSP_HANDLE *rsp), ia,
	qualifier, ep, evd, rsp)
ON_HOST(dat_csp_create, host_of_adapter(ia),
	(DAT_IA_HANDLE ia, DAT_COMM *comm, DAT_IA_ADDRESS_PTR address, DAT_EVD_HANDLE evd, DAT_CSP_HANDLE *csp), ia,
	comm, address, evd, csp)
ON_HOST(dat_ep_create, host_of_adapter(ia),
	(DAT_IA_HANDLE ia, DAT_PZ_HANDLE pz, DAT_EVD_HANDLE receives, DAT_EVD_HANDLE requests,
	 DAT_EVD_HANDLE connections, const DAT_EP_ATTR *attributes, DAT_EP_HANDLE *ep),
	ia, pz, receives, requests, connections, attributes, ep)
ON_HOST(dat_ep_modify, host_of_endpoint(ep), (DAT_EP_HANDLE ep, DAT_EP_PARAM_MASK mask, const DAT_EP_PARAM *param), ep,
	mask, param)
ON_HOST(dat_ep_connect, host_of_endpoint(ep),
	(DAT_EP_HANDLE ep, DAT_IA_ADDRESS_PTR address, DAT_CONN_QUAL qualifier, DAT_TIMEOUT timeout, DAT_COUNT size,
	 DAT_PVOID data, DAT_QOS qos, DAT_CONNECT_FLAGS flags),
	ep, address, qualifier, timeout, size, data, qos, flags)
ON_HOST(dat_ep_dup_connect, host_of_endpoint(ep),
	(DAT_EP_HANDLE ep, DAT_EP_HANDLE model, DAT_TIMEOUT timeout, DAT_COUNT size, DAT_PVOID data, DAT_QOS qos), ep,
	model, timeout, size, data, qos)
ON_HOST(dat_ep_common_connect, host_of_endpoint(ep),
	(DAT_EP_HANDLE ep, DAT_IA_ADDRESS_PTR address, DAT_TIMEOUT timeout, DAT_COUNT size, DAT_PVOID data), ep,
	address, timeout, size, data)

CONNECTED_TEST(a_tests_two_sides_are_on_different_hosts_and_choose_tcp)
{
	assert_false(same_host(address_of(client), address_of(server)));
	assert_path(client, "tcp");
	assert_path(server, "tcp");
}

CHILD_ROLE(far_target)
{
	const struct remote_end target = open_target();

	assert_int_equal(host_of_adapter(target.side->ia), FAR);
	see_initiator_leave(&target);
}

CHILD_ROLE(near_initiator)
{
	const struct remote_end initiator = open_initiator();

	assert_int_equal(host_of_adapter(initiator.side->ia), NEAR);
	assert_path(initiator.side, "tcp");
	leave_target(&initiator);
}

TEST(two_spawned_ends_are_on_different_hosts_and_choose_tcp)
{
	run_partners("far_target", "near_initiator");
}

SIDE_TEST(a_connect_to_an_unused_address_on_the_cable_ends_by_its_time_out)
{
	struct sockaddr_in address = *(const struct sockaddr_in *)address_of(side);

	address.sin_addr.s_addr = htonl(ntohl(address.sin_addr.s_addr) + 100);
	assert_ok(try_connect_to(side->ep, (DAT_IA_ADDRESS_PTR)&address, 5000, 200 * MILLISECOND));

	const DAT_EVENT_NUMBER outcome = next_event(side->connect_evd).event_number;

	assert_true(outcome == DAT_CONNECTION_EVENT_TIMED_OUT || outcome == DAT_CONNECTION_EVENT_UNREACHABLE);
}

static bool set_far_link(bool up)
{
	struct ifreq request = { .ifr_name = "eth0", .ifr_flags = up ? IFF_UP | IFF_BROADCAST : 0 };

	enter(FAR);

	const int control = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	const bool done = ioctl(control, SIOCSIFFLAGS, &request) == 0;

	close(control);
	enter(NEAR);
	return done;
}

static bool restore_link(void *unused)
{
	(void)unused;
	return set_far_link(true);
}

static void drop_link(void)
{
	defer(STOP_ACTIVITY, restore_link, NULL);
	require(set_far_link(false));
}

static bool connects(const struct side *client, const struct side *server)
{
	DAT_EVENT event;

	assert_ok(dat_ep_reset(client->ep));
	assert_ok(try_connect(client, server));
	for (; dat_evd_dequeue(server->cr_evd, &event) != DAT_SUCCESS; pause_for(MILLISECOND))
		if (dat_evd_dequeue(client->connect_evd, &event) == DAT_SUCCESS)
			return false;
	establish(client, server, event.event_data.cr_arrival_event_data.cr_handle);
	return true;
}

/* Only the client probes, and nothing else is unacknowledged when the far host's interface goes down. */
static void assert_probe_finds_dropped_link(enum host clients_host, bool has_request_evd)
{
	const struct side *server = clients_host == FAR ? open_listening_side() : NULL;
	DAT_EP_ATTR attributes = ep_attributes(DEFAULT_DEPTH);

	set_environment("DAPL_SOFT_TIMEOUT_MS", "500");
	set_environment("DAPL_KEEPALIVE_MS", "50");

	struct side *client = open_side();
	DAT_EVD_HANDLE request_evd = client->request_evd;

	unsetenv("DAPL_KEEPALIVE_MS");
	server = server ? server : open_listening_side();
	assert_int_equal(host_of_adapter(client->ia), clients_host);
	if (!has_request_evd) {
		attributes.max_request_dtos = attributes.max_request_iov = 0;
		client->request_evd = DAT_HANDLE_NULL;
	}
	renew_ep(client, &attributes);
	connect_pair(client, server);
	pause_for(DELAYED_ACK_TIME);
	assert_empty(client->connect_evd);
	drop_link();
	expect_connection_event(client, BROKEN);
	assert_empty(request_evd);
}

TEST(a_keep_alive_breaks_an_idle_connection_whose_link_has_dropped)
{
	assert_probe_finds_dropped_link(NEAR, true);
}

TEST(a_keep_alive_breaks_an_idle_connection_whose_own_interface_has_gone_down)
{
	assert_probe_finds_dropped_link(FAR, true);
}

TEST(a_keep_alive_serves_an_endpoint_with_no_request_evd)
{
	assert_probe_finds_dropped_link(NEAR, false);
}

TEST(a_send_on_a_link_that_has_dropped_does_not_succeed)
{
	set_environment("DAPL_SOFT_TIMEOUT_MS", "500");

	const struct side *client = open_side(), *server = open_listening_side();

	connect_pair(client, server);
	post_receives(server, 0, 1);
	drop_link();
	post_sends(client, 0, 1);
	expect_connection_event(client, BROKEN);
	expect_completion(client->request_evd, 0, DAT_DTO_ERR_TRANSPORT);
}

TEST(a_write_on_a_link_that_has_dropped_fails_and_the_link_serves_again_once_it_is_back)
{
	set_environment("DAPL_SOFT_TIMEOUT_MS", "1000");

	const struct side *client = open_side(), *server = open_listening_side();

	connect_pair(client, server);
	drop_link();
	post_writes(client, server, 0, 2, NO_FLAGS);
	expect_connection_event(client, BROKEN);
	expect_completion(client->request_evd, 0, DAT_DTO_ERR_TRANSPORT);
	assert_flushed(client->request_evd, 1, 2);

	require(set_far_link(true));
	assert_ok(dat_ep_disconnect(server->ep, DAT_CLOSE_ABRUPT_FLAG));
	expect_connection_end(server);
	assert_ok(dat_ep_reset(server->ep));
	assert_eventually(connects(client, server));
	assert_connection_works(client, server);
}
