/* What the provider asked of verbs in this test, before a fake port translated it. */
#pragma once

#include <infiniband/verbs.h>

#include "test/support/side.h"

struct qp_record {
	uint32_t number;
	DAT_EP_HANDLE owner;
	/* The latest value of each attribute that has been set. A UD QP's path is that of its last datagram. */
	struct ibv_qp_attr attr;
};

struct qp_record qp_of(const struct side *side);
struct qp_record qp_numbered(uint32_t number);
struct ibv_ah_attr path_of(const struct side *side);
size_t address_handles_made(void);

/* For the fake. */
void clear_records(void);
void record_qp(const struct ibv_qp *qp, const struct ibv_qp_attr *attr, int mask);
void record_handle(const struct ibv_ah *handle, const struct ibv_ah_attr *path);
void record_datagram(const struct ibv_qp *qp, const struct ibv_ah *handle);
