/* Memory windows: type 1 serves a zone, and type 2 a connection. */
#include <stdlib.h>

#include "dapl/status.h"
#include "openib_common/memory.h"
#include "openib_common/qp.h"

struct window {
	struct ibv_mw *verbs;
	const struct device *device;
	uint32_t key;
	struct ibv_mr *region; /* of its last binding; null if it is unbound */
	uint64_t binder;       /* the serial number of the QP that made that */
};

static struct ibv_mw *allocate(const struct device *device, struct ibv_pd *pd, enum ibv_mw_type type, DAT_RETURN *ret)
{
	struct ibv_mw *verbs = ibv_alloc_mw(pd, type);

	*ret = verbs ? DAT_SUCCESS : device_failure(device, "ibv_alloc_mw", DAT_RESOURCE_MEMORY_REGION, 0);
	return verbs;
}

DAT_RETURN transport_window_create(struct domain *domain, bool for_connection, struct window **window)
{
	struct window *made = calloc(1, sizeof(*made));
	DAT_RETURN ret;

	if (!made)
		return out_of(DAT_RESOURCE_MEMORY);
	made->device = domain->device;
	made->verbs = allocate(domain->device, domain->pd, for_connection ? IBV_MW_TYPE_2 : IBV_MW_TYPE_1, &ret);
	if (!made->verbs) {
		free(made);
		return ret;
	}
	made->key = made->verbs->rkey;
	*window = made;
	return DAT_SUCCESS;
}

void transport_window_destroy(struct window *window)
{
	ibv_dealloc_mw(window->verbs);
	free(window);
}

/* Only the QP that bound a type 2 window may invalidate it, and that QP may be gone. */
static DAT_RETURN replace(struct window *window)
{
	DAT_RETURN ret;
	struct ibv_mw *fresh = allocate(window->device, window->verbs->pd, IBV_MW_TYPE_2, &ret);

	if (!fresh)
		return ret;
	ibv_dealloc_mw(window->verbs);
	window->verbs = fresh;
	window->key = fresh->rkey;
	window->region = NULL;
	return DAT_SUCCESS;
}

static int bind_for_zone(const struct qp *qp, struct window *window, const struct ibv_send_wr *wr)
{
	struct ibv_mw_bind bind = { .wr_id = wr->wr_id,
				    .send_flags = wr->send_flags,
				    .bind_info = wr->bind_mw.bind_info };

	/* Some drivers look at the region even to unbind. */
	if (!bind.bind_info.mr)
		bind.bind_info.mr = window->region;

	const int error = ibv_bind_mw(qp->verbs, window->verbs, &bind);

	window->key = window->verbs->rkey;
	return error;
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
		.invalidate_rkey = window->key,
	};
	struct ibv_send_wr *refused = NULL;

	bind->bind_mw.mw = window->verbs;
	bind->bind_mw.rkey = ibv_inc_rkey(window->key);

	const int error = ibv_post_send(qp->verbs, window->region ? &invalidate : bind, &refused);

	if (!error && binds)
		window->key = bind->bind_mw.rkey;
	return error;
}

COLD DAT_RETURN window_post_bind(struct qp *qp, struct slot *slot, const struct work *work, unsigned int send_flags)
{
	struct binding *binding = work->binding;
	struct window *window = binding->window;
	const bool for_zone = window->verbs->type == IBV_MW_TYPE_1;
	struct ibv_send_wr wr = {
		.wr_id = (uintptr_t)slot,
		.opcode = IBV_WR_BIND_MW,
		.send_flags = send_flags & ~(unsigned int)IBV_SEND_SOLICITED,
		.bind_mw.bind_info = { (struct ibv_mr *)binding->region, binding->address, binding->length,
				       remote_access_for(window->device, binding->rights) },
	};
	DAT_RETURN ret = !for_zone && window->region && window->binder != qp->serial ? replace(window) : DAT_SUCCESS;

	if (ret != DAT_SUCCESS)
		return ret;
	if (!binding->length && !window->region) /* there is nothing to do but complete in turn */
		ret = post_outcome(ibv_post_send(qp->verbs,
						 &(struct ibv_send_wr){ .wr_id = wr.wr_id,
									.opcode = IBV_WR_RDMA_WRITE,
									.send_flags = wr.send_flags },
						 &(struct ibv_send_wr *){ NULL }));
	else
		ret = post_outcome(for_zone ? bind_for_zone(qp, window, &wr) : bind_for_connection(qp, window, &wr));
	if (ret != DAT_SUCCESS)
		return ret;
	window->region = (struct ibv_mr *)binding->region;
	window->binder = qp->serial;
	binding->key = window->key;
	return DAT_SUCCESS;
}
