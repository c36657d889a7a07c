/* Every use of the registry at once, for ThreadSanitizer above all. A deadlock ends it by the harness's alarm. */
#include "test/unit/registry/harness.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	THREADS = 16,
	ROUNDS = 15,
};

/* Each returns whether all went right. The name is the thread's own. */
typedef bool use(const char *name);

static atomic_int faults;

static bool opens(const char *name)
{
	DAT_IA_HANDLE ia;
	return try_open(name, &ia) == DAT_SUCCESS && try_close(ia) == DAT_SUCCESS;
}

static bool queries(const char *name)
{
	DAT_HANDLE query;
	return try_query(name, &query) == DAT_SUCCESS && dat_ib_close_query(query) == DAT_SUCCESS;
}

static bool open_each(UNUSED const char *name)
{
	return opens("mock") && opens("soft") && opens("other") && !opens("absent");
}

static bool query_each(UNUSED const char *name)
{
	return queries("other") && queries("soft") && queries("mock");
}

static bool list(UNUSED const char *name)
{
	DAT_PROVIDER_INFO first;
	DAT_COUNT count = 0;
	dat_registry_list_providers(0, &count, NULL);
	return count == MOCK_ENTRIES &&
	       dat_registry_list_providers(1, &count, (DAT_PROVIDER_INFO *[]){ &first }) == DAT_SUCCESS &&
	       strcmp(first.ia_name, "mock") == 0;
}

static DAT_RETURN refuse_open(UNUSED DAT_NAME_PTR name, UNUSED DAT_COUNT length, UNUSED DAT_EVD_HANDLE *async_evd,
			      UNUSED DAT_IA_HANDLE *ia)
{
	return DAT_ABORT;
}

static bool add_and_remove(const char *name)
{
	static const DAT_PROVIDER table = { .ia_open_func = refuse_open };
	DAT_PROVIDER_INFO key = { .dapl_version_major = 2 };
	DAT_IA_HANDLE ia;
	snprintf(key.ia_name, sizeof(key.ia_name), "%s", name);
	return dat_registry_add_provider(&table, &key) == DAT_SUCCESS && try_open(name, &ia) == DAT_ABORT &&
	       dat_registry_remove_provider(&table, &key) == DAT_SUCCESS;
}

static void in_constructor(void)
{
	faults += !list(NULL) || !opens("mock");
}

static bool load_plugin(UNUSED const char *name)
{
	/* The program's own load is the program's to keep apart from its forks, and the children load nothing. */
	void *plugin = dlopen("./libplugin.so", RTLD_NOW);
	return plugin && dlclose(plugin) == 0;
}

static bool fork_child(const char *name)
{
	const pid_t child = fork();
	if (child == 0) {
		alarm(20);
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
		/* A sanitizer may leave its own allocator locked in a child. The plain build runs the rest. */
		_exit(EXIT_SUCCESS);
#endif
		_exit(list(name) && add_and_remove(name) && queries("soft") ? EXIT_SUCCESS : EXIT_FAILURE);
	}
	int status = -1;
	return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

static void *use_when_cancelled(void *name)
{
	pthread_cancel(pthread_self());
	return list(name) && open_each(name) && query_each(name) && add_and_remove(name) ? name : NULL;
}

static bool cancel(const char *name)
{
	pthread_t thread;
	void *result = NULL;
	return pthread_create(&thread, NULL, use_when_cancelled, (void *)name) == 0 &&
	       pthread_join(thread, &result) == 0 && result == name;
}

static void *take_each_use_in_turn(void *argument)
{
	static use *const uses[] = { open_each, query_each, list, add_and_remove, load_plugin, fork_child, cancel };
	const size_t number = *(const size_t *)argument;
	char name[32];
	snprintf(name, sizeof(name), "thread %zu", number);
	for (size_t step = number; step < number + ROUNDS * COUNT_OF(uses); step++) {
		if (!uses[step % COUNT_OF(uses)](name)) {
			print_error("%s: use %zu went wrong\n", name, step % COUNT_OF(uses));
			faults++;
		}
	}
	return NULL;
}

static void sixteen_threads_use_the_registry_in_every_way(UNUSED void **state)
{
	pthread_t threads[THREADS];
	size_t numbers[THREADS];
	mock.during_plugin_load = in_constructor;
	assert_true(queries("soft"));
	for (size_t i = 0; i < THREADS; i++) {
		numbers[i] = i;
		require(pthread_create(&threads[i], NULL, take_each_use_in_turn, &numbers[i]) == 0);
	}
	for (size_t i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	assert_int_equal(faults, 0);
	assert_int_equal(mock.overlaps, 0);
	assert_int_equal(mock.inits, mock.finis);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(sixteen_threads_use_the_registry_in_every_way),
	};
	return cmocka_run_group_tests_name("registry stress", tests, use_mocks, NULL);
}
