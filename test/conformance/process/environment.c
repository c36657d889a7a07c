/* Daemons, sandboxes, limits and schedulers. A failure that one of them causes is explained in one line. */
#include "test/support/isolation.h"
#include "test/support/process.h"
#include "test/support/suite.h"

#include <fcntl.h>
#include <malloc.h>
#include <sys/stat.h>

static void connect_and_use(void)
{
	const struct side *client = open_side(), *server = open_listening_side();

	create_cno(client);
	connect_pair(client, server);
	assert_connection_works(client, server);
}

static size_t count_lines_with(const char *printed, const char *words)
{
	size_t count = 0;

	for (const char *found = printed; (found = strstr(found, words)); found++)
		count++;
	return count;
}

TEST_IN_CHILD(no_descriptor_takes_the_place_of_a_closed_standard_stream)
{
	const int error_stream = close_at_end(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 3));
	bool is_taken = false;

	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		close(fd);
	connect_and_use();
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		is_taken |= fcntl(fd, F_GETFD) >= 0;
	dup2(error_stream, STDERR_FILENO);
	assert_false(is_taken);
}

TEST_IN_CHILD(a_closed_standard_stream_stays_free_at_the_limit_on_descriptors)
{
	skip_if_sanitized("it needs descriptors of its own");

	const struct side *side = open_side();
	DAT_CNO_HANDLE cno;

	lower_limit(RLIMIT_NOFILE, 64);
	while (dup(STDERR_FILENO) >= 0)
		continue;
	close(STDIN_FILENO);
	assert_int_equal(DAT_GET_TYPE(dat_cno_create(side->ia, DAT_OS_WAIT_PROXY_AGENT_NULL, &cno)),
			 DAT_INSUFFICIENT_RESOURCES);
	assert_int_equal(fcntl(STDIN_FILENO, F_GETFD), -1);
}

CHILD_ROLE(connect_without_netlink)
{
	require(deny_family(AF_NETLINK));
	connect_and_use();
}

SIDE_TEST(an_adapter_works_without_netlink)
{
	if (is_soft_iwarp(side))
		skip_on_this_provider("libibverbs finds Soft-iWARP only through netlink");
	expect_clean_exit(spawn_role("connect_without_netlink"));
}

/* It exits without closing the adapter, whose descriptors are gone. */
CHILD_ROLE(close_every_descriptor)
{
	open_listening_side();
	for (int fd = STDERR_FILENO; fd < 1024; fd++)
		close(fd);
	channel_send(PARENT_CHANNEL, "", 1);
	channel_receive(PARENT_CHANNEL, &(char){ 0 }, 1);
	_exit(count_threads() > 1);
}

static size_t threads_of(const struct child *child)
{
	char path[32];
	struct stat status;

	snprintf(path, sizeof(path), "/proc/%d/task", child->pid);
	require(stat(path, &status) == 0);
	return status.st_nlink - 2;
}

TEST(the_threads_end_if_the_program_closes_their_descriptors)
{
	skip_if_sanitized("it has a thread and descriptors of its own");

	struct child *child = spawn_role("close_every_descriptor");

	await_child(child);
	stop_child(child); /* which wakes them */
	resume_child(child);
	assert_eventually(threads_of(child) == 1);
	tell_child(child);
	expect_clean_exit(child);
}

TEST_IN_CHILD(the_limit_on_descriptors_is_named_once)
{
	skip_if_sanitized("it needs descriptors of its own");

	const struct side *side = open_side();
	struct capture *capture = begin_capture();
	size_t failures = 0;
	DAT_EVD_HANDLE evd;

	lower_limit(RLIMIT_NOFILE, 64);
	for (int i = 0; i < 64; i++)
		failures += DAT_GET_TYPE(dat_evd_create(side->ia, 1, DAT_HANDLE_NULL, DAT_EVD_DTO_FLAG, &evd)) ==
			    DAT_INSUFFICIENT_RESOURCES;
	assert_int_equal(count_lines_with(end_capture(capture), "open files is 64 (raise it with ulimit -n)"), 1);
	assert_true(failures > 1);
}

TEST_IN_CHILD(the_limit_on_address_space_is_named_once)
{
	skip_if_sanitized("it reserves terabytes");
	/* A thread's own arena maps 64 MiB more for a moment, which would leave room under the limit. */
	require(mallopt(M_ARENA_MAX, 1) == 1);
	open_side();

	struct capture *capture = begin_capture();
	size_t failures = 0;

	/* There is room for all but a thread's stack. */
	lower_limit(RLIMIT_AS, (process_kib("VmSize") + 1024) * 1024);
	for (int i = 0; i < 2; i++) {
		DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;
		DAT_IA_HANDLE ia;

		failures += DAT_GET_TYPE(dat_ia_open(provider_name, 1, &async_evd, &ia)) == DAT_INSUFFICIENT_RESOURCES;
	}
	assert_int_equal(count_lines_with(end_capture(capture), "(raise it with ulimit -v)"), 1);
	assert_int_equal(failures, 2);
}

SIDE_TEST(zero_segments_mean_the_default_in_both_directions)
{
	renew_ep(side, &(DAT_EP_ATTR){ .max_recv_dtos = 8, .max_request_dtos = 8 });
	assert_int_equal(query_ep(side).ep_attr.max_recv_iov, query_ep(side).ep_attr.max_request_iov);
	post_receives(side, 0, 1);
}

TEST_IN_CHILD(a_connections_steps_are_logged_on_request)
{
	set_environment("DAPL_DBG_TYPE", "0x0b");

	struct capture *capture = begin_capture();

	connect_and_use();
	assert_true(count_lines_with(end_capture(capture), "established") >= 2);
}
