#include "dat/locks.h"

#include "dapl/util/fork_guard.h"

static pthread_mutex_t tables = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t turn_ended = PTHREAD_COND_INITIALIZER;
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

static bool is_taken(const struct turn *turn)
{
	return turn->depth > 0 && turn->generation == generation;
}

static bool take_by(struct turn *turn, const struct timespec *deadline)
{
	int error = 0;
	lock_tables();
	while (!error && is_taken(turn) && !pthread_equal(turn->holder, pthread_self()))
		error = deadline ? pthread_cond_timedwait(&turn_ended, &tables, deadline)
				 : pthread_cond_wait(&turn_ended, &tables);
	if (!error)
		*turn = (struct turn){ pthread_self(), is_taken(turn) ? turn->depth + 1 : 1, generation };
	unlock_tables();
	return !error;
}

void turn_take(struct turn *turn)
{
	take_by(turn, NULL);
}

bool turn_take_within(struct turn *turn, time_t seconds)
{
	struct timespec deadline;
	clock_gettime(CLOCK_REALTIME, &deadline);
	deadline.tv_sec += seconds;
	return take_by(turn, &deadline);
}

void turn_end(struct turn *turn)
{
	lock_tables();
	if (is_taken(turn) && --turn->depth == 0)
		pthread_cond_broadcast(&turn_ended);
	unlock_tables();
}

/* It waits for no open: the providers' own handlers run before ours, and may hold what an open needs to finish. */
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
	turn_ended = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
	unlock_tables();
	fork_guard_in_child();
}

__attribute__((constructor)) static void prepare_for_forks(void)
{
	pthread_atfork(before_fork, in_parent, in_child);
}
