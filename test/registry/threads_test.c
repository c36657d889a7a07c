/* The registry under threads and forks. A deadlock ends the program by the harness's alarm. */
#include "test/registry/harness.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	THREADS = 4,
	ROUNDS = 200,
};

typedef void *thread_body(void *argument);

/* Threads count what went right, and the test compares the total. */
static atomic_int successes;
static pthread_barrier_t start_line;
static DAT_IA_HANDLE closing_ia;
static sem_t open_began, open_may_end;

static void succeed_if(bool condition)
{
	successes += condition;
}

/* Returns the count of successes. */
static int run_threads(unsigned int count, thread_body *body, void *argument)
{
	pthread_t threads[THREADS];
	successes = 0;
	pthread_barrier_init(&start_line, NULL, count);
	for (unsigned int i = 0; i < count; i++)
		require(pthread_create(&threads[i], NULL, body, argument) == 0);
	for (unsigned int i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	pthread_barrier_destroy(&start_line);
	return successes;
}

static bool opens_and_closes(const char *name)
{
	DAT_IA_HANDLE ia;
	DAT_IA_HANDLE adapter;
	DAT_IA_HANDLE found;
	return try_open(name, &ia) == DAT_SUCCESS && dats_get_ia_handle(ia, &adapter) == DAT_SUCCESS &&
	       dats_get_ia_handle(adapter, &found) == DAT_SUCCESS && found == ia && try_close(ia) == DAT_SUCCESS;
}

static void *churn(UNUSED void *argument)
{
	pthread_barrier_wait(&start_line);
	for (int round = 0; round < ROUNDS; round++) {
		DAT_HANDLE query;
		succeed_if(opens_and_closes(round % 2 ? "mock" : "other") && try_query("mock", &query) == DAT_SUCCESS &&
			   dat_ib_close_query(query) == DAT_SUCCESS);
	}
	return NULL;
}

static void starts_stops_and_opens_never_overlap(UNUSED void **state)
{
	assert_int_equal(run_threads(THREADS, churn, NULL), THREADS * ROUNDS);
	assert_int_equal(mock.overlaps, 0);
	assert_int_equal(mock.inits, mock.finis);
}

static void *close_either_way(void *handle)
{
	pthread_barrier_wait(&start_line);
	succeed_if(try_close(handle) == DAT_SUCCESS || dat_ib_close_query(handle) == DAT_SUCCESS);
	return NULL;
}

static void one_of_several_closers_wins(UNUSED void **state)
{
	for (int round = 0; round < ROUNDS; round++) {
		DAT_HANDLE handle;
		assert_ok(round % 2 ? try_open("mock", &handle) : try_query("mock", &handle));
		assert_int_equal(run_threads(THREADS, close_either_way, handle), 1);
	}
	assert_int_equal(mock.closes, ROUNDS);
	assert_int_equal(mock.finis, ROUNDS);
}

static void *act_as_proxy_agent(void *adapter)
{
	DAT_IA_HANDLE found = DAT_HANDLE_NULL;
	succeed_if(dats_get_ia_handle(adapter, &found) == DAT_SUCCESS && found == closing_ia);
	succeed_if(dats_get_ia_handle(closing_ia, &found) == DAT_SUCCESS && found == adapter);
	succeed_if(try_close(closing_ia) == ERROR_STATUS(DAT_INVALID_HANDLE, DAT_INVALID_HANDLE_IA));
	succeed_if(opens_and_closes("other"));
	return NULL;
}

static void wait_for_proxy_agent(DAT_IA_HANDLE adapter)
{
	mock.during_close = NULL;
	assert_int_equal(run_threads(1, act_as_proxy_agent, adapter), 4);
}

static void a_close_can_wait_for_a_thread_that_calls_the_registry(UNUSED void **state)
{
	closing_ia = open_adapter("mock");
	mock.during_close = wait_for_proxy_agent;
	assert_ok(try_close(closing_ia));
	assert_int_equal(mock.closes, 2);
}

static void pause_in_open(void)
{
	mock.during_open = NULL;
	sem_post(&open_began);
	sem_wait(&open_may_end);
}

static void *open_other(UNUSED void *argument)
{
	succeed_if(opens_and_closes("other"));
	return NULL;
}

static pthread_t begin_slow_open(void)
{
	pthread_t opener;
	successes = 0;
	sem_init(&open_began, 0, 0);
	sem_init(&open_may_end, 0, 0);
	mock.during_open = pause_in_open;
	require(pthread_create(&opener, NULL, open_other, NULL) == 0);
	sem_wait(&open_began);
	return opener;
}

static void end_slow_open(pthread_t opener)
{
	sem_post(&open_may_end);
	pthread_join(opener, NULL);
	assert_int_equal(successes, 1);
}

static void handles_translate_during_an_open(UNUSED void **state)
{
	DAT_IA_HANDLE ia = open_adapter("mock");
	DAT_IA_HANDLE adapter = mock.adapter;
	DAT_IA_HANDLE found = DAT_HANDLE_NULL;
	pthread_t opener = begin_slow_open();
	dats_get_ia_handle(adapter, &found);
	end_slow_open(opener);
	assert_ptr_equal(found, ia);
	assert_ok(try_close(ia));
}

static void a_child_forked_during_an_open_opens_its_own_adapter(UNUSED void **state)
{
	pthread_t opener = begin_slow_open();
	pid_t child = fork();
	if (child == 0) {
		alarm(20);
		_exit(opens_and_closes("mock") && opens_and_closes("other") ? EXIT_SUCCESS : EXIT_FAILURE);
	}
	end_slow_open(opener);
	int status = -1;
	require(child > 0 && waitpid(child, &status, 0) == child);
	assert_int_equal(status, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(starts_stops_and_opens_never_overlap),
		CASE(one_of_several_closers_wins),
		CASE(a_close_can_wait_for_a_thread_that_calls_the_registry),
		CASE(handles_translate_during_an_open),
		CASE(a_child_forked_during_an_open_opens_its_own_adapter),
	};
	return cmocka_run_group_tests_name("registry threads", tests, use_mocks, NULL);
}
