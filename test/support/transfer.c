#include "test/support/transfer.h"

#include "test/support/event.h"
#include "test/support/provider.h"

DAT_DTO_COOKIE cookie_of(uint64_t number)
{
	return (DAT_DTO_COOKIE){ .as_64 = number };
}

DAT_LMR_TRIPLET local_segment(const struct buffer *buffer, size_t offset, size_t size)
{
	return (DAT_LMR_TRIPLET){ (uintptr_t)buffer->bytes + offset, (DAT_SEG_LENGTH)size, buffer->lmr_context };
}

DAT_RMR_TRIPLET remote_segment(const struct buffer *buffer, size_t offset, size_t size)
{
	return (DAT_RMR_TRIPLET){ (uintptr_t)buffer->bytes + offset, (DAT_SEG_LENGTH)size, buffer->rmr_context };
}

static size_t slot_offset(uint64_t n)
{
	return (size_t)(n % SLOT_COUNT) * SLOT_SIZE;
}

uint8_t *slot(const struct side *side, uint64_t n)
{
	return side->buffer.bytes + slot_offset(n);
}

DAT_LMR_TRIPLET local_slot(const struct side *side, uint64_t n)
{
	return local_segment(&side->buffer, slot_offset(n), SLOT_SIZE);
}

DAT_RMR_TRIPLET remote_slot(const struct side *side, uint64_t n)
{
	return remote_segment(&side->buffer, slot_offset(n), SLOT_SIZE);
}

DAT_RETURN post_receive(const struct side *side, uint64_t n)
{
	DAT_LMR_TRIPLET local = local_slot(side, n);

	return dat_ep_post_recv(side->ep, 1, &local, cookie_of(n), NO_FLAGS);
}

DAT_RETURN post_send(const struct side *side, uint64_t n, DAT_COMPLETION_FLAGS flags)
{
	DAT_LMR_TRIPLET local = local_slot(side, n);

	return dat_ep_post_send(side->ep, 1, &local, cookie_of(n), flags);
}

DAT_RETURN post_write(const struct side *side, const struct side *peer, uint64_t n, DAT_COMPLETION_FLAGS flags)
{
	DAT_LMR_TRIPLET local = local_slot(side, n);
	const DAT_RMR_TRIPLET remote = remote_slot(peer, n);

	return dat_ep_post_rdma_write(side->ep, 1, &local, cookie_of(n), &remote, flags);
}

DAT_RETURN post_read(const struct side *side, const struct side *peer, uint64_t n, DAT_COMPLETION_FLAGS flags)
{
	const DAT_RMR_TRIPLET remote = remote_slot(peer, n);
	DAT_LMR_TRIPLET local = local_slot(side, n);

	return dat_ep_post_rdma_read(side->ep, 1, &local, cookie_of(n), &remote, flags);
}

void post_receives(const struct side *side, uint64_t first, uint64_t end)
{
	for (uint64_t n = first; n < end; n++)
		assert_ok(post_receive(side, n));
}

void post_sends(const struct side *side, uint64_t first, uint64_t end)
{
	for (uint64_t n = first; n < end; n++) {
		fill_pattern(slot(side, n), SLOT_SIZE, n);
		assert_ok(post_send(side, n, NO_FLAGS));
	}
}

void post_writes(const struct side *side, const struct side *peer, uint64_t first, uint64_t end,
		 DAT_COMPLETION_FLAGS flags)
{
	for (uint64_t n = first; n < end; n++) {
		fill_pattern(slot(side, n), SLOT_SIZE, n);
		assert_ok(post_write(side, peer, n, flags));
	}
}

bool slots_arrived(const struct side *side, uint64_t first, uint64_t end)
{
	for (uint64_t n = first; n < end; n++)
		if (!has_pattern(slot(side, n), SLOT_SIZE, n))
			return false;
	return true;
}

static void send_checked(const struct side *sender, const struct side *receiver, uint64_t n)
{
	memset(slot(receiver, n), 0, SLOT_SIZE);
	post_receives(receiver, n, n + 1);
	post_sends(sender, n, n + 1);
	expect_success(sender->request_evd, n);
	expect_success(receiver->recv_evd, n);
	require(slots_arrived(receiver, n, n + 1));
}

void assert_connection_works(const struct side *one, const struct side *other)
{
	send_checked(one, other, SLOT_COUNT - 1);
	send_checked(other, one, SLOT_COUNT - 2);
}

void stall_requests(const struct side *side)
{
	need_sends_that_wait(side);
	post_sends(side, 0, 1);
}

struct doomed_write prepare_doomed_write(const struct side *side, const struct side *peer)
{
	const bool fails_here = provider_of(side)->succeeds_before_delivery;
	const size_t size = fails_here ? BEYOND_INLINE_SIZE : SLOT_SIZE;
	const struct buffer freed = create_buffer(fails_here ? side : peer, size, ALL_RIGHTS);

	assert_ok(dat_lmr_free(freed.lmr));
	return (struct doomed_write){
		.local = local_segment(fails_here ? &freed : &side->buffer, 0, size),
		.remote = remote_segment(fails_here ? &peer->buffer : &freed, 0, size),
		.status = fails_here ? status_of_wrong_local_key(side) : DAT_DTO_ERR_REMOTE_ACCESS,
	};
}

DAT_RETURN post_doomed_write(const struct side *side, struct doomed_write write)
{
	return dat_ep_post_rdma_write(side->ep, 1, &write.local, cookie_of(0), &write.remote, NO_FLAGS);
}

/* Soft-iWARP has one status for whatever stops it from sending. */
DAT_DTO_COMPLETION_STATUS status_of_wrong_local_key(const struct side *side)
{
	return is_soft_iwarp(side) ? DAT_DTO_ERR_LOCAL_EP : DAT_DTO_ERR_LOCAL_PROTECTION;
}
