#include "test/support/process.h"

#include "test/support/check.h"
#include "test/support/cleanup.h"

#include <dirent.h>
#include <fcntl.h>
#include <malloc.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static size_t count_numbered_entries(const char *path, bool (*counts)(int number))
{
	DIR *folder = opendir(path);
	size_t count = 0;

	require(folder != NULL);
	for (const struct dirent *entry; (entry = readdir(folder));)
		if (entry->d_name[0] != '.' && (!counts || counts((int)strtol(entry->d_name, NULL, 10))))
			count++;
	closedir(folder);
	return count;
}

size_t count_threads(void)
{
	return count_numbered_entries("/proc/self/task", NULL);
}

size_t count_descriptors(void)
{
	return count_numbered_entries("/proc/self/fd", NULL);
}

static bool is_inheritable(int descriptor)
{
	const int flags = fcntl(descriptor, F_GETFD);

	return flags >= 0 && !(flags & FD_CLOEXEC);
}

size_t count_inheritable_descriptors(void)
{
	return count_numbered_entries("/proc/self/fd", is_inheritable);
}

size_t process_kib(const char *field)
{
	FILE *file = fopen("/proc/self/status", "re");
	char text[4096] = "";

	require(file != NULL && fread(text, 1, sizeof(text) - 1, file) > 0);
	fclose(file);

	const char *line = strstr(text, field);

	require(line != NULL);
	return strtoul(line + strlen(field) + 1, NULL, 10);
}

bool is_readable(int descriptor)
{
	struct pollfd watched = { .fd = descriptor, .events = POLLIN };

	return poll(&watched, 1, 0) == 1 && (watched.revents & POLLIN);
}

static bool close_descriptor(void *descriptor)
{
	return close((int)(intptr_t)descriptor) == 0;
}

int close_at_end(int descriptor)
{
	require(descriptor >= 0);
	defer(RELEASE_MEMORY, close_descriptor, (void *)(intptr_t)descriptor);
	return descriptor;
}

/* Not a memfd, which some sandboxes lack. */
int scratch_file(void)
{
	FILE *file = tmpfile();

	require(file != NULL);

	const int descriptor = fcntl(fileno(file), F_DUPFD_CLOEXEC, 0);

	fclose(file);
	return close_at_end(descriptor);
}

struct capture {
	int file, output, error;
};

static bool redirect(int output, int error)
{
	fflush(NULL);
	return dup2(output, STDOUT_FILENO) >= 0 && dup2(error, STDERR_FILENO) >= 0;
}

static bool restore_streams(void *argument)
{
	const struct capture *capture = argument;

	return redirect(capture->output, capture->error);
}

struct capture *begin_capture(void)
{
	struct capture *capture = scratch(sizeof(*capture));

	capture->file = scratch_file();
	capture->output = close_at_end(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
	capture->error = close_at_end(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0));
	defer(STOP_ACTIVITY, restore_streams, capture);
	require(redirect(capture->file, capture->file));
	return capture;
}

const char *end_capture(struct capture *capture)
{
	require(restore_streams(capture));

	const off_t size = lseek(capture->file, 0, SEEK_END);

	require(size >= 0);

	char *text = scratch((size_t)size + 1);

	require(pread(capture->file, text, (size_t)size, 0) == size);
	return text;
}

pid_t thread_id(void)
{
	return (pid_t)syscall(SYS_gettid);
}

size_t heap_in_use(void)
{
#if __GLIBC_PREREQ(2, 33)
	return mallinfo2().uordblks;
#else
	return (size_t)mallinfo().uordblks;
#endif
}
