/*
 * System calls for a thread of the program that holds one of our locks. libc's versions are cancellation points, and a
 * thread that was cancelled there would keep the lock. They return and set errno as libc's do.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

static inline ssize_t nocancel_read(int fd, void *bytes, size_t size)
{
	return syscall(SYS_read, fd, bytes, size);
}

static inline ssize_t nocancel_write(int fd, const void *bytes, size_t size)
{
	return syscall(SYS_write, fd, bytes, size);
}

static inline ssize_t nocancel_readv(int fd, const struct iovec *list, size_t count)
{
	return syscall(SYS_readv, fd, list, count);
}

static inline ssize_t nocancel_writev(int fd, const struct iovec *list, size_t count)
{
	return syscall(SYS_writev, fd, list, count);
}

/* These two begin at the start of a file. */
static inline ssize_t nocancel_read_file(int fd, const struct iovec *list, size_t count)
{
	return count == 1 ? syscall(SYS_pread64, fd, list->iov_base, list->iov_len, 0L)
			  : syscall(SYS_preadv, fd, list, count, 0L, 0L);
}

static inline ssize_t nocancel_write_file(int fd, const struct iovec *list, size_t count)
{
	return syscall(SYS_pwritev, fd, list, count, 0L, 0L);
}

/* None of the socket calls waits, or raises SIGPIPE. */
static inline ssize_t nocancel_send(int fd, const void *bytes, size_t size)
{
	return syscall(SYS_sendto, fd, bytes, size, MSG_DONTWAIT | MSG_NOSIGNAL, NULL, 0);
}

static inline ssize_t nocancel_sendto(int fd, const void *bytes, size_t size, const struct sockaddr *to,
				      socklen_t to_size)
{
	return syscall(SYS_sendto, fd, bytes, size, MSG_DONTWAIT | MSG_NOSIGNAL, to, to_size);
}

static inline ssize_t nocancel_sendv(int fd, struct iovec *list, size_t count)
{
	return syscall(SYS_sendmsg, fd, &(struct msghdr){ .msg_iov = list, .msg_iovlen = count },
		       MSG_DONTWAIT | MSG_NOSIGNAL);
}

static inline ssize_t nocancel_recv(int fd, void *bytes, size_t size, int flags)
{
	return syscall(SYS_recvfrom, fd, bytes, size, flags | MSG_DONTWAIT, NULL, NULL);
}

static inline ssize_t nocancel_recvv(int fd, struct iovec *list, size_t count)
{
	return syscall(SYS_recvmsg, fd, &(struct msghdr){ .msg_iov = list, .msg_iovlen = count }, MSG_DONTWAIT);
}

/* The events that are ready now. */
static inline int nocancel_epoll_ready(int fd, struct epoll_event *events, int most)
{
	return (int)syscall(SYS_epoll_pwait, fd, events, most, 0, NULL, 0);
}

static inline void nocancel_sleep(struct timespec time)
{
	syscall(SYS_nanosleep, &time, NULL);
}

static inline void nocancel_signal_eventfd(int fd)
{
	nocancel_write(fd, &(uint64_t){ 1 }, sizeof(uint64_t));
}

/* False if it was not signalled. */
static inline bool nocancel_clear_eventfd(int fd)
{
	return nocancel_read(fd, &(uint64_t){ 0 }, sizeof(uint64_t)) > 0;
}
