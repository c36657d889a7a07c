#include "dapl/object.h"

#include <stdlib.h>

#include "dapl/ia.h"

struct object *object_new(struct ia *ia, enum object_type type, size_t size)
{
	struct object *object = calloc(1, size);

	if (!object)
		return NULL;
	object->ia = ia;
	object->type = type;
	object->handle = handle_new(&ia->entry->calls, type, object, ia);
	if (!object->handle) {
		free(object);
		return NULL;
	}
	list_append(&ia->objects[type], &object->link);
	return object;
}

void object_free(struct object *object)
{
	handle_revoke(object->handle, object->type);
	handle_recycle(object->handle);
	list_remove(&object->link);
	free(object);
}

struct object *object_find(const struct ia *ia, DAT_HANDLE value, enum object_type type)
{
	struct handle *handle = value;

	if (!handle_is_ours(value))
		return NULL;
	lock_acquire(&handle->lock);
	struct object *object = handle->type == type && handle->ia == ia ? handle->object : NULL;
	lock_release(&handle->lock);
	return object;
}
