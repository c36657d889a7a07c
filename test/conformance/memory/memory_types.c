/* Regions that are described by another region or as shared memory, and the calls that synchronise. */
#include "test/support/process.h"
#include "test/support/suite.h"

#include <sys/mman.h>
#include <unistd.h>

static DAT_RETURN register_as(struct side *side, DAT_MEM_TYPE type, DAT_REGION_DESCRIPTION region, DAT_VLEN size,
			      DAT_MEM_PRIV_FLAGS rights)
{
	struct buffer *buffer = &side->buffer;

	return dat_lmr_create(side->ia, type, region, size, side->pz, rights, DAT_VA_TYPE_VA, &buffer->lmr,
			      &buffer->lmr_context, &buffer->rmr_context, NULL, NULL);
}

static DAT_LMR_PARAM query_region(const struct side *side)
{
	DAT_LMR_PARAM param;

	prefill(param);
	assert_ok(dat_lmr_query(side->buffer.lmr, DAT_LMR_FIELD_ALL, &param));
	return param;
}

static void assert_write_arrives(const struct side *client, const struct side *server)
{
	post_writes(client, server, 0, 1, NO_FLAGS);
	expect_success(client->request_evd, 0);
	assert_eventually(slots_arrived(server, 0, 1));
}

CONNECTED_TEST(a_region_made_from_another_covers_its_memory_with_rights_of_its_own_and_outlives_it)
{
	const struct buffer first = server->buffer = create_buffer(server, SLOT_SIZE, DAT_MEM_PRIV_LOCAL_READ_FLAG);
	const DAT_REGION_DESCRIPTION region = { .for_lmr_handle = first.lmr };

	assert_ok(register_as(server, DAT_MEM_TYPE_LMR, region, SLOT_SIZE, ALL_RIGHTS));

	const DAT_LMR_PARAM param = query_region(server);

	assert_int_equal(param.mem_type, DAT_MEM_TYPE_LMR);
	assert_ptr_equal(param.region_desc.for_lmr_handle, first.lmr);
	assert_int_equal(param.registered_address, (uintptr_t)first.bytes);
	assert_int_equal(param.registered_size, SLOT_SIZE);
	assert_ok(dat_lmr_free(first.lmr));
	assert_write_arrives(client, server);
}

SIDE_TEST(a_region_cannot_be_made_from_what_is_no_region_of_its_adapter)
{
	const DAT_HANDLE bad[] = { side->pz, open_side()->buffer.lmr, side->buffer.lmr };

	assert_ok(dat_lmr_free(side->buffer.lmr));
	for (size_t i = 0; i < COUNT_OF(bad); i++) {
		const DAT_REGION_DESCRIPTION region = { .for_lmr_handle = bad[i] };

		assert_bad_handle(register_as(side, DAT_MEM_TYPE_LMR, region, SLOT_SIZE, ALL_RIGHTS), LMR);
	}
}

static uint8_t *map_shared(int file, size_t size)
{
	return mmap(scratch_pages(size), size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, 0);
}

CONNECTED_TEST(a_write_to_shared_memory_shows_in_its_other_mapping)
{
	static char name[DAT_LMR_COOKIE_SIZE] = "two\0parts";
	const int file = scratch_file();

	require(ftruncate(file, SLOT_SIZE) == 0);
	server->buffer.bytes = map_shared(file, SLOT_SIZE);

	const DAT_REGION_DESCRIPTION region = { .for_shared_memory = { server->buffer.bytes, &name } };

	assert_ok(register_as(server, DAT_MEM_TYPE_SHARED_VIRTUAL, region, SLOT_SIZE, ALL_RIGHTS));

	const DAT_LMR_PARAM param = query_region(server);

	assert_int_equal(param.mem_type, DAT_MEM_TYPE_SHARED_VIRTUAL);
	assert_ptr_equal(param.region_desc.for_shared_memory.virtual_address, server->buffer.bytes);
	assert_memory_equal(param.region_desc.for_shared_memory.shared_memory_id, name, sizeof(name));
	assert_write_arrives(client, server);
	assert_true(has_pattern(map_shared(file, SLOT_SIZE), SLOT_SIZE, 0));
}

SIDE_TEST(the_sync_calls_take_any_number_of_segments_and_need_a_list_for_them)
{
	const DAT_LMR_TRIPLET segments[] = { local_slot(side, 0), local_slot(side, 2) };

	assert_int_equal(side->attributes->provider.lmr_sync_req, DAT_FALSE);
	assert_ok(dat_lmr_sync_rdma_read(side->ia, segments, COUNT_OF(segments)));
	assert_ok(dat_lmr_sync_rdma_write(side->ia, segments, COUNT_OF(segments)));
	assert_ok(dat_lmr_sync_rdma_read(side->ia, NULL, 0));
	assert_bad_argument(dat_lmr_sync_rdma_read(side->ia, NULL, 1), 2);
	assert_bad_argument(dat_lmr_sync_rdma_write(side->ia, NULL, 1), 2);
}
