/* Requests through a mapping of the peer's memory. A target that is stopped shows that it takes no part in them. */
#include "test/providers/soft/path.h"
#include "test/support/child_peer.h"
#include "test/support/process.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/uio.h>

enum {
	SIZE = 3 << 20,
	MOST_TRIES = 200,
};

static struct buffer create_mapped(const struct side *side, DAT_MEM_PRIV_FLAGS rights)
{
	return register_memory(side, allocate_memory(side, SIZE), SIZE, rights);
}

/* Those of a segment that holds SIZE bytes, with such permissions as "rw-s". */
static size_t count_mappings(const char *permissions)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	char line[512], *rest;
	size_t count = 0;

	require(maps != NULL);
	while (fgets(line, sizeof(line), maps)) {
		const uint64_t start = strtoull(line, &rest, 16), end = strtoull(rest + 1, &rest, 16);

		count += strstr(line, "memfd:dapl-soft") && end - start >= SIZE &&
			 strncmp(rest + 1, permissions, 4) == 0;
	}
	fclose(maps);
	return count;
}

static DAT_DTO_COMPLETION_STATUS move(const struct side *side, bool writes, const struct buffer *own,
				      const struct buffer *target, size_t offset, size_t size)
{
	DAT_LMR_TRIPLET local = local_segment(own, 0, size);
	const DAT_RMR_TRIPLET remote = remote_segment(target, offset, size);

	assert_ok((writes ? dat_ep_post_rdma_write : dat_ep_post_rdma_read)(side->ep, 1, &local, cookie_of(0), &remote,
									    NO_FLAGS));
	return next_completion(side->request_evd).status;
}

static void map_by_reading(const struct side *side, const struct buffer *target, const char *permissions)
{
	const size_t before = count_mappings(permissions);

	assert_int_equal(move(side, false, &side->buffer, target, 0, 8), DAT_DTO_SUCCESS);
	assert_eventually(count_mappings(permissions) == before + 1);
}

CHILD_ROLE(lend_mapped_memory)
{
	struct side *side = open_listening_side();

	side->buffer = create_mapped(side, ALL_RIGHTS);
	introduce(side);
	assert_ok(dat_cr_accept(expect_request(side), side->ep, 0, NULL));
	tell_partner();
	channel_await_end(PARENT_CHANNEL);
}

static uint64_t add(const struct side *side, const struct buffer *target, uint64_t addend)
{
	DAT_LMR_TRIPLET result = local_segment(&side->buffer, 0, sizeof(addend));
	const DAT_RMR_TRIPLET word = remote_segment(target, 0, sizeof(addend));

	assert_ok(dat_ib_post_fetch_and_add(side->ep, addend, &result, cookie_of(0), &word, NO_FLAGS));
	assert_moved(next_extension(side, side->request_evd, 0, DAT_IB_DTO_FETCH_ADD, DAT_IB_FETCH_AND_ADD), 8);
	return *(const uint64_t *)side->buffer.bytes;
}

TEST(writes_reads_and_atomics_finish_while_their_target_is_stopped)
{
	static const size_t sizes[] = { 1, 7, 8, 9, 100, 5000, SIZE - 3 };

	force_path("shm");
	set_environment("DAPL_SOFT_CROSS_MEMORY", "0");

	const struct side *side = open_side();
	const struct child_peer *peer = connect_to_child(side, "lend_mapped_memory");
	const struct buffer *target = &peer->side.buffer;
	const struct buffer source = create_buffer(side, SIZE, ALL_RIGHTS),
			    copy = create_buffer(side, SIZE, ALL_RIGHTS);

	map_by_reading(side, target, "rw-s");
	stop_child(peer->child);
	assert_int_equal(add(side, target, 5), 0);
	assert_int_equal(add(side, target, 1), 5);
	for (size_t i = 0; i < COUNT_OF(sizes); i++) {
		const size_t size = sizes[i], most = size - size / 3;
		DAT_LMR_TRIPLET parts[] = { local_segment(&source, 0, most),
					    local_segment(&source, most, size - most) };
		const DAT_RMR_TRIPLET remote = remote_segment(target, 3, size);

		fill_pattern(source.bytes, size, i);
		assert_int_equal(move(side, true, &source, target, 3, size), DAT_DTO_SUCCESS);
		assert_int_equal(move(side, false, &copy, target, 3, size), DAT_DTO_SUCCESS);
		assert_true(has_pattern(copy.bytes, size, i));

		fill_pattern(source.bytes, size, ~i);
		assert_ok(dat_ep_post_rdma_write(side->ep, 2, parts, cookie_of(1), &remote, SUPPRESS));
		parts[0] = local_segment(&copy, 0, most);
		parts[1] = local_segment(&copy, most, size - most);
		assert_ok(dat_ep_post_rdma_read(side->ep, 2, parts, cookie_of(2), &remote, NO_FLAGS));
		expect_success(side->request_evd, 2);
		assert_true(has_pattern(copy.bytes, size, ~i));
	}
}

/* The server's buffer is mapped by the client. */
static void connect_and_map(struct side **client, struct side **server, DAT_MEM_PRIV_FLAGS rights)
{
	force_path("shm");
	*client = open_side();
	*server = open_listening_side();
	(*server)->buffer = create_mapped(*server, rights);
	connect_pair(*client, *server);
	map_by_reading(*client, &(*server)->buffer, rights & DAT_MEM_PRIV_REMOTE_WRITE_FLAG ? "rw-s" : "r--s");
}

TEST(a_write_through_a_mapping_waits_for_a_send_that_has_no_receive)
{
	struct side *client, *server;

	connect_and_map(&client, &server, ALL_RIGHTS);
	post_sends(client, 0, 1);
	post_writes(client, server, 1, 2, NO_FLAGS);
	expect_silence(client->request_evd);
	assert_true(bytes_are(slot(server, 1), SLOT_SIZE, 0));
	post_receives(server, 0, 1);
	assert_eventually(slots_arrived(server, 0, 2));
	expect_completions(client->request_evd, 0, 2, DAT_DTO_SUCCESS);
}

static void assert_write_is_refused(const struct side *client, const struct buffer *target, size_t offset,
				    const uint8_t *allocation)
{
	memset(client->buffer.bytes, 1, SLOT_SIZE);
	assert_int_equal(move(client, true, &client->buffer, target, offset, SLOT_SIZE), DAT_DTO_ERR_REMOTE_ACCESS);
	assert_true(bytes_are(allocation, SIZE, 0));
	require(run_deferred());
}

TEST(a_mapping_gives_nothing_that_the_key_does_not)
{
	struct side *client, *server;
	struct buffer part;

	connect_and_map(&client, &server, DAT_MEM_PRIV_REMOTE_READ_FLAG);
	assert_write_is_refused(client, &server->buffer, 0, server->buffer.bytes);

	connect_and_map(&client, &server, ALL_RIGHTS);
	part = register_memory(server, server->buffer.bytes, SLOT_SIZE, ALL_RIGHTS);
	assert_write_is_refused(client, &part, 1, part.bytes);

	connect_and_map(&client, &server, ALL_RIGHTS);
	part = register_memory(server, server->buffer.bytes, SIZE, DAT_MEM_PRIV_REMOTE_READ_FLAG);
	assert_write_is_refused(client, &part, 0, part.bytes);

	connect_and_map(&client, &server, ALL_RIGHTS);
	server->pz = create_pz(server);
	part = register_memory(server, server->buffer.bytes, SIZE, ALL_RIGHTS);
	assert_write_is_refused(client, &part, 0, part.bytes);

	connect_and_map(&client, &server, ALL_RIGHTS);
	assert_ok(dat_lmr_free(server->buffer.lmr));
	assert_write_is_refused(client, &server->buffer, 0, server->buffer.bytes);
}

TEST(a_peer_keeps_neither_the_pages_nor_the_mappings_of_memory_that_was_freed)
{
	struct side *client, *server;

	connect_and_map(&client, &server, ALL_RIGHTS);

	const struct buffer source = create_buffer(client, SIZE, ALL_RIGHTS);
	const size_t resident = process_kib("RssShmem"), descriptors = count_descriptors();

	for (int round = 0; round < 4; round++) {
		assert_int_equal(move(client, true, &source, &server->buffer, 0, SIZE), DAT_DTO_SUCCESS);
		assert_ok(dat_lmr_free(server->buffer.lmr));
		assert_ok(datx_memory_free(server->ia, server->buffer.bytes));
		assert_in_range(process_kib("RssShmem"), 0, resident + SIZE / 2 / 1024);
		server->buffer = create_mapped(server, ALL_RIGHTS);
		assert_int_equal(move(client, false, &source, &server->buffer, 0, 8), DAT_DTO_SUCCESS);
		pause_for(QUIET_TIME);
		assert_eventually(count_mappings("rw-s") == 2);
		/* Each side may get the other's eventfd, once, when it first has to wake it. */
		assert_eventually(count_descriptors() <= descriptors + 2);
	}
	disconnect_pair(client, server, DAT_CLOSE_ABRUPT_FLAG);
	assert_int_equal(count_mappings("rw-s"), 1);
}

TEST_IN_CHILD(memory_that_cannot_be_shared_is_still_served)
{
	force_path("shm");

	struct side *client = open_side(), *server = open_listening_side();

	connect_pair(client, server);
	require(setrlimit(RLIMIT_FSIZE, &(struct rlimit){ SIZE / 2, SIZE / 2 }) == 0);
	server->buffer = create_mapped(server, ALL_RIGHTS);
	post_writes(client, server, 0, 2, NO_FLAGS);
	expect_completions(client->request_evd, 0, 2, DAT_DTO_SUCCESS);
	assert_true(slots_arrived(server, 0, 2));
	assert_int_equal(count_mappings("rw-s"), 0);
}

CHILD_ROLE(write_through_mapping)
{
	const struct side *side = open_side();
	const struct buffer source = create_buffer(side, SIZE, ALL_RIGHTS);
	struct introduction owner;

	channel_receive(PARENT_CHANNEL, &owner, sizeof(owner));
	assert_ok(try_connect_to(side->ep, (DAT_IA_ADDRESS_PTR)&owner.address, owner.qualifier, DAT_TIMEOUT_INFINITE));
	expect_connection_event(side, ESTABLISHED);
	map_by_reading(side, &owner.buffer, "rw-s");
	memset(source.bytes, 1, SIZE);
	tell_partner();
	while (move(side, true, &source, &owner.buffer, 0, 1 << 20) == DAT_DTO_SUCCESS)
		continue;
}

/* Returns a writer that is stopped in the middle of a copy into the owner's buffer. */
static struct child *catch_writer(struct side **owner)
{
	for (int tries = 0; tries < MOST_TRIES; tries++) {
		force_path("shm");
		*owner = open_listening_side();
		(*owner)->buffer = create_mapped(*owner, ALL_RIGHTS);

		struct child *writer = spawn_role("write_through_mapping");

		introduce_on(writer->channel, *owner);
		assert_ok(dat_cr_accept(expect_request(*owner), (*owner)->ep, 0, NULL));
		await_child(writer);
		pause_for(2 * (uint64_t)MILLISECOND);
		stop_child(writer);

		const DAT_RETURN status = dat_lmr_free((*owner)->buffer.lmr);

		if (status != DAT_SUCCESS) {
			assert_bad_state(status, LMR_IN_USE);
			return writer;
		}
		require(run_deferred());
	}
	fail_at(HERE, "the writer was never in a copy");
}

TEST(a_region_is_kept_until_a_stopped_writer_has_finished_even_without_a_connection)
{
	struct side *owner;
	struct child *writer = catch_writer(&owner);

	assert_ok(dat_ep_free(owner->ep));
	assert_bad_state(dat_lmr_free(owner->buffer.lmr), LMR_IN_USE);
	resume_child(writer);
	assert_eventually(dat_lmr_free(owner->buffer.lmr) == DAT_SUCCESS);
	memset(owner->buffer.bytes, 0, SIZE);
	expect_clean_exit(writer);
	assert_true(bytes_are(owner->buffer.bytes, SIZE, 0));
}

TEST(a_writer_that_is_killed_in_a_copy_keeps_no_region)
{
	struct side *owner;

	kill_child(catch_writer(&owner));
	assert_ok(dat_lmr_free(owner->buffer.lmr));
	assert_ok(datx_memory_free(owner->ia, owner->buffer.bytes));
}

TEST(an_adapter_closes_under_a_stopped_writer_which_then_harms_nothing)
{
	struct side *owner;
	struct child *writer = catch_writer(&owner);

	assert_ok(close_adapter(owner->ia, DAT_CLOSE_ABRUPT_FLAG));

	const uint8_t *next = allocate_memory(open_side(), SIZE);

	resume_child(writer);
	expect_clean_exit(writer);
	assert_true(bytes_are(next, SIZE, 0));
}

TEST_IN_CHILD(many_allocations_leave_the_program_half_of_its_descriptors)
{
	enum {
		LIMIT = 128
	};
	const size_t before = count_descriptors(); /* some may lie in the upper half */
	const struct side *side = open_side();

	require(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ LIMIT, LIMIT }) == 0);
	for (int i = 0; i < 2 * LIMIT; i++)
		*allocate_memory(side, 1) = 1;
	assert_in_range(count_descriptors(), 0, LIMIT / 2 + before);
}

TEST(a_peer_that_cannot_map_still_reads_without_the_owner)
{
	force_path("shm");
	set_environment("DAPL_SOFT_CROSS_MEMORY", "1");

	const struct side *side = open_side();
	const struct child_peer *peer = connect_to_child(side, "lend_mapped_memory");
	struct rlimit usual;

	if (process_vm_readv(peer->child->pid, &(struct iovec){ side->buffer.bytes, 1 }, 1,
			     &(struct iovec){ peer->side.buffer.bytes, 1 }, 1, 0) != 1)
		skip_on_this_machine("cross-memory calls are refused");
	/* The owner can then open no file to pass. */
	require(prlimit(peer->child->pid, RLIMIT_NOFILE, NULL, &usual) == 0);
	require(prlimit(peer->child->pid, RLIMIT_NOFILE, &(struct rlimit){ 3, usual.rlim_max }, NULL) == 0);
	assert_int_equal(move(side, false, &side->buffer, &peer->side.buffer, 0, 8), DAT_DTO_SUCCESS);
	pause_for(QUIET_TIME);
	stop_child(peer->child);
	assert_int_equal(move(side, false, &side->buffer, &peer->side.buffer, 0, 8), DAT_DTO_SUCCESS);
	assert_int_equal(count_mappings("rw-s"), 0);
}
