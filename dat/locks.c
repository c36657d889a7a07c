#include "dat/locks.h"

#include <pthread.h>

static pthread_mutex_t providers = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static pthread_mutex_t tables = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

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

void lock_providers(void)
{
	pthread_mutex_lock(&providers);
}

void unlock_providers(void)
{
	pthread_mutex_unlock(&providers);
}

void lock_tables(void)
{
	pthread_mutex_lock(&tables);
}

void unlock_tables(void)
{
	pthread_mutex_unlock(&tables);
}

/* The child's thread has a new id, so it cannot unlock even what it held. */
static void reset_in_child(void)
{
	providers = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
	tables = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
}

/*
 * A fork must not wait for the providers' lock. Their own fork handlers run before ours, and may hold what the
 * thread that is inside an open needs in order to finish.
 */
__attribute__((constructor)) static void prepare_for_forks(void)
{
	pthread_atfork(lock_tables, unlock_tables, reset_in_child);
}
