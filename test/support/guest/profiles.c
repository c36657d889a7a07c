/* From the drivers in rdma-core 64 and Linux 6.12. Where firmware gives a number, this is the usual one. */
#include <errno.h>
#include <string.h>

#include "test/support/guest/profile.h"

/* For the drivers whose firmware gives the depth of a queue, and has no usual one. */
#define ASSUMED_DEPTH 8192
#define BOTH_WINDOWS (IBV_DEVICE_MEM_WINDOW | IBV_DEVICE_MEM_WINDOW_TYPE_2B)

/* Laid out by hand, a line to each subject. */
/* clang-format off */
#define IRDMA \
	.window_flags = IBV_DEVICE_MEM_WINDOW, .counts_windows = true, .makes_windows = true, \
	.flushes_by_itself = true, .reset = RESET_IS_THE_ERROR_STATE, \
	.errors = { .full = ENOMEM, .too_many_segments = EINVAL, .too_many_to_read = EINVAL, .too_much_inline = EINVAL }

#define E810 IRDMA, \
	.segments = 13, .read_segments = 13, .inline_size = 101, .depth = 4063, .reads_in = 127, .reads_out = 255, \
	.cq_resize = RESIZE_WORKS

#define QEDR \
	.segments = 4, .read_segments = 4, .inline_size = 256, .depth = ASSUMED_DEPTH, .rounds_reads_up = true, \
	.srq = FIXED_SRQ, .srq_limit_is_below_depth = true, \
	.counts_windows = true, .flushes_by_itself = true, \
	.errors.full = -ENOMEM, .errors.full_srq = -ENOMEM, .errors.too_much_inline = -EINVAL, \
	.errors.too_many_segments = -EINVAL, .errors.too_many_to_read = -EINVAL

const struct profile profiles[] = {
	{
		.name = "mlx5",
		.segments = 30, .read_segments = 30, .inline_size = 828, .depth = 32768, .message_size = 1 << 30,
		.send_queue_size = 2 << 20, .request_header_size = 192,
		.reads_in = 16, .reads_out = 16, .rounds_reads_up = true,
		.cq_rounding = CQ_BELOW_POWER_OF_TWO, .cq_resize = RESIZE_WORKS,
		.srq = FIXED_SRQ, .reports_last_receive = true, .misreads_empty_shared_receive = true,
		.window_flags = BOTH_WINDOWS, .counts_windows = true, .makes_windows = true,
		.has_atomics = true, .has_datagrams = true, .removes_completions = true,
		.errors = { .full = ENOMEM, .full_srq = ENOMEM, .too_many_segments = ENOMEM, .too_many_to_read = ENOMEM,
			    .too_much_inline = ENOMEM, .send_before_rts = EINVAL, .receive_in_reset = EINVAL },
	},
	{
		.name = "mlx4",
		.segments = 32, .read_segments = 30, .inline_size = 1024, .depth = 16351,
		.reads_in = 16, .reads_out = 128, .rounds_reads_up = true,
		.cq_rounding = CQ_BELOW_POWER_OF_TWO, .cq_resize = RESIZE_WORKS,
		.srq = FIXED_SRQ, .reports_last_receive = true,
		.misreads_empty_receive = true, .misreads_empty_shared_receive = true,
		.window_flags = BOTH_WINDOWS, .makes_windows = true, .unbind_needs_region = true,
		.has_atomics = true, .has_datagrams = true, .removes_completions = true,
		.errors = { .full = ENOMEM, .full_srq = -1, .too_many_segments = ENOMEM, .too_much_inline = ENOMEM },
	},
	{
		.name = "hfi1",
		.segments = 96, .read_segments = 96, .ignores_inline = true, .depth = 16383,
		.reads_in = 16, .reads_out = 255,
		.cq_resize = RESIZE_WORKS,
		.srq = GROWING_SRQ, .reports_last_receive = true,
		.has_atomics = true, .has_datagrams = true, .passes_kernel_flags = true,
		.errors = { .full = ENOMEM, .full_srq = ENOMEM, .too_many_segments = EINVAL, .too_many_to_read = EINVAL },
	},
	{ .name = "e810-roce", E810, .has_datagrams = true },
	{
		.name = "bnxt_re", .vendor_id = 0x14e4,
		.segments = 6, .read_segments = 6, .inline_size = 96, .refuses_qp_without_errno = true,
		.depth = ASSUMED_DEPTH, .reads_in = 126, .reads_out = 126,
		.cq_resize = RESIZE_MAY_FREE_THE_RING,
		.srq = FIXED_SRQ, .refuses_deepest_srq = true, .reports_last_receive = true,
		.loses_flushed_shared_receive = true,
		.window_flags = BOTH_WINDOWS, .counts_windows = true,
		.has_atomics = true, .has_datagrams = true, .flushes_by_itself = true,
		.errors = { .full = ENOMEM, .full_srq = -ENOMEM, .too_many_segments = ENOMEM, .too_many_to_read = ENOMEM,
			    .too_much_inline = -ENOMEM },
	},
	{ .name = "qedr-roce", QEDR, .has_atomics = true, .reset = RESET_WORKS_AND_FAILS, .errors.send_before_rts = -EINVAL },

	{ .name = "e810-iwarp", .is_iwarp = true, E810 },
	{
		.name = "x722", .is_iwarp = true, IRDMA,
		.segments = 3, .read_segments = 1, .inline_size = 48, .depth = 895, .reads_in = 63, .reads_out = 127,
	},
	{
		.name = "cxgb4", .is_iwarp = true,
		.segments = 4, .read_segments = 1, .inline_size = 280, .depth = ASSUMED_DEPTH, .reads_in = 32, .reads_out = 32,
		.srq = FIXED_SRQ, .window_flags = IBV_DEVICE_MEM_WINDOW, .port_stays_in_init = true,
		.flushes_by_itself = true, .reset = RESET_FROM_RTS_FAILS, .early_sqd_fails = true,
		.stops_with_its_peer = true,
		.errors = { .full = -ENOMEM, .full_srq = -ENOMEM, .too_many_segments = -EINVAL,
			    .too_many_to_read = -EINVAL, .too_much_inline = -EMSGSIZE, .stopped = -EINVAL },
	},
	{ .name = "qedr-iwarp", .is_iwarp = true, QEDR },
	{
		.name = "erdma", .is_iwarp = true,
		.segments = 1, .read_segments = 1, .inline_size = 96, .depth = 8192, .reads_in = 128, .reads_out = 128,
		.counts_windows = true, .reset = RESET_FROM_RTS_DOES_NOTHING, .reads_first_segment_always = true,
		.errors = { .full = -ENOMEM, .too_many_segments = -EINVAL, .too_many_to_read = -EINVAL,
			    .too_much_inline = -EINVAL, .stopped = -EIO },
	},
	{
		.name = "siw", .is_iwarp = true,
		.segments = 6, .read_segments = 1, .inline_size = 80, .depth = 32768, .reads_in = 128, .reads_out = 128,
		.cq_rounding = CQ_POWER_OF_TWO,
		.srq = FIXED_SRQ, .reset = RESET_FROM_RTS_DOES_NOTHING,
		.receive_needs_segment = true, .fenced_read_breaks = true,
		.errors = { .full = -ENOMEM, .full_srq = -ENOMEM, .too_many_segments = -EINVAL,
			    .too_much_inline = -EINVAL },
	},
	{ 0 },
};
/* clang-format on */

const struct profile *profile_named(const char *name)
{
	for (const struct profile *profile = profiles; profile->name; profile++)
		if (strcmp(profile->name, name) == 0)
			return profile;
	return NULL;
}
