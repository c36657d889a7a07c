#include "dapl/util/cause.h"

#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "dapl/util/log.h"
#include "dapl/util/status.h"

static const struct limit {
	int error;
	unsigned int resource;
	const char *name;
	rlim_t unit; /* of ulimit, in bytes; 1 for a count */
	char option;
} limits[] = {
	{ EMFILE, RLIMIT_NOFILE, "open files", 1, 'n' },
	{ ETOOMANYREFS, RLIMIT_NOFILE, "descriptors that one user's processes are passing", 1, 'n' },
	{ EFBIG, RLIMIT_FSIZE, "a file's size", 1024, 'f' },
	{ ENOMEM, RLIMIT_AS, "address space", 1024, 'v' },
	{ ENOMEM, RLIMIT_DATA, "data", 1024, 'd' },
	{ EAGAIN, RLIMIT_MEMLOCK, "locked memory", 1024, 'l' }, /* from mmap, under mlockall */
};

/* The first limit that is set and that gives this error, or null. */
static const struct limit *find_limit(int error, rlim_t *value)
{
	for (const struct limit *limit = limits; limit < limits + ARRAY_SIZE(limits); limit++) {
		struct rlimit present;

		if (limit->error == error && getrlimit(limit->resource, &present) == 0 &&
		    present.rlim_cur != RLIM_INFINITY) {
			*value = present.rlim_cur / limit->unit;
			return limit;
		}
	}
	return NULL;
}

static const char *remedy_for(int error)
{
	switch (error) {
	case ENFILE:
		return " (raise fs.file-max with sysctl)";
	case ENOSPC:
		return " (raise fs.epoll.max_user_watches with sysctl)";
	case EADDRNOTAVAIL:
		return " (the adapter's address is gone, or no port in net.ipv4.ip_local_port_range is free)";
	case ENOMEM:
		return " (free some memory, or raise vm.max_map_count with sysctl)";
	case EPERM:
	case EACCES:
	case ENOSYS:
	case EAFNOSUPPORT:
		return " (allow it in the sandbox or the security policy of this process)";
	default:
		return "";
	}
}

struct cause cause_of(int error)
{
	struct cause cause;
	rlim_t value;
	const struct limit *limit = find_limit(error, &value);

	if (limit)
		snprintf(cause.text, sizeof(cause.text), "the limit on %s is %llu%s (raise it with ulimit -%c)",
			 limit->name, (unsigned long long)value, limit->unit > 1 ? " KiB" : "", limit->option);
	else
		snprintf(cause.text, sizeof(cause.text), "%s%s", strerror(error), remedy_for(error));
	return cause;
}

void describe_fallback(struct fallback fallback, char *text, size_t size)
{
	if (fallback.error)
		snprintf(text, size, "%s: %s", fallback.obstacle, cause_of(fallback.error).text);
	else
		snprintf(text, size, "%s", fallback.obstacle);
}

void explain_failure(const char *action)
{
	static atomic_bool was_logged[256];
	const int error = errno;

	log_first(&was_logged[(uint8_t)error], LOG_ERRORS, "cannot %s: %s", action, cause_of(error).text);
	errno = error;
}

void explain_no_memory(void)
{
	rlim_t value;

	if (errno == ENOMEM && find_limit(ENOMEM, &value))
		explain_failure("allocate memory");
}

static bool can_map_stack(void)
{
	pthread_attr_t usual;
	size_t size = 0;

	pthread_attr_init(&usual);
	pthread_attr_getstacksize(&usual, &size);
	pthread_attr_destroy(&usual);

	void *stack = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);

	return stack != MAP_FAILED && munmap(stack, size) == 0;
}

/* EAGAIN stands both for a stack that cannot be mapped and for too many threads. */
void explain_no_thread(int error)
{
	struct rlimit limit = { .rlim_cur = RLIM_INFINITY };
	char most[24] = "unlimited";

	errno = error;
	if (error != EAGAIN || !can_map_stack()) {
		explain_failure("start a thread");
		return;
	}
	if (getrlimit(RLIMIT_NPROC, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
		snprintf(most, sizeof(most), "%llu", (unsigned long long)limit.rlim_cur);
	log_once(LOG_ERRORS,
		 "cannot start a thread: the limit on one user's threads is %s (raise it with ulimit -u, or raise the "
		 "cgroup's pids.max)",
		 most);
}

void explain_privileged_port(unsigned int port)
{
	log_once(LOG_WARNINGS,
		 "port %u is privileged, so its qualifier counts as in use (choose a qualifier from 1024 to 64535, or "
		 "give the program CAP_NET_BIND_SERVICE)",
		 port);
}
