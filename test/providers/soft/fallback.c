/* Whatever keeps two ends out of shared memory, they connect on TCP, and one line says why. */
#include "test/providers/soft/path.h"
#include "test/support/child.h"
#include "test/support/isolation.h"
#include "test/support/process.h"
#include "test/support/remote.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/syscall.h>

static void assert_one_line(const char *printed, const char *cause)
{
	require(strstr(printed, "using TCP in place of shared memory") && strstr(printed, cause));
	assert_ptr_equal(strchr(printed, '\n'), printed + strlen(printed) - 1);
}

static void connect_twice_on_tcp(const struct side *client, const struct side *server)
{
	for (int round = 0; round < 2; round++) {
		const struct side *near = sibling_of(client), *far = sibling_of(server);

		connect_pair(near, far);
		assert_path(near, "tcp");
		assert_connection_works(near, far);
	}
}

static void open_and_expect_tcp(const char *cause)
{
	struct capture *capture = begin_capture();

	connect_twice_on_tcp(open_side(), open_listening_side());
	assert_one_line(end_capture(capture), cause);
}

TEST_IN_CHILD(without_memfd_the_ends_use_tcp)
{
	require(deny_call(SYS_memfd_create, ENOSYS));
	open_and_expect_tcp("memfd");
}

TEST_IN_CHILD(without_unix_sockets_the_ends_use_tcp)
{
	require(deny_family(AF_UNIX));
	open_and_expect_tcp("Unix socket");
}

TEST_IN_CHILD(under_a_small_limit_on_files_the_ends_use_tcp)
{
	lower_limit(RLIMIT_FSIZE, 8 * (rlim_t)1024);
	open_and_expect_tcp("is 8 KiB (raise it with ulimit -f)");
}

/* The kernel exempts root from the limit, but not the root of a user namespace. */
CHILD_ROLE(with_descriptors_stuck_on_their_way)
{
	const struct side *client = open_side(), *server = open_listening_side();
	int ends[2];
	union {
		struct cmsghdr header;
		char room[CMSG_SPACE(sizeof(int))];
	} control = { .header = { CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS } };
	const struct msghdr message = { .msg_iov = &(struct iovec){ ends, 1 },
					.msg_iovlen = 1,
					.msg_control = &control,
					.msg_controllen = sizeof(control) };

	require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends) == 0);
	close_at_end(ends[0]);
	close_at_end(ends[1]);
	memcpy(CMSG_DATA(&control.header), &(int){ scratch_file() }, sizeof(int));
	lower_limit(RLIMIT_NOFILE, 128);
	/* Past the limit by a margin, since this user's other processes pass descriptors too. */
	while (sendmsg(ends[0], &message, 0) == 1)
		continue;
	assert_int_equal(errno, ETOOMANYREFS);
	lower_limit(RLIMIT_NOFILE, 64);

	struct capture *capture = begin_capture();

	connect_twice_on_tcp(client, server);
	assert_one_line(end_capture(capture), "is 64 (raise it with ulimit -n)");
}

TEST(where_no_more_descriptors_can_be_passed_the_ends_use_tcp)
{
	run_roles_apart();
	expect_clean_exit(spawn_role("with_descriptors_stuck_on_their_way"));
}

/* It leaves room for the connection's socket, and for no descriptor that comes over it. */
static void leave_one_descriptor(void)
{
	lower_limit(RLIMIT_NOFILE, 256);

	int last = -1;

	for (int fd; (fd = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0)) >= 0;)
		last = fd;
	close(last);
}

/* It polls, since a wait would need a descriptor. */
static void meet_on_tcp(bool listens, bool is_short)
{
	struct side *side = open_side();
	struct introduction server;

	if (listens)
		start_listening(side);
	if (is_short)
		leave_one_descriptor();
	if (listens) {
		introduce(side);
		assert_ok(dat_cr_accept(poll_event(side->cr_evd).event_data.cr_arrival_event_data.cr_handle, side->ep,
					0, NULL));
	} else {
		channel_receive(PARENT_CHANNEL, &server, sizeof(server));
		assert_ok(
			try_connect_to(side->ep, (DAT_IA_ADDRESS_PTR)&server.address, server.qualifier, TEST_TIMEOUT));
	}
	assert_int_equal(poll_event(side->connect_evd).event_number, DAT_CONNECTION_EVENT_ESTABLISHED);
	assert_path(side, "tcp");
	tell_partner();
	await_partner();
}

CHILD_ROLE(listener_with_one_descriptor)
{
	meet_on_tcp(true, true);
}

CHILD_ROLE(listener_with_many_descriptors)
{
	meet_on_tcp(true, false);
}

CHILD_ROLE(requester_with_one_descriptor)
{
	meet_on_tcp(false, true);
}

CHILD_ROLE(requester_with_many_descriptors)
{
	meet_on_tcp(false, false);
}

TEST(an_end_with_one_descriptor_left_uses_it_for_tcp)
{
	skip_if_sanitized("the sanitizers need descriptors of their own");
	run_partners("listener_with_one_descriptor", "requester_with_many_descriptors");
	run_partners("listener_with_many_descriptors", "requester_with_one_descriptor");
}

TEST_IN_CHILD(forced_shared_memory_that_cannot_be_had_fails_the_open_and_says_why)
{
	DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;
	DAT_IA_HANDLE ia;

	force_path("shm");
	require(deny_call(SYS_memfd_create, EPERM));

	struct capture *capture = begin_capture();
	const DAT_RETURN status = dat_ia_open(provider_name, EVD_LENGTH, &async_evd, &ia);

	assert_non_null(strstr(end_capture(capture), "shared memory cannot be used, because no memfd can be made"));
	assert_error_type(status, DAT_INSUFFICIENT_RESOURCES);
}
