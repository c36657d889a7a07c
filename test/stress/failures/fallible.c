/* Built without sanitizers, which allocate before they are ready. */
#include "test/stress/failures/fallible.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

enum {
	MAX_SITES = 1024
};

struct site {
	const void *address;
	const char *function;
	int calls; /* In this trial. */
	int calls_tried;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct site sites[MAX_SITES];
static size_t site_count;
static int calls_to_spare;
static atomic_bool is_armed, has_failed;
static const char *_Atomic counted_function;
static atomic_int call_count;

void fail_untried_call(int spared)
{
	pthread_mutex_lock(&lock);
	for (size_t i = 0; i < site_count; i++)
		sites[i].calls = 0;
	calls_to_spare = spared;
	has_failed = false;
	is_armed = true;
	pthread_mutex_unlock(&lock);
}

bool call_has_failed(void)
{
	return has_failed;
}

void stop_failing(void)
{
	pthread_mutex_lock(&lock);
	is_armed = false;
	pthread_mutex_unlock(&lock);
}

bool was_ever_failed(const char *function)
{
	for (size_t i = 0; i < site_count; i++)
		if (sites[i].calls_tried && strcmp(sites[i].function, function) == 0)
			return true;
	return false;
}

void forget_trials(void)
{
	stop_failing();
	site_count = 0;
}

void count_calls_of(const char *function)
{
	counted_function = function;
	call_count = 0;
}

int calls_counted(void)
{
	return call_count;
}

static void note_call(const char *function)
{
	const char *counted = counted_function;

	if (counted && strcmp(function, counted) == 0)
		call_count++;
}

static struct site *site_at(const void *address, const char *function)
{
	for (size_t i = 0; i < site_count; i++)
		if (sites[i].address == address)
			return &sites[i];
	if (site_count == MAX_SITES)
		abort();
	sites[site_count] = (struct site){ .address = address, .function = function };
	return &sites[site_count++];
}

static bool is_ours(const char *library)
{
	return strncmp(library, "libdat2.", strlen("libdat2.")) == 0 ||
	       strncmp(library, "libdaplo", strlen("libdaplo")) == 0;
}

static bool must_fail(const char *function, const char *caller)
{
	Dl_info object;

	if (!is_armed || !dladdr(caller, &object) || !is_ours(basename(object.dli_fname)))
		return false;
	pthread_mutex_lock(&lock);

	struct site *site = site_at(caller, function);
	const bool fails = is_armed && ++site->calls > site->calls_tried && calls_to_spare-- == 0;

	if (fails) {
		is_armed = false;
		has_failed = true;
		dprintf(STDOUT_FILENO, "failing %s, call %d from %s+%#tx\n", function, ++site->calls_tried,
			basename(object.dli_fname), caller - (const char *)object.dli_fbase);
	}
	pthread_mutex_unlock(&lock);
	return fails;
}

/* Each function below takes at most six integers or pointers, so one signature passes any of them on. */
typedef intptr_t any_function(intptr_t, intptr_t, intptr_t, intptr_t, intptr_t, intptr_t);

#define FALLIBLE_WHEN(condition, library, function, failure, error)                                                    \
	any_function fallible_##function __asm__(#function);                                                           \
	intptr_t fallible_##function(intptr_t a, intptr_t b, intptr_t c, intptr_t d, intptr_t e, intptr_t f)           \
	{                                                                                                              \
		static any_function *_Atomic real;                                                                     \
                                                                                                                       \
		note_call(#function);                                                                                  \
		if ((condition) && must_fail(#function, __builtin_return_address(0))) {                                \
			errno = error;                                                                                 \
			return failure;                                                                                \
		}                                                                                                      \
		if (!real)                                                                                             \
			real = (any_function *)dlsym(library, #function);                                              \
		return real(a, b, c, d, e, f);                                                                         \
	}

#define FALLIBLE(library, function, failure, error) FALLIBLE_WHEN(true, library, function, failure, error)

/* A sanitizer's version comes next, if there is one. */
#define LIBC RTLD_NEXT
#define VERBS dlopen("libibverbs.so.1", RTLD_NOW | RTLD_NOLOAD)
#define RDMACM dlopen("librdmacm.so.1", RTLD_NOW | RTLD_NOLOAD)

FALLIBLE(LIBC, malloc, 0, ENOMEM)
FALLIBLE(LIBC, calloc, 0, ENOMEM)
FALLIBLE(LIBC, realloc, 0, ENOMEM)
FALLIBLE(LIBC, reallocarray, 0, ENOMEM)
FALLIBLE(LIBC, aligned_alloc, 0, ENOMEM)
FALLIBLE(LIBC, posix_memalign, ENOMEM, ENOMEM)
FALLIBLE(LIBC, strdup, 0, ENOMEM)
FALLIBLE(LIBC, tsearch, 0, ENOMEM)
FALLIBLE(LIBC, mmap, -1, ENOMEM)
FALLIBLE(LIBC, ftruncate, -1, EFBIG)
FALLIBLE(LIBC, pthread_create, EAGAIN, EAGAIN)

FALLIBLE(LIBC, open, -1, EMFILE)
FALLIBLE(LIBC, openat, -1, EMFILE)
FALLIBLE(LIBC, fopen, 0, EMFILE)
FALLIBLE(LIBC, memfd_create, -1, EMFILE)
FALLIBLE(LIBC, eventfd, -1, EMFILE)
FALLIBLE(LIBC, timerfd_create, -1, EMFILE)
FALLIBLE(LIBC, epoll_create1, -1, EMFILE)
FALLIBLE_WHEN((int)b == EPOLL_CTL_ADD, LIBC, epoll_ctl, -1, ENOSPC)
FALLIBLE(LIBC, getifaddrs, -1, EMFILE)
FALLIBLE(LIBC, socket, -1, EMFILE)
FALLIBLE(LIBC, socketpair, -1, EMFILE)
FALLIBLE(LIBC, accept4, -1, EMFILE)
FALLIBLE(LIBC, bind, -1, ENOMEM)
FALLIBLE(LIBC, listen, -1, ENOMEM)
FALLIBLE(LIBC, connect, -1, ENOBUFS)
FALLIBLE_WHEN(false, LIBC, recvmsg, -1, ENOMEM)

FALLIBLE(VERBS, ibv_get_device_list, 0, ENOMEM)
FALLIBLE(VERBS, ibv_open_device, 0, ENOMEM)
FALLIBLE(VERBS, ibv_query_device, ENOMEM, ENOMEM)
FALLIBLE(VERBS, ibv_query_pkey, -1, EMFILE)
FALLIBLE(VERBS, _ibv_query_gid_table, -ENOMEM, ENOMEM)
FALLIBLE(VERBS, ibv_alloc_pd, 0, ENOMEM)
FALLIBLE(VERBS, ibv_reg_mr, 0, ENOMEM)
FALLIBLE(VERBS, ibv_reg_mr_iova2, 0, ENOMEM)
FALLIBLE(VERBS, ibv_create_comp_channel, 0, EMFILE)
FALLIBLE(VERBS, ibv_create_cq, 0, ENOMEM)
FALLIBLE(VERBS, ibv_resize_cq, ENOMEM, ENOMEM)
FALLIBLE(VERBS, ibv_create_qp, 0, ENOMEM)
FALLIBLE(VERBS, ibv_modify_qp, ENOMEM, ENOMEM)
FALLIBLE(VERBS, ibv_create_srq, 0, ENOMEM)
FALLIBLE(VERBS, ibv_modify_srq, ENOMEM, ENOMEM)
FALLIBLE(VERBS, ibv_create_ah, 0, ENOMEM)

FALLIBLE(RDMACM, rdma_create_event_channel, 0, EMFILE)
FALLIBLE(RDMACM, rdma_create_id, -1, ENOMEM)
FALLIBLE(RDMACM, rdma_bind_addr, -1, ENOMEM)
FALLIBLE(RDMACM, rdma_listen, -1, ENOMEM)
FALLIBLE(RDMACM, rdma_resolve_addr, -1, ENOMEM)
FALLIBLE(RDMACM, rdma_resolve_route, -1, ENOMEM)
FALLIBLE(RDMACM, rdma_init_qp_attr, -1, ENOMEM)
FALLIBLE(RDMACM, rdma_connect, -1, ENOMEM)
FALLIBLE(RDMACM, rdma_accept, -1, ENOMEM)
FALLIBLE(RDMACM, rdma_establish, -1, ENOMEM)
