/*
 * The checking layer: verbs calls as the driver of a profile answers them. Each takes the arguments of the call that
 * it is named for, and goes straight to the real one on a context that has no profile. fake_verbs.c calls them.
 */
#pragma once

#include <rdma/rdma_cma.h>

#include "test/support/guest/profile.h"

void impose_profile(struct ibv_context *context, const struct profile *profile);
int checked_close_device(struct ibv_context *context);
int checked_query_device(struct ibv_context *context, struct ibv_device_attr *attr);
void adjust_port(const struct ibv_context *context, struct ibv_port_attr *attr);
int checked_get_async_event(struct ibv_context *context, struct ibv_async_event *event);
struct ibv_mr *checked_reg_mr(struct ibv_pd *pd, void *address, size_t length, uint64_t iova, unsigned int access);
int checked_dereg_mr(struct ibv_mr *mr);
struct ibv_mw *checked_alloc_mw(struct ibv_pd *pd, enum ibv_mw_type type);
struct ibv_ah *checked_create_ah(struct ibv_pd *pd, struct ibv_ah_attr *attr);
/* For a connect or an accept through librdmacm, which asks a context of its own for the limits. */
void check_read_depths(const struct profile *profile, const struct rdma_conn_param *param);

struct ibv_cq *checked_create_cq(struct ibv_context *context, int length, void *cq_context,
				 struct ibv_comp_channel *channel, int vector);
int checked_resize_cq(struct ibv_cq *verbs, int length);
int checked_destroy_cq(struct ibv_cq *verbs);
int checked_poll_cq(struct ibv_cq *verbs, int count, struct ibv_wc *completions);

struct ibv_qp *checked_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *attr);
int checked_modify_qp(struct ibv_qp *verbs, struct ibv_qp_attr *attr, int mask);
int checked_destroy_qp(struct ibv_qp *verbs);

struct ibv_srq *checked_create_srq(struct ibv_pd *pd, struct ibv_srq_init_attr *attr);
int checked_modify_srq(struct ibv_srq *verbs, struct ibv_srq_attr *attr, int mask);
int checked_destroy_srq(struct ibv_srq *verbs);

int checked_post_send(struct ibv_qp *verbs, struct ibv_send_wr *wr, struct ibv_send_wr **refused);
int checked_bind_mw(struct ibv_qp *verbs, struct ibv_mw *window, struct ibv_mw_bind *bind);
int checked_post_recv(struct ibv_qp *verbs, struct ibv_recv_wr *wr, struct ibv_recv_wr **refused);
int checked_post_srq_recv(struct ibv_srq *verbs, struct ibv_recv_wr *wr, struct ibv_recv_wr **refused);
