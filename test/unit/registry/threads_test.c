/* The registry under threads and forks. A deadlock ends the program by the harness's alarm. */
#include "test/unit/registry/harness.h"

#include <dlfcn.h>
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

static void an_old_librarys_starts_stops_and_opens_never_overlap(UNUSED void **state)
{
	assert_int_equal(run_threads(THREADS, churn, NULL), THREADS * ROUNDS);
	assert_int_equal(mock.overlaps, 0);
	assert_int_equal(mock.inits, mock.finis);
}

/* Each is well within the second that the registry waits for one open, and three together are not. */
static void open_slowly(void)
{
	usleep(350 * 1000);
}

static void *open_once(UNUSED void *argument)
{
	pthread_barrier_wait(&start_line);
	succeed_if(opens_and_closes("mock"));
	return NULL;
}

static void an_old_librarys_open_waits_behind_any_number_of_others(UNUSED void **state)
{
	mock.during_open = open_slowly;
	assert_int_equal(run_threads(THREADS, open_once, NULL), THREADS);
	assert_int_equal(mock.overlaps, 0);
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

static void pause_once(void)
{
	mock.during_open = mock.during_init = NULL;
	sem_post(&open_began);
	sem_wait(&open_may_end);
}

static void *open_named(void *name)
{
	succeed_if(opens_and_closes(name));
	return NULL;
}

/* The hook is the place at which it waits. */
static pthread_t begin_slow_open(const char *name, void (*_Atomic *hook)(void))
{
	pthread_t opener;
	successes = 0;
	sem_init(&open_began, 0, 0);
	sem_init(&open_may_end, 0, 0);
	*hook = pause_once;
	require(pthread_create(&opener, NULL, open_named, (void *)name) == 0);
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
	pthread_t opener = begin_slow_open("other", &mock.during_open);
	dats_get_ia_handle(adapter, &found);
	end_slow_open(opener);
	assert_ptr_equal(found, ia);
	assert_ok(try_close(ia));
}

static void a_child_forked_during_an_open_opens_its_own_adapter(UNUSED void **state)
{
	pthread_t opener = begin_slow_open("other", &mock.during_open);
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

static bool is_served(const char *name)
{
	DAT_HANDLE query;
	DAT_COUNT count = 0;
	dat_registry_list_providers(0, &count, NULL);
	return count == MOCK_ENTRIES && opens_and_closes(name) && try_query(name, &query) == DAT_SUCCESS &&
	       dat_ib_close_query(query) == DAT_SUCCESS;
}

static void a_slow_open_holds_up_no_other(UNUSED void **state)
{
	pthread_t opener = begin_slow_open("third", &mock.during_open);
	const bool all_served = is_served("third") && is_served("fourth") && is_served("mock");
	end_slow_open(opener);
	assert_true(all_served);
}

static void a_slow_init_holds_up_no_other_library(UNUSED void **state)
{
	pthread_t opener = begin_slow_open("mock", &mock.during_init);
	const bool served = is_served("third");
	end_slow_open(opener);
	assert_true(served);
}

static void open_on_another_thread(void)
{
	mock.during_open = NULL;
	assert_int_equal(run_threads(1, open_named, (void *)"fourth"), 1);
}

static void an_open_can_wait_for_another_threads_open(UNUSED void **state)
{
	mock.during_open = open_on_another_thread;
	assert_true(opens_and_closes("third"));
	assert_int_equal(mock.opens, 2);
}

static pthread_t loader;

/* The other thread is in dlopen, waiting for this constructor to end, and wants the very same entry. */
static void open_beside_a_load(void)
{
	require(pthread_create(&loader, NULL, open_named, (void *)"third") == 0);
	usleep(50 * 1000);
	succeed_if(is_served("third"));
}

static void a_constructor_can_open_while_another_thread_loads(UNUSED void **state)
{
	successes = 0;
	mock.during_plugin_load = open_beside_a_load;
	void *plugin = dlopen("./libplugin.so", RTLD_NOW);
	require(plugin != NULL);
	pthread_join(loader, NULL);
	dlclose(plugin);
	assert_int_equal(successes, 2);
	assert_int_equal(mock.inits, mock.finis);
}

static void load_in_open(void)
{
	pause_once();
	dlclose(dlopen("./libthird.so", RTLD_NOW));
	succeed_if(successes == 1); /* The constructor has finished. */
}

/* As libibverbs does in its first call, the other thread's open now needs the loader's lock. */
static void open_beside_an_old_librarys_open(void)
{
	sem_post(&open_may_end);
	succeed_if(opens_and_closes("mock"));
}

static void a_constructor_can_open_while_an_old_librarys_open_loads(UNUSED void **state)
{
	successes = 0;
	sem_init(&open_began, 0, 0);
	sem_init(&open_may_end, 0, 0);
	mock.during_open = load_in_open;
	mock.during_plugin_load = open_beside_an_old_librarys_open;
	require(pthread_create(&loader, NULL, open_named, (void *)"other") == 0);
	sem_wait(&open_began);
	void *plugin = dlopen("./libplugin.so", RTLD_NOW);
	require(plugin != NULL);
	pthread_join(loader, NULL);
	dlclose(plugin);
	assert_int_equal(successes, 3);
}

static void *list_when_cancelled(UNUSED void *argument)
{
	DAT_COUNT count = 0;
	pthread_cancel(pthread_self());
	dat_registry_list_providers(0, &count, NULL);
	succeed_if(count == MOCK_ENTRIES);
	return NULL;
}

/* First, so that this listing reads the file. */
static void a_listing_is_no_cancellation_point(UNUSED void **state)
{
	assert_int_equal(run_threads(1, list_when_cancelled, NULL), 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(a_listing_is_no_cancellation_point),
		CASE(a_slow_open_holds_up_no_other),
		CASE(a_slow_init_holds_up_no_other_library),
		CASE(an_open_can_wait_for_another_threads_open),
		CASE(a_constructor_can_open_while_another_thread_loads),
		CASE(a_constructor_can_open_while_an_old_librarys_open_loads),
		CASE(an_old_librarys_starts_stops_and_opens_never_overlap),
		CASE(an_old_librarys_open_waits_behind_any_number_of_others),
		CASE(one_of_several_closers_wins),
		CASE(a_close_can_wait_for_a_thread_that_calls_the_registry),
		CASE(handles_translate_during_an_open),
		CASE(a_child_forked_during_an_open_opens_its_own_adapter),
	};
	return cmocka_run_group_tests_name("registry threads", tests, use_mocks, NULL);
}
