/* What the driver of a real adapter offers, refuses and misreads. The checking layer imposes it on the guest's device.
 */
#pragma once

#include <infiniband/verbs.h>
#include <stdbool.h>

enum cq_rounding {
	CQ_EXACT,
	CQ_BELOW_POWER_OF_TWO,
	CQ_POWER_OF_TWO,
};

enum cq_resize {
	RESIZE_IS_REFUSED,
	RESIZE_WORKS,
	RESIZE_MAY_FREE_THE_RING,
};

enum srq_support {
	NO_SRQ,
	FIXED_SRQ,
	GROWING_SRQ,
};

enum reset {
	RESET_WORKS,
	RESET_IS_THE_ERROR_STATE, /* and INIT is refused afterwards */
	RESET_WORKS_AND_FAILS,	  /* from any state but the error state */
	RESET_FROM_RTS_FAILS,
	RESET_FROM_RTS_DOES_NOTHING,
};

/* What a post returns. Drivers differ in the code and in its sign; 0 is for a call that the driver does not check. */
struct post_errors {
	int full, full_srq;
	int too_many_segments, too_many_to_read;
	int too_much_inline;
	int send_before_rts, receive_in_reset;
	int stopped; /* 0 if a stopped QP takes posts */
};

/* A limit of 0, or one above that of the guest's device, leaves the device's own. */
struct profile { /* NOLINT(clang-analyzer-optin.performance.Padding): the fields are in order of subject */
	const char *name;
	bool is_iwarp;
	uint32_t vendor_id; /* if not 0. The providers need the real one to work round the faults of the guest's device.
			     */

	int segments, read_segments;
	int depth;
	int reads_in, reads_out;
	bool rounds_reads_up; /* to a power of two */
	uint32_t message_size;
	uint32_t inline_size;
	bool ignores_inline;
	bool refuses_qp_without_errno;
	/* If not 0, the bytes of a whole send queue, and those of a request before its segments or inline data. */
	uint32_t send_queue_size, request_header_size;

	enum cq_rounding cq_rounding;
	enum cq_resize cq_resize;

	enum srq_support srq;
	bool refuses_deepest_srq;
	bool srq_limit_is_below_depth;
	bool reports_last_receive;
	bool loses_flushed_shared_receive;

	unsigned int window_flags; /* what the attributes say */
	bool counts_windows;	   /* max_mw is not 0 */
	bool makes_windows;
	bool unbind_needs_region;
	bool has_atomics;
	bool has_datagrams;
	bool passes_kernel_flags; /* in a completion */
	bool port_stays_in_init;

	/* Every request since the last signalled completion comes back flushed, finished or not. */
	bool flushes_by_itself;
	bool removes_completions; /* of a QP that is reset or destroyed */
	enum reset reset;
	bool early_sqd_fails;	  /* on iWARP; otherwise SQD before RTS does nothing */
	bool stops_with_its_peer; /* posts see a stop that the process has not asked for */

	bool misreads_empty_receive, misreads_empty_shared_receive; /* a segment of length 0, as 2 GiB */
	bool reads_first_segment_always;
	bool receive_needs_segment;
	bool fenced_read_breaks;
	struct post_errors errors;
};

/* Ends with one that has no name. */
extern const struct profile profiles[];

/* Null if there is none. */
const struct profile *profile_named(const char *name);
