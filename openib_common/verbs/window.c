/* Memory windows: type 1 serves a protection domain, and type 2 a connection. */
#include <stdlib.h>

#include "dapl/util/status.h"
#include "openib_common/verbs/memory.h"
#include "openib_common/verbs/qp.h"

struct window {
	struct domain *domain;
	enum ibv_mw_type type;
	struct ibv_mw *verbs;  /* null from an unbind until the next bind */
	struct ibv_mr *region; /* of its last binding; null if it is unbound */
	/* Of a type 2 window: the QP that made its last binding. */
	const struct qp *binder;
	struct list link;
};

static DAT_RETURN allocate(struct window *window)
{
	window->verbs = ibv_alloc_mw(window->domain->pd, window->type);
	if (!window->verbs && is_unsupported(errno))
		return not_supported();
	if (!window->verbs)
		return device_failure(window->domain->device, "ibv_alloc_mw", DAT_RESOURCE_MEMORY_REGION, 0);
	return DAT_SUCCESS;
}

void transport_window_unbind(struct window *window)
{
	if (window->verbs)
		ibv_dealloc_mw(window->verbs);
	window->verbs = NULL;
	window->region = NULL;
	window->binder = NULL;
	list_remove(&window->link);
}

DAT_RETURN transport_window_create(struct domain *domain, bool for_connection, struct window **window)
{
	struct window *made = malloc(sizeof(*made));

	if (!made)
		return out_of(DAT_RESOURCE_MEMORY);
	*made = (struct window){ .domain = domain, .type = for_connection ? IBV_MW_TYPE_2 : IBV_MW_TYPE_1 };
	list_init(&made->link);

	const DAT_RETURN ret = allocate(made);

	if (ret == DAT_SUCCESS)
		*window = made;
	else
		free(made);
	return ret;
}

void transport_window_destroy(struct window *window)
{
	transport_window_unbind(window);
	free(window);
}

void windows_release(struct qp *qp)
{
	list_while_first(struct window, window, &qp->windows, link)
		transport_window_unbind(window);
}

static int bind_for_zone(const struct qp *qp, struct window *window, const struct ibv_send_wr *wr)
{
	struct ibv_mw_bind bind = { .wr_id = wr->wr_id,
				    .send_flags = wr->send_flags,
				    .bind_info = wr->bind_mw.bind_info };

	/* Some drivers look at the region even to unbind. */
	if (!bind.bind_info.mr)
		bind.bind_info.mr = window->region;
	return ibv_bind_mw(qp->verbs, window->verbs, &bind);
}

/* An invalidation before the bind takes a place in the device's queue, but gives a completion only if it fails. */
static int bind_for_connection(const struct qp *qp, struct window *window, struct ibv_send_wr *bind)
{
	const bool binds = bind->bind_mw.bind_info.length != 0;
	struct ibv_send_wr invalidate = {
		.wr_id = bind->wr_id,
		.next = binds ? bind : NULL,
		.opcode = IBV_WR_LOCAL_INV,
		.send_flags = binds ? 0 : bind->send_flags,
		.invalidate_rkey = window->verbs->rkey,
	};
	struct ibv_send_wr *refused = NULL;

	bind->bind_mw.mw = window->verbs;
	bind->bind_mw.rkey = ibv_inc_rkey(window->verbs->rkey);

	const int error = ibv_post_send(qp->verbs, window->region ? &invalidate : bind, &refused);

	if (!error && binds)
		window->verbs->rkey = bind->bind_mw.rkey;
	return error;
}

static DAT_RETURN post_bind(const struct qp *qp, struct window *window, struct ibv_send_wr *wr)
{
	const DAT_RETURN ret = window->verbs ? DAT_SUCCESS : allocate(window);
	struct ibv_send_wr *refused;

	if (ret != DAT_SUCCESS)
		return ret;
	if (wr->bind_mw.bind_info.length || window->region)
		return post_outcome(window->type == IBV_MW_TYPE_1 ? bind_for_zone(qp, window, wr)
								  : bind_for_connection(qp, window, wr));
	/* There is nothing to unbind, so an empty write completes in the bind's place. */
	*wr = (struct ibv_send_wr){ .wr_id = wr->wr_id, .opcode = IBV_WR_RDMA_WRITE, .send_flags = wr->send_flags };
	return post_outcome(ibv_post_send(qp->verbs, wr, &refused));
}

/*
 * Only the QP that bound a type 2 window may invalidate it, so another QP gets a new window. The old one serves until
 * then.
 */
static DAT_RETURN post_bind_anew(const struct qp *qp, struct window *window, struct ibv_send_wr *wr)
{
	struct window successor = { .domain = window->domain, .type = window->type };
	const DAT_RETURN ret = post_bind(qp, &successor, wr);

	if (ret == DAT_SUCCESS) {
		transport_window_unbind(window);
		window->verbs = successor.verbs;
	} else if (successor.verbs) {
		ibv_dealloc_mw(successor.verbs);
	}
	return ret;
}

COLD DAT_RETURN window_post_bind(struct qp *qp, struct slot *slot, const struct work *work, unsigned int send_flags)
{
	struct binding *binding = work->binding;
	struct window *window = binding->window;
	struct ibv_send_wr wr = {
		.wr_id = (uintptr_t)slot,
		.opcode = IBV_WR_BIND_MW,
		.send_flags = send_flags & ~(unsigned int)IBV_SEND_SOLICITED,
		.bind_mw.bind_info = { (struct ibv_mr *)binding->region, binding->address, binding->length,
				       remote_access_for(qp->device, binding->rights) },
	};

	if (!binding->replaces_another) /* the peer has invalidated it, and Soft-RoCE crashes at a second time */
		window->region = NULL;

	const DAT_RETURN ret =
		window->binder && window->binder != qp ? post_bind_anew(qp, window, &wr) : post_bind(qp, window, &wr);

	if (ret != DAT_SUCCESS)
		return ret;
	if (window->type == IBV_MW_TYPE_2 && !window->binder) {
		window->binder = qp;
		list_append(&qp->windows, &window->link);
	}
	window->region = (struct ibv_mr *)binding->region;
	binding->key = window->verbs->rkey;
	return DAT_SUCCESS;
}
