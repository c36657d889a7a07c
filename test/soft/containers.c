/* Shared memory where a container has taken something away. */
#include "test/soft/path.h"
#include "test/support/child.h"
#include "test/support/isolation.h"
#include "test/support/process.h"
#include "test/support/remote.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>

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

static bool rejoin_roles(void *unused)
{
	(void)unused;
	roles_run_apart = false;
	return true;
}

/* Each is process 1 to itself, so an end that believed the other's pid would copy from its own memory. */
TEST(ends_in_different_user_and_pid_namespaces_choose_shared_memory)
{
	need_namespaces(CLONE_NEWUSER | CLONE_NEWPID);
	defer(STOP_ACTIVITY, rejoin_roles, NULL);
	roles_run_apart = true;
	/* LeakSanitizer looks its threads up in /proc, which is another PID namespace's. */
	set_environment("LSAN_OPTIONS", "detect_leaks=0");
	run_partners("free_target", "free_initiator");
}
