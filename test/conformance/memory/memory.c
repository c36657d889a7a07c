/* Protection zones and local memory regions. */
#include "test/support/suite.h"

#include <sys/mman.h>
#include <unistd.h>

SIDE_TEST(a_zone_names_its_adapter)
{
	DAT_PZ_PARAM param;

	prefill(param);
	assert_ok(dat_pz_query(side->pz, DAT_PZ_FIELD_ALL, &param));
	assert_ptr_equal(param.ia_handle, side->ia);
	assert_bad_argument(dat_pz_create(side->ia, NULL), 2);
}

SIDE_TEST(a_zone_is_in_use_while_it_has_an_endpoint_or_a_region)
{
	assert_ok(dat_lmr_free(side->buffer.lmr));
	assert_bad_state(dat_pz_free(side->pz), PZ_IN_USE);
	side->buffer = create_buffer(side, SLOT_SIZE, ALL_RIGHTS);
	assert_ok(dat_ep_free(side->ep));
	assert_bad_state(dat_pz_free(side->pz), PZ_IN_USE);
	assert_ok(dat_lmr_free(side->buffer.lmr));
	assert_ok(dat_pz_free(side->pz));
}

SIDE_TEST(a_region_is_exactly_what_was_asked_for)
{
	const DAT_MEM_PRIV_FLAGS rights = DAT_MEM_PRIV_LOCAL_WRITE_FLAG | DAT_MEM_PRIV_REMOTE_READ_FLAG;
	const DAT_REGION_DESCRIPTION region = { .for_va = side->buffer.bytes + 13 };
	const DAT_VLEN length = 5001;
	struct buffer made;
	DAT_VLEN size = 0;
	DAT_VADDR address = 0;
	DAT_LMR_PARAM param;

	prefill(made);
	assert_ok(dat_lmr_create(side->ia, DAT_MEM_TYPE_VIRTUAL, region, length, side->pz, rights, DAT_VA_TYPE_VA,
				 &made.lmr, &made.lmr_context, &made.rmr_context, &size, &address));
	assert_written(made.lmr_context);
	assert_written(made.rmr_context);
	assert_int_equal(size, length);
	assert_int_equal(address, (uintptr_t)region.for_va);

	prefill(param);
	assert_ok(dat_lmr_query(made.lmr, DAT_LMR_FIELD_ALL, &param));
	assert_ptr_equal(param.ia_handle, side->ia);
	assert_int_equal(param.mem_type, DAT_MEM_TYPE_VIRTUAL);
	assert_ptr_equal(param.region_desc.for_va, region.for_va);
	assert_int_equal(param.length, length);
	assert_ptr_equal(param.pz_handle, side->pz);
	assert_int_equal(param.mem_priv, rights);
	assert_int_equal(param.va_type, DAT_VA_TYPE_VA);
	assert_int_equal(param.lmr_context, made.lmr_context);
	assert_int_equal(param.rmr_context, made.rmr_context);
	assert_int_equal(param.registered_size, length);
	assert_int_equal(param.registered_address, address);
}

CONNECTED_TEST(a_buffer_may_be_registered_twice_and_with_null_outputs)
{
	DAT_LMR_HANDLE second;
	DAT_LMR_PARAM param;

	assert_ok(
		try_register(server->ia, server->pz, server->buffer.bytes, (DAT_VLEN)SLOT_COUNT * SLOT_SIZE, &second));
	assert_ok(dat_lmr_query(second, DAT_LMR_FIELD_ALL, &param));
	assert_ok(dat_lmr_free(server->buffer.lmr));
	server->buffer.lmr_context = param.lmr_context;
	assert_connection_works(client, server);
}

SIDE_TEST(registration_refuses_bad_arguments_and_holds_nothing)
{
	const DAT_REGION_DESCRIPTION region = { .for_va = side->buffer.bytes };
	DAT_PZ_HANDLE pz = create_pz(side);
	DAT_LMR_HANDLE lmr;

	prefill(lmr);
	assert_bad_handle(try_register(side->ia, DAT_HANDLE_NULL, region.for_va, SLOT_SIZE, &lmr), PZ);
	assert_bad_argument(try_register(side->ia, pz, region.for_va, SLOT_SIZE, NULL), 8);
	assert_bad_argument(dat_lmr_create(side->ia, (DAT_MEM_TYPE)0x40, region, SLOT_SIZE, pz, ALL_RIGHTS,
					   DAT_VA_TYPE_VA, &lmr, NULL, NULL, NULL, NULL),
			    2);
	assert_bad_argument(dat_lmr_create(side->ia, DAT_MEM_TYPE_VIRTUAL, region, SLOT_SIZE, pz,
					   (DAT_MEM_PRIV_FLAGS)0x10000, DAT_VA_TYPE_VA, &lmr, NULL, NULL, NULL, NULL),
			    6);
	assert_untouched(lmr);
	assert_ok(dat_pz_free(pz));
}

SIDE_TEST(a_region_that_was_unmapped_can_be_freed_but_not_registered_again)
{
	const size_t page = (size_t)getpagesize();
	/* The hole lies between pages that stay, and is filled again before the mapping is released. */
	uint8_t *middle = (uint8_t *)scratch_pages(3 * page) + page;
	const struct buffer buffer = register_memory(side, middle, page, ALL_RIGHTS);
	DAT_LMR_HANDLE lmr;

	prefill(lmr);
	require(munmap(middle, page) == 0);

	const DAT_RETURN registered = try_register(side->ia, side->pz, middle, page, &lmr);
	const DAT_RETURN freed = dat_lmr_free(buffer.lmr);

	require(mmap(middle, page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) == middle);
	assert_ok(freed);
	assert_true(registered & DAT_CLASS_ERROR);
	assert_untouched(lmr);
}

CONNECTED_TEST(local_read_needs_no_right)
{
	client->buffer = create_buffer(client, SLOT_SIZE, DAT_MEM_PRIV_LOCAL_WRITE_FLAG);
	post_receives(server, 0, 1);
	post_sends(client, 0, 1);
	expect_success(server->recv_evd, 0);
	assert_true(slots_arrived(server, 0, 1));
}

CONNECTED_TEST(read_only_memory_can_be_sent_and_read)
{
	uint8_t *bytes = scratch_pages(SLOT_SIZE);

	fill_pattern(bytes, SLOT_SIZE, 0);
	require(mprotect(bytes, SLOT_SIZE, PROT_READ) == 0);
	server->buffer = register_memory(server, bytes, SLOT_SIZE, DAT_MEM_PRIV_READ_FLAG);
	assert_ok(post_read(client, server, 0, NO_FLAGS));
	expect_success(client->request_evd, 0);
	assert_true(slots_arrived(client, 0, 1));

	post_receives(client, 1, 2);
	assert_ok(post_send(server, 0, NO_FLAGS));
	expect_success(client->recv_evd, 1);
	assert_true(has_pattern(slot(client, 1), SLOT_SIZE, 0));
}

CONNECTED_TEST(remote_write_needs_no_local_write_right)
{
	server->buffer = create_buffer(server, SLOT_SIZE, DAT_MEM_PRIV_REMOTE_WRITE_FLAG);
	post_writes(client, server, 0, 1, NO_FLAGS);
	expect_success(client->request_evd, 0);
	assert_eventually(slots_arrived(server, 0, 1));
}
