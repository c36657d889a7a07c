/* Shared memory where a container has taken something away. */
#include "test/providers/soft/path.h"
#include "test/support/child.h"
#include "test/support/isolation.h"
#include "test/support/process.h"
#include "test/support/remote.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/syscall.h>

/* Hides a folder, from this process alone, behind an empty one with room for a page. */
static void cover(const char *folder)
{
	require(unshare(CLONE_NEWNS) == 0);
	require(mount("none", "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0);
	require(mount("none", folder, "tmpfs", 0, "nr_blocks=1") == 0);
}

static void move_data_through_shared_memory(void)
{
	const struct side *client = open_side(), *server = open_listening_side();

	connect_pair(client, server);
	assert_path(client, "shm");
	assert_connection_works(client, server);
}

CHILD_ROLE(without_dev_shm)
{
	cover("/dev");
	require(access("/dev/shm", F_OK) != 0);
	move_data_through_shared_memory();
}

CHILD_ROLE(with_dev_shm_full)
{
	cover("/dev/shm");

	const int file = close_at_end(open("/dev/shm/filler", O_CREAT | O_WRONLY | O_CLOEXEC, 0600));

	require(posix_fallocate(file, 0, getpagesize()) == 0);
	require(posix_fallocate(file, getpagesize(), 1) == ENOSPC);
	move_data_through_shared_memory();
}

TEST(dev_shm_may_be_absent)
{
	need_namespaces(CLONE_NEWNS);
	expect_clean_exit(spawn_role("without_dev_shm"));
}

TEST(dev_shm_may_be_full)
{
	need_namespaces(CLONE_NEWNS);
	expect_clean_exit(spawn_role("with_dev_shm_full"));
}

static void serve(bool loses_calls)
{
	const struct remote_end target = open_target();

	assert_path(target.side, "shm");
	serve_rounds(&target, ASLEEP);
	require(!loses_calls || deny_cross_memory());
	serve_rounds(&target, ASLEEP);
	serve_rounds(&target, POLLING);
	see_initiator_leave(&target);
}

static void drive(bool loses_calls)
{
	const struct remote_end initiator = open_initiator();

	drive_rounds(&initiator);
	require(!loses_calls || deny_cross_memory());
	drive_rounds(&initiator);
	drive_rounds(&initiator);
	leave_target(&initiator);
}

CHILD_ROLE(free_target)
{
	serve(false);
}

CHILD_ROLE(free_initiator)
{
	drive(false);
}

CHILD_ROLE(target_that_loses_the_calls)
{
	serve(true);
}

CHILD_ROLE(initiator_that_loses_the_calls)
{
	drive(true);
}

TEST(cross_memory_calls_may_begin_to_fail_at_the_target)
{
	run_partners("target_that_loses_the_calls", "free_initiator");
}

TEST(cross_memory_calls_may_begin_to_fail_at_the_initiator)
{
	run_partners("free_target", "initiator_that_loses_the_calls");
}

/* Each is process 1 to itself, so an end that believed the other's pid would copy from its own memory. */
TEST(ends_in_different_user_and_pid_namespaces_choose_shared_memory)
{
	run_roles_apart();
	run_partners("free_target", "free_initiator");
}

TEST_IN_CHILD(a_sandbox_may_have_no_ip_sockets_and_no_netlink)
{
	require(deny_family(AF_INET) && deny_family(AF_INET6) && deny_family(AF_NETLINK));
	move_data_through_shared_memory();
}

CHILD_ROLE(with_loopback_down)
{
	require(unshare(CLONE_NEWNET) == 0);
	move_data_through_shared_memory();
}

TEST(the_loopback_interface_may_never_have_been_up)
{
	need_namespaces(CLONE_NEWNET);
	expect_clean_exit(spawn_role("with_loopback_down"));
}

TEST_IN_CHILD(under_a_filter_no_optional_call_is_made)
{
	const uint32_t optional[] = { SYS_sched_getattr, SYS_sched_setattr, SYS_sched_setscheduler,
				      SYS_sched_setaffinity, SYS_process_vm_readv };

	for (size_t i = 0; i < COUNT_OF(optional); i++)
		require(deny_call(optional[i], 0));
	require(deny_call(SYS_msync, EPERM));
	move_data_through_shared_memory();
}

CHILD_ROLE(target_without_memfd)
{
	require(deny_call(SYS_memfd_create, ENOSYS));

	const struct remote_end target = open_target();

	serve_rounds(&target, ASLEEP);
	serve_rounds(&target, ASLEEP);
	serve_rounds(&target, POLLING);
	see_initiator_leave(&target);
}

TEST(the_kernel_copies_every_size_through_a_pipe_where_there_is_no_memfd)
{
	force_path("tcp");
	run_partners("target_without_memfd", "free_initiator");
}

TEST_IN_CHILD(a_peer_and_an_adapter_take_little_address_space_and_small_files)
{
	skip_if_sanitized("its allocator maps memory of its own");
	require(mallopt(M_ARENA_MAX, 1));
	lower_limit(RLIMIT_FSIZE, 1 << 20);

	const struct side *first = open_side(), *server = open_listening_side(), *second = open_side();

	connect_pair(first, server);

	const size_t before = process_kib("VmSize");

	connect_pair(second, sibling_of(server));
	assert_path(second, "shm");
	/* Both ends of the connection are in this process. */
	assert_in_range(process_kib("VmSize") - before, 0, 2 * 1024);
}

/* Each chunk of the key table is found in its own way by a peer that reads our memory. */
CONNECTED_TEST(keys_work_however_far_the_table_has_grown)
{
	const size_t size = 1 << 20;

	for (int i = 0; i < 10000; i++)
		register_memory(server, server->buffer.bytes, 1, ALL_RIGHTS);

	const struct buffer source = create_buffer(server, size, ALL_RIGHTS);
	const DAT_RMR_TRIPLET remote = remote_segment(&source, 0, size);
	const struct buffer target = create_buffer(client, size, ALL_RIGHTS);
	DAT_LMR_TRIPLET local = local_segment(&target, 0, size);

	fill_pattern(source.bytes, size, 1);
	assert_ok(dat_ep_post_rdma_read(client->ep, 1, &local, cookie_of(0), &remote, NO_FLAGS));
	expect_success(client->request_evd, 0);
	assert_true(has_pattern(target.bytes, size, 1));
}
