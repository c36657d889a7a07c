#include "dapl/object/ia.h"

#include <stdlib.h>

#include "dapl/net/address.h"
#include "dapl/util/clock.h"

/* A thread that was cancelled in a control call would keep the mutex. */
static _Thread_local int cancel_state;

void ia_release(struct ia *ia)
{
	if (atomic_fetch_sub(&ia->references, 1) > 1)
		return;
	stats_close(&ia->stats);
	event_loop_destroy(&ia->loop);
	pthread_cond_destroy(&ia->changed);
	pthread_mutex_destroy(&ia->mutex);
	free(ia);
}

static bool still_owns(const struct ia *ia, struct handle *handle, enum object_type type)
{
	lock_acquire(&handle->lock);
	const bool owns = handle->type == type && handle->ia == ia;
	lock_release(&handle->lock);
	return owns;
}

struct ia *ia_enter(DAT_HANDLE first, enum object_type type)
{
	struct handle *handle = first;

	lock_acquire(&handle->lock);
	struct ia *ia = handle->type == type ? handle->ia : NULL;
	if (ia)
		atomic_fetch_add(&ia->references, 1);
	lock_release(&handle->lock);

	if (!ia)
		return NULL;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	pthread_mutex_lock(&ia->mutex);
	stats_follow_log(&ia->stats);
	if (still_owns(ia, handle, type))
		return ia;
	ia_leave(&ia);
	return NULL;
}

void ia_leave(struct ia *const *entered)
{
	if (!*entered)
		return;
	stats_follow_log(NULL);
	pthread_mutex_unlock(&(*entered)->mutex);
	ia_release(*entered);
	pthread_setcancelstate(cancel_state, NULL);
}

void ia_step_out(struct ia *ia)
{
	ia->calls_outside++;
	pthread_mutex_unlock(&ia->mutex);
}

void ia_step_in(struct ia *ia)
{
	pthread_mutex_lock(&ia->mutex);
	if (--ia->calls_outside == 0)
		pthread_cond_broadcast(&ia->changed);
}

void ia_wait_until(struct ia *ia, uint64_t deadline)
{
	const struct timespec until = clock_timespec(deadline);

	pthread_cond_timedwait(&ia->changed, &ia->mutex, &until);
}

DAT_IA_HANDLE ia_consumer_handle(const struct ia *ia)
{
	DAT_IA_HANDLE translated;

	return dats_get_ia_handle(ia->handle, &translated) == DAT_SUCCESS ? translated : ia->handle;
}

struct ia *ia_new(void)
{
	struct ia *ia = calloc(1, sizeof(*ia));
	pthread_condattr_t monotonic;

	if (!ia || !event_loop_init(&ia->loop)) {
		free(ia);
		return NULL;
	}
	atomic_init(&ia->references, 1);
	pthread_mutex_init(&ia->mutex, NULL);
	pthread_condattr_init(&monotonic);
	pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
	pthread_cond_init(&ia->changed, &monotonic);
	pthread_condattr_destroy(&monotonic);
	list_init(&ia->allocations);
	list_init(&ia->draining);
	for (size_t type = 0; type < OBJECT_TYPE_COUNT; type++)
		list_init(&ia->objects[type]);
	if (!stats_open(&ia->stats)) {
		ia_release(ia);
		return NULL;
	}
	ia->counters = ia->stats.header->counters;
	return ia;
}

void ia_describe_address(const struct ia *ia, const union address *address, char text[STATS_NAME_SIZE])
{
	if (ia->info.describe_address)
		ia->info.describe_address(address, text, STATS_NAME_SIZE);
	else
		address_text(address, text);
}
