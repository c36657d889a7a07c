#include "test/support/folded_key.h"

void need_folded_keys(const struct side *side)
{
	need_feature(side, FEATURE_FOLDED_KEYS, has_feature(side, DATX_ATTR_FOLDED_KEYS));
}

struct folded_key fold(const struct side *side, DATX_LAYOUT exposed)
{
	struct folded_key key;

	prefill(key);
	assert_ok(datx_key_fold(side->pz, &exposed, &key.handle, &key.range));
	assert_int_equal(key.range.virtual_address, 0);
	assert_int_equal(key.range.segment_length, layout_size(&exposed));
	return key;
}

DAT_RMR_TRIPLET part_of(DAT_RMR_TRIPLET range, size_t offset, size_t size)
{
	return (DAT_RMR_TRIPLET){ range.virtual_address + offset, (DAT_SEG_LENGTH)size, range.rmr_context };
}

DAT_RETURN post_plain(const struct side *side, DAT_DTOS operation, const struct buffer *local, DAT_RMR_TRIPLET remote)
{
	DAT_LMR_TRIPLET segment = local_segment(local, 0, remote.segment_length);

	if (operation == DAT_DTO_RDMA_WRITE)
		return dat_ep_post_rdma_write(side->ep, 1, &segment, cookie_of(0), &remote, NO_FLAGS);
	return dat_ep_post_rdma_read(side->ep, 1, &segment, cookie_of(0), &remote, NO_FLAGS);
}

void model_plain(DAT_DTOS operation, const struct image *local, struct view exposed, DAT_RMR_TRIPLET remote)
{
	exposed.layout.skip += remote.virtual_address;
	model_move(operation, (struct view){ local, local_column(&local->buffer, remote.segment_length, 0, 1) },
		   exposed, remote.segment_length);
}

void move_through_key(const struct side *side, DAT_DTOS operation, const struct image *local, struct view exposed,
		      DAT_RMR_TRIPLET remote)
{
	assert_ok(post_plain(side, operation, &local->buffer, remote));
	expect_moved(side, operation, 0, remote.segment_length);
	model_plain(operation, local, exposed, remote);
	require(is_as_expected(local));
	require(is_as_expected(exposed.image));
}
