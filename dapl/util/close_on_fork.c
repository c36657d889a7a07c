#include "dapl/util/close_on_fork.h"

#include <stdatomic.h>
#include <stdint.h>
#include <sys/socket.h>
#include <unistd.h>

#include "dapl/util/fd.h"
#include "dapl/util/fork_guard.h"

/* Linux's usual ceiling on descriptors. */
enum {
	MAX_FDS = 1 << 20,
	WORD_BITS = 64
};

/* Atomic bits and no lock, so a fork at any moment finds the set whole. */
static _Atomic uint64_t members[MAX_FDS / WORD_BITS];
static atomic_int highest;

static uint64_t bit_of(int fd)
{
	return UINT64_C(1) << (fd % WORD_BITS);
}

void close_on_fork_add(int fd)
{
	int known = atomic_load(&highest);

	if (fd >= MAX_FDS)
		return;
	while (known < fd && !atomic_compare_exchange_weak(&highest, &known, fd))
		continue;
	atomic_fetch_or(&members[fd / WORD_BITS], bit_of(fd));
}

void close_on_fork_remove(int fd)
{
	if (fd < MAX_FDS)
		atomic_fetch_and(&members[fd / WORD_BITS], ~bit_of(fd));
}

int close_on_fork_adopt(int made)
{
	const int fd = fd_above_stdio(made);

	if (fd >= 0)
		close_on_fork_add(fd);
	return fd;
}

int close_on_fork_socket(int family, int type)
{
	NO_FORK;

	return close_on_fork_adopt(socket(family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
}

int close_on_fork_accept(int listener)
{
	NO_FORK;

	return close_on_fork_adopt(accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC));
}

void close_on_fork_close(int *fd)
{
	if (*fd < 0)
		return;

	NO_FORK;

	close_on_fork_remove(*fd);
	close(*fd);
	*fd = -1;
}

void close_on_fork_close_socket(int fd)
{
	shutdown(fd, SHUT_RDWR);
	close_on_fork_close(&fd);
}

void close_on_fork_in_child(void)
{
	for (int word = 0; word <= atomic_load(&highest) / WORD_BITS; word++)
		for (uint64_t bits = atomic_exchange(&members[word], 0); bits; bits &= bits - 1)
			close(word * WORD_BITS + __builtin_ctzll(bits));
}
