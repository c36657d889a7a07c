/* A device's attributes and events, and the objects that have no queue. */
#include <string.h>

#include "test/support/guest/checked/shadow.h"

#define ALL_WINDOWS (IBV_DEVICE_MEM_WINDOW | IBV_DEVICE_MEM_WINDOW_TYPE_2A | IBV_DEVICE_MEM_WINDOW_TYPE_2B)

/*
 * Soft-iWARP's library fails a queue whose mapping begins at page 144 of its context. Which queue that is depends on
 * the sizes of all before it, which a profile changes. A first CQ of this length covers that page.
 */
enum {
	PLACEHOLDER_LENGTH = 32768
};

static void lower(int *limit, int most)
{
	if (most && (most < *limit || !*limit))
		*limit = most;
}

static void adjust_windows(const struct profile *profile, struct ibv_device_attr *attr)
{
	const bool cannot_keep_promise = profile->makes_windows && !attr->max_mw;

	attr->device_cap_flags &= ~(unsigned int)ALL_WINDOWS;
	if (cannot_keep_promise)
		return;
	attr->device_cap_flags |= profile->window_flags;
	attr->max_mw = profile->counts_windows ? attr->max_mr : 0;
}

static void adjust_device(const struct profile *profile, struct ibv_device_attr *attr)
{
	if (profile->vendor_id)
		attr->vendor_id = profile->vendor_id;
	lower(&attr->max_sge, profile->segments);
	lower(&attr->max_sge_rd, profile->read_segments);
	lower(&attr->max_srq_sge, profile->segments);
	lower(&attr->max_qp_wr, profile->depth);
	lower(&attr->max_srq_wr, profile->depth);
	lower(&attr->max_qp_rd_atom, profile->reads_in);
	lower(&attr->max_qp_init_rd_atom, profile->reads_out);
	if (profile->srq != GROWING_SRQ)
		attr->device_cap_flags &= ~(unsigned int)IBV_DEVICE_SRQ_RESIZE;
	if (profile->srq == NO_SRQ)
		attr->max_srq = attr->max_srq_wr = attr->max_srq_sge = 0;
	if (!profile->has_atomics)
		attr->atomic_cap = IBV_ATOMIC_NONE;
	adjust_windows(profile, attr);
}

void impose_profile(struct ibv_context *context, const struct profile *profile)
{
	struct shadow_context *shadow =
		(struct shadow_context *)add_shadow((struct shadow){ context, 0, profile }, sizeof(*shadow));

	checked_query_device(context, &shadow->attr);
	if (strncmp(ibv_get_device_name(context->device), "siw", 3) == 0)
		shadow->placeholder = VERBS(ibv_create_cq)(context, PLACEHOLDER_LENGTH, NULL, NULL, 0);
	watch_for_breaches();
}

int checked_close_device(struct ibv_context *context)
{
	struct shadow_context *shadow = (struct shadow_context *)shadow_of(context, 0);

	if (shadow && shadow->placeholder)
		VERBS(ibv_destroy_cq)(shadow->placeholder);
	free_shadow((struct shadow *)shadow);
	return VERBS(ibv_close_device)(context);
}

int checked_query_device(struct ibv_context *context, struct ibv_device_attr *attr)
{
	const struct shadow *shadow = shadow_of(context, 0);
	const int error = VERBS(ibv_query_device)(context, attr);

	if (shadow && !error)
		adjust_device(shadow->profile, attr);
	return error;
}

void adjust_port(const struct ibv_context *context, struct ibv_port_attr *attr)
{
	const struct shadow *shadow = shadow_of(context, 0);

	if (!shadow)
		return;
	if (shadow->profile->port_stays_in_init && attr->state == IBV_PORT_ACTIVE)
		attr->state = IBV_PORT_INIT;
	if (shadow->profile->message_size && shadow->profile->message_size < attr->max_msg_sz)
		attr->max_msg_sz = shadow->profile->message_size;
}

int checked_get_async_event(struct ibv_context *context, struct ibv_async_event *event)
{
	const struct shadow *shadow = shadow_of(context, 0);

	while (VERBS(ibv_get_async_event)(context, event) == 0) {
		if (shadow && event->event_type == IBV_EVENT_CQ_ERR)
			report_breach(shadow->profile, CQ_OVERRUN);
		if (!shadow || event->event_type != IBV_EVENT_QP_LAST_WQE_REACHED ||
		    shadow->profile->reports_last_receive)
			return 0;
		VERBS(ibv_ack_async_event)(event);
	}
	return -1;
}

/* Only a region that an iWARP adapter could not read into has a shadow. */
struct ibv_mr *checked_reg_mr(struct ibv_pd *pd, void *address, size_t length, uint64_t iova, unsigned int access)
{
	const struct shadow *context = shadow_of(pd->context, 0);
	struct ibv_mr *mr = VERBS(ibv_reg_mr_iova2)(pd, address, length, iova, access);

	if (mr && context && context->profile->is_iwarp && !(access & IBV_ACCESS_REMOTE_WRITE))
		add_shadow((struct shadow){ pd, mr->lkey, context->profile }, sizeof(struct shadow));
	return mr;
}

int checked_dereg_mr(struct ibv_mr *mr)
{
	struct shadow *shadow = shadow_of(mr->pd, mr->lkey);
	const int error = VERBS(ibv_dereg_mr)(mr);

	if (!error)
		free_shadow(shadow);
	return error;
}

struct ibv_mw *checked_alloc_mw(struct ibv_pd *pd, enum ibv_mw_type type)
{
	const struct shadow *context = shadow_of(pd->context, 0);
	const unsigned int flag = type == IBV_MW_TYPE_1 ? IBV_DEVICE_MEM_WINDOW : IBV_DEVICE_MEM_WINDOW_TYPE_2B;

	if (context && !(context->profile->makes_windows && (context->profile->window_flags & flag)))
		return refuse(EOPNOTSUPP);
	return real_ops.alloc_mw(pd, type);
}

struct ibv_ah *checked_create_ah(struct ibv_pd *pd, struct ibv_ah_attr *attr)
{
	const struct shadow *context = shadow_of(pd->context, 0);

	return context && !context->profile->has_datagrams ? refuse(EOPNOTSUPP) : VERBS(ibv_create_ah)(pd, attr);
}

void check_read_depths(const struct profile *profile, const struct rdma_conn_param *param)
{
	if (profile && param && profile->reads_in &&
	    (param->responder_resources > profile->reads_in || param->initiator_depth > profile->reads_out))
		report_breach(profile, TOO_MANY_READS);
}
