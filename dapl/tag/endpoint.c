/* A tagged endpoint's life, which follows that of the ordinary endpoint beneath it. Under the adapter's mutex. */
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "dapl/memory/pz.h"
#include "dapl/object/ia.h"
#include "dapl/tag/tag.h"
#include "dapl/util/cause.h"
#include "dapl/util/log.h"
#include "dapl/util/status.h"

#define HELLO_TIME (10 * SECOND)

enum {
	/* In the request queue, beside as many messages as we have slots. */
	MOST_READS = 16
};

static struct tag_ep *tag_ep_of_owner(struct ep_owner *owner)
{
	return container_of(owner, struct tag_ep, owner);
}

/* No timer ends the wait, since the peer may only be stopped. */
static void check_for_hello(struct timer *hello_check)
{
	const struct tag_ep *tag_ep = container_of(hello_check, struct tag_ep, hello_check);

	evd_lock(tag_ep->tagq->evd);
	evd_drain(tag_ep->tagq->evd);
	const bool is_silent = tag_ep->phase == PHASE_GREETING;
	evd_unlock(tag_ep->tagq->evd);

	if (is_silent)
		log_once(LOG_WARNINGS,
			 "the peer of a tagged endpoint has said nothing for 10 s, so its endpoint may not be "
			 "tagged (make both with datx_tag_ep_create)");
}

static void free_tag_ep(struct tag_ep *tag_ep)
{
	if (tag_ep->region)
		transport_deregister(tag_ep->region);
	if (tag_ep->memory)
		munmap(tag_ep->memory, tag_ep->memory_size);
	free(tag_ep->sends);
	free(tag_ep);
}

static void end(struct tag_ep *tag_ep)
{
	send_flush_all(tag_ep);
	receive_flush_source(tag_ep);
	tag_ep->phase = PHASE_ENDED;
	tag_ep->is_leaving = false;
}

/* A failure may have stopped the endpoint before its connection was established. */
static void advance(struct tag_ep *tag_ep, enum phase phase)
{
	tag_ep->phase = MAX(tag_ep->phase, phase);
	tag_ep_transmit(tag_ep);
}

static void change_locked(struct tag_ep *tag_ep, enum ep_change change)
{
	switch (change) {
	case CHANGE_CONNECTED:
		advance(tag_ep, PHASE_CONNECTED);
		break;
	case CHANGE_ANNOUNCED:
		advance(tag_ep, PHASE_GREETING);
		break;
	case CHANGE_LEAVING:
		tag_ep->is_leaving = true;
		break;
	case CHANGE_STOPPING:
		tag_ep_stop(tag_ep);
		break;
	case CHANGE_DRAINED:
		end(tag_ep);
		break;
	case CHANGE_REVOKED:
		tag_ep->ep->object.handle->guard = NULL;
		break;
	case CHANGE_DESTROYED:
		end(tag_ep);
		receive_drop_held(tag_ep, true);
		break;
	}
}

static void notify(struct ep_owner *owner, enum ep_change change)
{
	struct tag_ep *tag_ep = tag_ep_of_owner(owner);
	struct tagq *tagq = tag_ep->tagq;

	evd_lock(tagq->evd);
	change_locked(tag_ep, change);
	evd_unlock(tagq->evd);
	if (change == CHANGE_ANNOUNCED)
		event_loop_start_timer(&tagq->object.ia->loop, &tag_ep->hello_check, HELLO_TIME);
	if (change == CHANGE_STOPPING)
		event_loop_cancel_timer(&tagq->object.ia->loop, &tag_ep->hello_check);
	if (change == CHANGE_DESTROYED) {
		tagq->endpoints--;
		free_tag_ep(tag_ep);
	}
}

static DAT_RETURN start(struct ep_owner *owner)
{
	struct tag_ep *tag_ep = tag_ep_of_owner(owner);

	evd_lock(tag_ep->tagq->evd);

	const bool is_ready = tag_ep_post_receives(tag_ep);

	if (is_ready) {
		receive_drop_held(tag_ep, true);
		tag_ep->phase = PHASE_UNCONNECTED;
		tag_ep->has_said_hello = tag_ep->is_distrusted = false;
		tag_ep->peer = (struct tag_limits){ 0 };
		tag_ep->spendable = tag_ep->owed = (struct credits){ 0 };
		tag_ep->budget_held = tag_ep->unanswered = 0;
	}
	evd_unlock(tag_ep->tagq->evd);
	return is_ready ? DAT_SUCCESS : out_of(DAT_RESOURCE_TEP);
}

static uint32_t work_left(struct ep_owner *owner)
{
	const struct tag_ep *tag_ep = tag_ep_of_owner(owner);

	evd_lock(tag_ep->tagq->evd);
	const uint32_t count = tag_ep_work_left(tag_ep);
	evd_unlock(tag_ep->tagq->evd);
	return count;
}

static struct tag_ep *new_tag_ep(struct tagq *tagq, uint32_t max_sends)
{
	struct tag_ep *tag_ep = malloc(sizeof(*tag_ep));

	if (!tag_ep)
		return NULL;
	*tag_ep = (struct tag_ep){
		.owner = { .queues = { .complete = tag_ep_complete, .take = tag_ep_take, .resume = tag_ep_resume },
			   .notify = notify,
			   .start = start,
			   .work_left = work_left },
		.tagq = tagq,
		.max_sends = max_sends,
		.request_depth =
			MIN(tagq->limits.slots + MOST_READS, (uint32_t)tagq->object.ia->info.limits.max_dto_per_ep),
		.hello_check.expired = check_for_hello,
		.sends = reallocarray(NULL, max_sends, sizeof(struct send)),
	};

	struct list *const lists[] = { &tag_ep->spare_sends, &tag_ep->unsent,	       &tag_ep->sent,
				       &tag_ep->held,	     &tag_ep->to_read,	       &tag_ep->reading,
				       &tag_ep->to_answer,   &tag_ep->owner.queues.due };

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
		list_init(lists[i]);
	tag_ep->memory_size = tag_ep_memory_size(tag_ep);

	void *memory = mmap(NULL, tag_ep->memory_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	tag_ep->memory = memory == MAP_FAILED ? NULL : memory;
	if (tag_ep->memory && tag_ep->sends)
		return tag_ep;
	free_tag_ep(tag_ep);
	return NULL;
}

static DAT_RETURN make_ep(struct tag_ep *tag_ep, DAT_EVD_HANDLE connect_evd)
{
	const struct tagq *tagq = tag_ep->tagq;
	struct ia *ia = tagq->object.ia;
	const DAT_IA_ATTR *limits = &ia->info.limits;
	struct ep_config config = ep_config_default(ia);
	DAT_EP_PARAM param = {
		.pz_handle = tagq->pz->object.handle,
		.recv_evd_handle = tagq->evd->object.handle,
		.request_evd_handle = tagq->evd->object.handle,
		.connect_evd_handle = connect_evd,
		.ep_attr = config.attr,
	};
	struct region_keys keys;

	param.ep_attr.max_recv_dtos = (DAT_COUNT)tagq->limits.slots + SPARE_RECEIVES;
	param.ep_attr.max_request_dtos = (DAT_COUNT)tag_ep->request_depth;
	param.ep_attr.max_recv_iov = param.ep_attr.max_rdma_read_iov = param.ep_attr.max_rdma_write_iov = 1;
	param.ep_attr.max_request_iov = 2;
	param.ep_attr.max_rdma_read_in = MIN(MOST_READS, limits->max_rdma_read_per_ep_in);
	param.ep_attr.max_rdma_read_out = MIN(MOST_READS, limits->max_rdma_read_per_ep_out);
	if (!within_limit("a tag queue's slots, with 4 spare", param.ep_attr.max_recv_dtos, limits->max_dto_per_ep))
		return out_of(DAT_RESOURCE_TEP);

	DAT_RETURN ret = ep_config_change(ia, &config, EP_OBJECT_FIELDS | DAT_EP_FIELD_EP_ATTR_ALL, &param, 1);

	if (ret == DAT_SUCCESS)
		ret = transport_register(tagq->pz->domain, tag_ep->memory, tag_ep->memory_size,
					 DAT_MEM_PRIV_LOCAL_WRITE_FLAG, &tag_ep->region, &keys);
	if (ret != DAT_SUCCESS)
		return ret;
	tag_ep->key = keys.local;
	config.owner = &tag_ep->owner;
	return ep_new(ia, &config, &tag_ep->ep);
}

DAT_RETURN tag_ep_create(DATX_TAGQ_HANDLE tagq_handle, DAT_EVD_HANDLE connect_evd, DAT_COUNT max_sends,
			 DAT_EP_HANDLE *ep_handle)
{
	ADAPTER_LOCKED struct ia *ia = ia_enter(tagq_handle, OBJECT_TAGQ);

	if (!ia)
		return bad_handle(DAT_INVALID_HANDLE1);
	/* It could not be given later, since the endpoint cannot be modified. */
	if (!connect_evd)
		return bad_handle(DAT_INVALID_HANDLE_EVD_CONN);
	if (max_sends < 1 || max_sends > MOST_SENDS)
		return bad_argument(3);
	if (!ep_handle)
		return bad_argument(4);

	struct tagq *tagq = (struct tagq *)object_of(tagq_handle);
	struct tag_ep *tag_ep = new_tag_ep(tagq, (uint32_t)max_sends);

	if (!tag_ep)
		return out_of_memory();

	DAT_RETURN ret = make_ep(tag_ep, connect_evd);

	if (ret != DAT_SUCCESS) {
		free_tag_ep(tag_ep);
		return ret;
	}
	tagq->endpoints++;
	tag_ep->handle = tag_ep->ep->object.handle;
	ep_stats(tag_ep->ep)->tagq = tagq->object.record->number;
	ret = start(&tag_ep->owner);
	if (ret != DAT_SUCCESS) {
		ep_destroy(&tag_ep->ep->object);
		return ret;
	}
	tagq_guard(tagq, tag_ep->handle, true);
	*ep_handle = tag_ep->handle;
	return DAT_SUCCESS;
}
