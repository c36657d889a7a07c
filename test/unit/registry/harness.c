#include "test/unit/registry/harness.h"

#include "test/support/process.h"

#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	WATCHDOG_SECONDS = 120
};

struct mock mock;
char *registry_path;

static char program_folder[PATH_MAX];

/* ThreadSanitizer does not see the loader's lock, and would report the loader's own memory. */
const char *__tsan_default_suppressions(void);
const char *__tsan_default_suppressions(void)
{
	return "called_from_lib:/ld-linux*\n";
}

int check_origin(UNUSED void **state)
{
	static char loaded[PATH_MAX];
	char expected[PATH_MAX + 32];
	char real_expected[PATH_MAX];
	Dl_info registry;

	alarm(WATCHDOG_SECONDS);
	require(realpath("/proc/self/exe", program_folder));
	snprintf(expected, sizeof(expected), "%s/../lib/libdat2.so.2", dirname(program_folder));
	require(realpath(expected, real_expected));
	require(dladdr(dlsym(RTLD_DEFAULT, "dat_ia_openv"), &registry));
	registry_path = realpath(registry.dli_fname, loaded);
	require(registry_path);
	assert_string_equal(registry_path, real_expected);
	return unsetenv("DAT_OVERRIDE") || unsetenv("DAT_DBG_TYPE") || unsetenv("DAT_DBG_DEST");
}

/* The registry is loaded by now, so every test with a mock shows that dat.conf is read on first use. */
int use_mocks(void **state)
{
	return check_origin(state) || chdir(program_folder) || chdir("registry") ||
	       setenv("DAT_OVERRIDE", "mock.conf", 1);
}

int finish_case(UNUSED void **state)
{
	mock = (struct mock){ 0 };
	return run_deferred() ? 0 : -1;
}

DAT_RETURN try_open(const char *name, DAT_IA_HANDLE *ia)
{
	DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;
	return dat_ia_open((DAT_NAME_PTR)name, 8, &async_evd, ia);
}

DAT_RETURN try_query(const char *name, DAT_HANDLE *query)
{
	DAT_IA_ATTR attributes;
	return dat_ib_open_query(name, query, DAT_IA_FIELD_ALL, &attributes, 0, NULL);
}

DAT_RETURN try_close(DAT_IA_HANDLE ia)
{
	return dat_ia_close(ia, DAT_CLOSE_DEFAULT);
}

DAT_IA_HANDLE open_adapter(const char *name)
{
	DAT_IA_HANDLE ia = DAT_HANDLE_NULL;
	assert_ok(try_open(name, &ia));
	return ia;
}

/* It is valid in a child too. */
static const char *path_of(int descriptor)
{
	char *path = scratch(PATH_MAX);
	snprintf(path, PATH_MAX, "/proc/%d/fd/%d", getpid(), descriptor);
	return path;
}

const char *file_holding(const char *bytes, size_t size)
{
	int file = scratch_file();
	require(write(file, bytes, size) == (ssize_t)size);
	return path_of(file);
}

char *text_of(const char *path)
{
	struct stat status;
	require(stat(path, &status) == 0);
	size_t size = (size_t)status.st_size;
	char *text = scratch(size + 1);
	FILE *file = fopen(path, "re");
	require(file);
	size_t size_read = fread(text, 1, size, file);
	fclose(file);
	assert_int_equal(size_read, size);
	return text;
}

char *output_of(const char *const arguments[])
{
	int output = scratch_file();
	posix_spawn_file_actions_t actions;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
	pid_t child;
	int error = posix_spawnp(&child, arguments[0], &actions, NULL, (char *const *)arguments, environ);
	posix_spawn_file_actions_destroy(&actions);

	int status = -1;
	require(error == 0 && waitpid(child, &status, 0) == child);
	char *text = text_of(path_of(output));
	if (status != 0)
		fail_at(HERE, "%s ended with wait status %#x:\n%s", arguments[0], (unsigned int)status, text);
	return text;
}

void assert_contains_at(struct place place, const char *text, const char *part)
{
	if (!strstr(text, part))
		fail_at(place, "\"%s\" is not in:\n%s", part, text);
}
