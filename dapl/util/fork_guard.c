#include "dapl/util/fork_guard.h"

#include <pthread.h>
#include <time.h>

/* A fork waits only so long: a guarded thread may need the loader's lock, which a fork from a constructor holds. */
enum {
	LONGEST_WAIT_SECONDS = 2
};

/*
 * A waiting fork must not hold up readers: one may be in a constructor, with the loader's lock that another reader
 * needs.
 */
static pthread_rwlock_t guard = PTHREAD_RWLOCK_INITIALIZER;
static _Thread_local bool is_inside;
static _Thread_local bool excludes_others;

bool fork_guard_enter(void)
{
	if (is_inside || excludes_others)
		return false;
	pthread_rwlock_rdlock(&guard);
	is_inside = true;
	return true;
}

void fork_guard_leave(const bool *is_outermost)
{
	if (!*is_outermost)
		return;
	is_inside = false;
	pthread_rwlock_unlock(&guard);
}

void fork_guard_before_fork(void)
{
	struct timespec deadline;

	clock_gettime(CLOCK_REALTIME, &deadline);
	deadline.tv_sec += LONGEST_WAIT_SECONDS;
	excludes_others = !is_inside && pthread_rwlock_timedwrlock(&guard, &deadline) == 0;
}

void fork_guard_in_parent(void)
{
	if (excludes_others)
		pthread_rwlock_unlock(&guard);
	excludes_others = false;
}

void fork_guard_in_child(void)
{
	/* For ThreadSanitizer only; glibc knows the owner by a thread id that the child lacks. */
	fork_guard_in_parent();
	guard = (pthread_rwlock_t)PTHREAD_RWLOCK_INITIALIZER;
	if (is_inside)
		pthread_rwlock_rdlock(&guard);
}
