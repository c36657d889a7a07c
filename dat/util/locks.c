#include "dat/util/locks.h"

#include "dapl/util/fork_guard.h"

static pthread_mutex_t tables = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t lock_released = PTHREAD_COND_INITIALIZER;
/* How many forks lie between the first process and this one. */
static unsigned int generation;

int hold_cancellation(void)
{
	int former;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &former);
	return former;
}

void restore_cancellation(const int *former)
{
	pthread_setcancelstate(*former, NULL);
}

void lock_tables(void)
{
	pthread_mutex_lock(&tables);
}

void unlock_tables(void)
{
	pthread_mutex_unlock(&tables);
}

static bool is_taken(const struct recursive_lock *lock)
{
	return lock->depth > 0 && lock->generation == generation;
}

static bool is_anothers(const struct recursive_lock *lock)
{
	return is_taken(lock) && !pthread_equal(lock->holder, pthread_self());
}

/* Waits for the present holder to let go. With 0 seconds it has no limit. False if the time runs out. */
static bool wait_for_release(const struct recursive_lock *lock, time_t seconds)
{
	const unsigned int releases = lock->releases;
	struct timespec deadline;
	int error = 0;
	clock_gettime(CLOCK_REALTIME, &deadline);
	deadline.tv_sec += seconds;
	while (!error && lock->releases == releases)
		error = seconds ? pthread_cond_timedwait(&lock_released, &tables, &deadline)
				: pthread_cond_wait(&lock_released, &tables);
	return lock->releases != releases;
}

bool recursive_lock_acquire_within(struct recursive_lock *lock, time_t seconds)
{
	lock_tables();
	while (is_anothers(lock) && wait_for_release(lock, seconds))
		continue;
	const bool is_ours = !is_anothers(lock);
	if (is_ours)
		*lock = (struct recursive_lock){ pthread_self(), is_taken(lock) ? lock->depth + 1 : 1, generation,
						 lock->releases };
	unlock_tables();
	return is_ours;
}

void recursive_lock_acquire(struct recursive_lock *lock)
{
	recursive_lock_acquire_within(lock, 0);
}

void recursive_lock_release(struct recursive_lock *lock)
{
	lock_tables();
	if (is_taken(lock) && --lock->depth == 0) {
		lock->releases++;
		pthread_cond_broadcast(&lock_released);
	}
	unlock_tables();
}

/*
 * A fork must not wait for an open to finish: the providers' fork handlers run first, and may hold locks that the open
 * needs.
 */
static void before_fork(void)
{
	fork_guard_before_fork();
	lock_tables();
}

static void in_parent(void)
{
	unlock_tables();
	fork_guard_in_parent();
}

static void in_child(void)
{
	generation++;
	lock_released = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
	unlock_tables();
	fork_guard_in_child();
}

__attribute__((constructor)) static void prepare_for_forks(void)
{
	pthread_atfork(before_fork, in_parent, in_child);
}
