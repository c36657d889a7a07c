/* What all objects of an adapter have in common. Every call here needs the adapter's mutex. */
#pragma once

#include "dapl/object/handle.h"
#include "dapl/object/stats_layout.h"
#include "dapl/util/list.h"

/* The first member of each object, so that a pointer to it is a pointer to the object. */
struct object {
	struct handle *handle;
	struct ia *ia;
	struct list link; /* among the adapter's objects of one type */
	enum object_type type;
	struct stats_record *record;		/* null for the types that `datinfo --pid` does not show */
	void (*destroy)(struct object *object); /* whatever state it is in */
};

/* A zeroed object of `size` bytes, with a live handle. Null if memory runs out, or the adapter has its most. */
struct object *object_new(struct ia *ia, enum object_type type, size_t size, void (*destroy)(struct object *object));
/* Revokes the handle, unless that has been done, and frees the object. */
void object_free(struct object *object);
/* The object behind any value that a consumer passed, or null unless it is live, of that type and this adapter's. */
struct object *object_find(const struct ia *ia, DAT_HANDLE value, enum object_type type);

/* For a handle whose type has been checked, while the mutex or the lock of that check is held. */
static inline struct object *object_of(DAT_HANDLE checked)
{
	return ((struct handle *)checked)->object;
}

static inline DAT_HANDLE handle_or_null(const struct object *object)
{
	return object ? object->handle : DAT_HANDLE_NULL;
}

/* A return code cannot say which attribute was too large, so this logs it, once for each. The name must be static. */
bool within_limit(const char *attribute, int64_t asked, int64_t limit);
