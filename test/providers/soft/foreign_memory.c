/* No process writes into another: only the owner changes its memory, and so it can always stop that. */
#include "test/providers/soft/path.h"
#include "test/support/child_peer.h"

#include <dirent.h>
#include <fnmatch.h>
#include <limits.h>

static size_t count_open_process_memories(void)
{
	DIR *folder = opendir("/proc/self/fd");
	size_t count = 0;

	require(folder != NULL);
	for (const struct dirent *entry; (entry = readdir(folder));) {
		char target[PATH_MAX] = "";

		count += readlinkat(dirfd(folder), entry->d_name, target, sizeof(target) - 1) > 0 &&
			 fnmatch("/proc/*/mem", target, 0) == 0;
	}
	closedir(folder);
	return count;
}

/* Such a descriptor would outlast a change of user. */
SIDE_TEST(no_descriptor_leads_into_a_peers_memory)
{
	const struct child_peer *peer = connect_to_child(side, "stay_connected");

	assert_path(side, "shm");
	post_writes(side, &peer->side, 1, 2, NO_FLAGS);
	expect_success(side->request_evd, 1);
	assert_int_equal(count_open_process_memories(), 0);
}

SIDE_TEST(a_write_to_a_stopped_process_waits_for_it)
{
	const struct child_peer *peer = connect_to_child(side, "stay_connected");

	assert_path(side, "shm");
	stop_child(peer->child);
	post_writes(side, &peer->side, 1, 2, NO_FLAGS);
	expect_silence(side->request_evd);
	resume_child(peer->child);
	expect_success(side->request_evd, 1);
}

CHILD_ROLE(write_until_refused)
{
	const struct side *side = accept_parent();
	DAT_DTO_COMPLETION_STATUS status;
	DAT_RMR_TRIPLET remote;

	memset(side->buffer.bytes, 1, large_size(side));
	tell_partner();
	channel_receive(PARENT_CHANNEL, &remote, sizeof(remote));
	do {
		DAT_LMR_TRIPLET local = local_segment(&side->buffer, 0, remote.segment_length);

		assert_ok(dat_ep_post_rdma_write(side->ep, 1, &local, cookie_of(0), &remote, NO_FLAGS));
		status = next_completion(side->request_evd).status;
	} while (status == DAT_DTO_SUCCESS);
	assert_int_equal(status, DAT_DTO_ERR_REMOTE_ACCESS);
}

/* Several rounds, since the writer may be stopped between two writes. */
EACH_PATH_TEST(a_region_is_freed_while_its_writer_is_stopped_and_nothing_changes_it_afterwards)
{
	for (int round = 0; round < 6; round++) {
		const struct side *side = open_side();
		const size_t size = round ? 16 << 10 : large_size(side);
		const struct buffer target = create_buffer(side, size, ALL_RIGHTS);
		const DAT_RMR_TRIPLET remote = remote_segment(&target, 0, size);
		struct child *writer = connect_to_child(side, "write_until_refused")->child;

		channel_send(writer->channel, &remote, sizeof(remote));
		spin_until_changed(target.bytes, 0);
		stop_child(writer);
		assert_ok(dat_lmr_free(target.lmr));
		memset(target.bytes, 0, size);
		resume_child(writer);
		expect_clean_exit(writer);
		assert_true(bytes_are(target.bytes, size, 0));
	}
}
