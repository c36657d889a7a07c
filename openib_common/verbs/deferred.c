#include "openib_common/verbs/deferred.h"

#include <stdlib.h>

/* False if the entry stands for an orphaned QP, which is not destroyed here. */
static bool destroy(const struct deferred_object *object)
{
	if (object->cq)
		ibv_destroy_cq(object->cq);
	else if (object->channel)
		ibv_destroy_comp_channel(object->channel);
	else if (object->srq)
		ibv_destroy_srq(object->srq);
	else if (object->pd)
		ibv_dealloc_pd(object->pd);
	else
		return false;
	return true;
}

void device_dispose(struct device *device, struct deferred_object object)
{
	if (list_is_empty(&device->deferred)) {
		destroy(&object);
		return;
	}
	/* The owners are about to be freed. */
	if (object.cq)
		object.cq->cq_context = NULL;
	if (object.srq)
		object.srq->srq_context = NULL;

	struct deferred_object *kept = malloc(sizeof(*kept));

	if (!kept)
		return; /* it goes with the context */
	*kept = object;
	list_append(&device->deferred, &kept->link);
}

void device_add_orphan(struct device *device, struct deferred_object *orphan)
{
	list_append(&device->deferred, &orphan->link);
}

void device_remove_orphan(struct device *device, struct deferred_object *orphan)
{
	list_remove(&orphan->link);
	list_for_each_safe(struct deferred_object, object, &device->deferred, link) {
		if (!destroy(object))
			return;
		list_remove(&object->link);
		free(object);
	}
}
