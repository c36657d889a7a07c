#include "soft/shm/segment.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "dapl/util/clock.h"
#include "dapl/util/close_on_fork.h"
#include "dapl/util/fork_guard.h"
#include "dapl/util/memfd.h"
#include "soft/memory/order.h"
#include "soft/shm/fd_message.h"

/* A writer that runs needs a millisecond at most, but it may first have to wait for a processor. */
#define WRITER_WAIT (250 * MILLISECOND)

/* A new descriptor is the lowest that is free. The upper half is left to the program and its connections. */
static bool leaves_descriptors(int fd)
{
	struct rlimit limit;

	return getrlimit(RLIMIT_NOFILE, &limit) == 0 && (rlim_t)fd < limit.rlim_cur / 2;
}

struct segment *segment_create(size_t length)
{
	struct segment *segment = calloc(1, sizeof(*segment));

	if (!segment)
		return NULL;
	segment->bytes = memfd_map_new(length + SEGMENT_HEADER_SIZE, &segment->fd);
	if (!segment->bytes || !leaves_descriptors(segment->fd)) {
		memfd_unmap(segment->bytes, length + SEGMENT_HEADER_SIZE);
		close_on_fork_close(&segment->fd);
		free(segment);
		return NULL;
	}
	/* These pages are the program's, unlike our other shared memory. */
	madvise(segment->bytes, length, MADV_DOFORK);
	madvise(segment->bytes, length, MADV_DODUMP);
	segment->length = length;
	segment->header = (struct segment_header *)(segment->bytes + length);
	segment->header->address = (uintptr_t)segment->bytes;
	list_init(&segment->link);
	return segment;
}

void segment_destroy(struct segment *segment)
{
	segment->header->is_freed = true;
	/* An idle peer may keep its mapping for long, and must not keep the pages. */
	fallocate(segment->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, (off_t)segment->length);
	memfd_unmap(segment->bytes, segment->length + SEGMENT_HEADER_SIZE);
	close_on_fork_close(&segment->fd);
	list_remove(&segment->link);
	free(segment);
}

static uint32_t marks_in_use(const struct segment *segment)
{
	return MIN(atomic_load(&segment->marks_given), (uint32_t)MAX_SEGMENT_USERS);
}

static struct flock lock_of_mark(uint32_t number, short type)
{
	return (struct flock){ .l_type = type, .l_whence = SEEK_SET, .l_start = number, .l_len = 1 };
}

static bool has_user(const struct segment *segment, uint32_t number)
{
	struct flock lock = lock_of_mark(number, F_WRLCK);

	return fcntl(segment->fd, F_OFD_GETLK, &lock) != 0 || lock.l_type != F_UNLCK;
}

static bool was_offered(const struct segment *segment, uint32_t qp_number, bool is_writer)
{
	for (uint32_t number = 0; number < marks_in_use(segment); number++)
		if (segment->users[number].qp_number == qp_number && (segment->users[number].is_writer || !is_writer))
			return true;
	return false;
}

/* A new open file, unlike a duplicate, has its own rights, locks and position. The position tells the mark's number. */
static int open_for_user(const struct segment *segment, uint32_t number, bool is_writer)
{
	NO_FORK;
	const struct flock lock = lock_of_mark(number, F_RDLCK);
	char path[sizeof("/proc/self/fd/") + 10];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", segment->fd);

	int fd = close_on_fork_adopt(open(path, (is_writer ? O_RDWR : O_RDONLY) | O_CLOEXEC));

	if (fd >= 0 && (fcntl(fd, F_OFD_SETLK, &lock) != 0 || lseek(fd, number, SEEK_SET) < 0))
		close_on_fork_close(&fd);
	return fd;
}

void segment_offer(struct segment *segment, int socket, uint32_t qp_number, bool is_writer)
{
	if (was_offered(segment, qp_number, is_writer))
		return;
	for (uint32_t tries = 0; tries < MAX_SEGMENT_USERS; tries++) {
		const uint32_t number = segment->marks_given++ % MAX_SEGMENT_USERS;

		if (has_user(segment, number))
			continue;

		int fd = open_for_user(segment, number, is_writer);

		segment->users[number].qp_number = qp_number;
		segment->users[number].is_writer = is_writer;
		segment->header->marks[number].key = 0;
		if (fd >= 0)
			fd_message_send(socket, "", 1, &fd, 1);
		close_on_fork_close(&fd);
		return;
	}
}

bool segment_wait_for_writers(const struct segment *segment, uint32_t key)
{
	const uint64_t deadline = clock_now() + WRITER_WAIT;

	for (uint32_t number = 0; number < marks_in_use(segment); number++) {
		for (uint32_t round = 0; segment->header->marks[number].key == key && has_user(segment, number);
		     round++) {
			if (clock_now() > deadline)
				return false;
			back_off(round);
		}
	}
	order_with_peer();
	return true;
}
