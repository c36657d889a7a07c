/* Finding processes, and their adapters' statistics, in /proc. */
#include "tools/datinfo/process/snapshot.h"

#include "dapl/util/clock.h"
#include "tools/datinfo/process/array.h"
#include "tools/datinfo/process/printable.h"
#include "tools/datinfo/process/stats_file.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	PATH_SIZE = 64,
	LINE_SIZE = 512,
};

/* The next entry that is a number, or -1. */
static int next_number(DIR *folder)
{
	for (const struct dirent *entry; (entry = readdir(folder));)
		if (isdigit((unsigned char)entry->d_name[0]))
			return (int)strtol(entry->d_name, NULL, 10);
	return -1;
}

static FILE *open_in(const char *folder, const char *name)
{
	char path[2 * PATH_SIZE];

	snprintf(path, sizeof(path), "%s/%s", folder, name);
	return fopen(path, "re");
}

/* What follows the key and its blanks in the first line that has it, or null. */
static const char *find_in(const char *folder, const char *name, const char *key, char line[LINE_SIZE])
{
	FILE *file = open_in(folder, name);
	const char *found = NULL;

	if (!file)
		return NULL;
	while (!found && fgets(line, LINE_SIZE, file))
		found = strstr(line, key);
	fclose(file);
	return found ? found + strlen(key) + strspn(found + strlen(key), " \t") : NULL;
}

/* Only the start of a line counts, since the process chooses the name that the first line holds. */
static const char *find_status(const char *folder, const char *key, char line[LINE_SIZE])
{
	FILE *file = open_in(folder, "status");
	bool is_found = false;

	if (!file)
		return NULL;
	while (!is_found && fgets(line, LINE_SIZE, file))
		is_found = strncmp(line, key, strlen(key)) == 0;
	fclose(file);
	return is_found ? line + strlen(key) : NULL;
}

/* A main thread that has exited shows no descriptors, though the others go on. Kernel threads have no memory. */
static bool find_live_thread(pid_t pid, char folder[PATH_SIZE])
{
	char line[LINE_SIZE];
	bool is_found = false;

	snprintf(folder, PATH_SIZE, "/proc/%d/task", pid);

	DIR *threads = opendir(folder);

	if (!threads)
		return false;
	for (int thread; !is_found && (thread = next_number(threads)) >= 0;) {
		snprintf(folder, PATH_SIZE, "/proc/%d/task/%d", pid, thread);
		is_found = find_status(folder, "VmSize:\t", line);
	}
	closedir(threads);
	return is_found;
}

static char *read_name(const char *folder)
{
	FILE *file = open_in(folder, "comm");
	char name[PATH_SIZE];

	if (!file)
		return NULL;

	const size_t size = fread(name, 1, sizeof(name), file);

	fclose(file);
	return size ? printable_copy(name, size - 1) : NULL; /* less the kernel's newline */
}

static bool names_statistics(int folder, const char *link)
{
	static const char expected[] = "/memfd:" STATS_FILE_NAME " (deleted)";
	char target[sizeof(expected)];

	errno = 0;
	return readlinkat(folder, link, target, sizeof(target)) == sizeof(expected) - 1 &&
	       memcmp(target, expected, sizeof(expected) - 1) == 0;
}

/*
 * The process can put a device or a FIFO in the descriptor's place at any moment, and opening one has effects. O_PATH
 * holds the file without opening it, while we find out what it is. Returns -1, with errno 0 if it is another's.
 */
static int open_statistics(int folder, const char *link, struct stat *status)
{
	const int held = names_statistics(folder, link) ? openat(folder, link, O_PATH | O_CLOEXEC) : -1;
	char path[PATH_SIZE];
	int fd = -1;

	if (held < 0)
		return -1;
	snprintf(path, sizeof(path), "/proc/self/fd/%d", held);
	if (names_statistics(AT_FDCWD, path) && fstat(held, status) == 0 && S_ISREG(status->st_mode))
		fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	close(held);
	if (fd >= 0 && fcntl(fd, F_GET_SEALS) < 0) {
		close(fd);
		errno = 0;
		return -1;
	}
	return fd;
}

static enum process_status add_adapter(struct process *process, int descriptor, int fd, const struct stat *file)
{
	struct adapter adapter;

	for_each_adapter(known, process)
		if (known->inode == file->st_ino)
			return PROCESS_OK;

	const enum process_status status = stats_file_read(fd, file->st_size, &adapter);

	if (status == PROCESS_OK) {
		adapter.descriptor = descriptor;
		adapter.inode = file->st_ino;
		*append(process->adapters, process->adapter_count) = adapter;
	}
	return status;
}

static enum process_status status_of_error(const char *folder, int error)
{
	char line[LINE_SIZE];

	if (error == 0 || error == ENOENT || error == ESRCH)
		return PROCESS_NO_DAT;
	if (error != EACCES && error != EPERM)
		return PROCESS_UNREADABLE;

	const char *user = find_status(folder, "Uid:\t", line);

	return user && strtoul(user, NULL, 10) == geteuid() ? PROCESS_NOT_DUMPABLE : PROCESS_OTHER_USER;
}

static enum process_status read_adapters(struct process *process, const char *folder)
{
	enum process_status worst = PROCESS_NO_DAT;
	char path[2 * PATH_SIZE];

	snprintf(path, sizeof(path), "%s/fd", folder);

	DIR *descriptors = opendir(path);

	if (!descriptors)
		return status_of_error(folder, errno);
	for (int descriptor; (descriptor = next_number(descriptors)) >= 0;) {
		struct stat file;

		snprintf(path, sizeof(path), "%d", descriptor);

		const int fd = open_statistics(dirfd(descriptors), path, &file);
		const enum process_status status =
			fd < 0 ? status_of_error(folder, errno) : add_adapter(process, descriptor, fd, &file);

		if (fd >= 0)
			close(fd);
		if (status > worst)
			worst = status;
	}
	closedir(descriptors);
	return worst == PROCESS_NO_DAT && process->adapter_count ? PROCESS_OK : worst;
}

static struct process read_process(pid_t pid)
{
	struct process process = { .pid = pid, .status = PROCESS_ABSENT, .locked_memory_limit = NO_LIMIT };
	char folder[PATH_SIZE], line[LINE_SIZE];

	snprintf(folder, sizeof(folder), "/proc/%d", pid);
	process.name = read_name(folder);
	if (!process.name)
		return process;
	process.status = PROCESS_NO_DAT;
	if (!find_live_thread(pid, folder))
		return process;
	process.status = read_adapters(&process, folder);
	if (process.status == PROCESS_NO_DAT && find_in(folder, "maps", "/libdapl", line))
		process.status = PROCESS_NO_STATISTICS;

	const char *state = find_status(folder, "State:\t", line);

	process.is_stopped = state && (*state == 'T' || *state == 't');

	const char *limit = find_in(folder, "limits", "Max locked memory", line);

	if (limit && isdigit((unsigned char)*limit))
		process.locked_memory_limit = strtoull(limit, NULL, 10);
	return process;
}

static void process_free(const struct process *process)
{
	for_each_adapter(adapter, process)
		adapter_free(adapter);
	free(process->adapters);
	free(process->name);
}

static void read_all(struct snapshot *snapshot)
{
	DIR *processes = opendir("/proc");

	if (!processes)
		err(EXIT_FAILURE, "cannot read /proc");
	for (pid_t pid; (pid = next_number(processes)) >= 0;) {
		const struct process process = read_process(pid);
		const bool is_refused = process.status == PROCESS_OTHER_USER || process.status == PROCESS_NOT_DUMPABLE;

		snapshot->refused_count += is_refused;
		if (is_refused || process.status == PROCESS_ABSENT || process.status == PROCESS_NO_DAT)
			process_free(&process);
		else
			*append(snapshot->processes, snapshot->process_count) = process;
	}
	closedir(processes);
}

struct snapshot snapshot_take(pid_t pid)
{
	struct snapshot snapshot = { .has_all = pid == ALL_PROCESSES, .time = clock_now() };

	if (snapshot.has_all)
		read_all(&snapshot);
	else
		*append(snapshot.processes, snapshot.process_count) = read_process(pid);
	return snapshot;
}

void snapshot_free(struct snapshot *snapshot)
{
	for_each_process(process, snapshot)
		process_free(process);
	free(snapshot->processes);
	*snapshot = (struct snapshot){ 0 };
}
