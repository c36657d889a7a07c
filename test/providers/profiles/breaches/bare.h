/* Bare verbs under a profile, with one queue pair that is its own peer. Every profile sits on Soft-RoCE here. */
#pragma once

#include "test/support/guest/checked/breach.h"
#include "test/support/guest/fake_verbs.h"
#include "test/support/suite.h"

enum {
	DEPTH = 4,
	SEGMENT_SIZE = 8,
	MOST_SEGMENTS = 32,
	INLINE_SIZE = 16,
};

struct bare {
	struct ibv_context *context;
	struct ibv_device_attr attr;
	struct ibv_pd *pd;
	struct ibv_cq *cq;
	struct ibv_mr *mr;
	struct ibv_qp *qp;
	struct ibv_sge segments[MOST_SEGMENTS];
};

/* With no queue pair yet. */
struct bare *open_bare(const char *profile);
/* With one in RTS that has DEPTH entries in each queue, and the device's most segments. */
struct bare *open_connected(const char *profile);

struct ibv_qp_init_attr usual_qp(const struct bare *bare);
/* Leaves it in RESET. */
void make_qp(struct bare *bare, struct ibv_qp_init_attr attr);
int move_to(const struct bare *bare, enum ibv_qp_state state);
int move_to_init(const struct bare *bare);
int move_to_rtr(const struct bare *bare, uint8_t reads_in);
void connect_qp(const struct bare *bare);
struct ibv_srq *try_srq(const struct bare *bare, uint32_t depth);

int try_request(struct bare *bare, uint64_t id, enum ibv_wr_opcode opcode, int segments, unsigned int flags);
/* To the shared queue, unless that is null. */
int try_receive(struct bare *bare, struct ibv_srq *srq, int segments);
struct ibv_wc next_wc(const struct bare *bare);

#define assert_breach(call, breach)                                                                                    \
	do {                                                                                                           \
		expect_breach();                                                                                       \
		call;                                                                                                  \
		assert_int_equal(take_breach(), breach);                                                               \
	} while (0)

#define assert_refused(call, error, breach) assert_breach(assert_int_equal(call, error), breach)
