/* None of the copying calls goes through libc, whose versions are cancellation points. */
#include "soft/checked_copy.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "soft/copy.h"

enum {
	READ_END,
	WRITE_END,
};

enum {
	/* Smaller than a pipe, so that the bytes and the pipe's pages stay in the cache. */
	MOST_AT_ONCE = 32 * 1024
};

bool copy_pipe_open(struct copy_pipe *pipe)
{
	return pipe2(pipe->fds, O_CLOEXEC | O_NONBLOCK) == 0;
}

void copy_pipe_close(struct copy_pipe *pipe)
{
	if (pipe->fds[READ_END] < 0)
		return;
	close(pipe->fds[READ_END]);
	close(pipe->fds[WRITE_END]);
}

static COLD void discard_contents(const struct copy_pipe *pipe)
{
	uint8_t bytes[1024];

	while (syscall(SYS_read, pipe->fds[READ_END], bytes, sizeof(bytes)) > 0)
		continue;
}

/* Returns how many bytes it has copied, which is 0 after a fault. The list may have room for more than the pipe. */
static size_t pass_through(struct copy_pipe *pipe, const struct iovec *to, size_t count, const uint8_t *from,
			   size_t size)
{
	lock_acquire(&pipe->lock);
	const long written = syscall(SYS_write, pipe->fds[WRITE_END], from, MIN(size, (size_t)MOST_AT_ONCE));
	const bool copied = written > 0 && syscall(SYS_readv, pipe->fds[READ_END], to, count) == written;

	if (unlikely(!copied))
		discard_contents(pipe);
	lock_release(&pipe->lock);
	return copied ? (size_t)written : 0;
}

static bool copy(struct copy_pipe *pipe, uint8_t *to, const uint8_t *from, size_t size)
{
	for (size_t offset = 0, copied; offset < size; offset += copied) {
		copied = pass_through(pipe, &(struct iovec){ to + offset, size - offset }, 1, from + offset,
				      size - offset);
		if (!copied)
			return false;
	}
	return true;
}

/* The kernel copies each entry of a list by itself, so the words are those of copy_tail. */
static bool copy_tail_checked(struct copy_pipe *pipe, uint8_t *to, const uint8_t *from, size_t size)
{
	struct iovec words[TAIL];
	size_t count = 0;

	for (size_t offset = 0; offset < size; offset += words[count++].iov_len)
		words[count] = (struct iovec){ to + offset, tail_word_size(to + offset, size - offset) };
	order_fence(memory_order_release);
	return !size || pass_through(pipe, words, count, from, size) == size;
}

bool checked_copy_to_parts(struct copy_pipe *pipe, const struct parts *parts, const uint8_t *from, size_t body)
{
	for (const struct iovec *part = parts->part; part < parts->part + parts->count; part++) {
		const size_t early = MIN(body, part->iov_len);
		uint8_t *to = part->iov_base;

		if (!copy(pipe, to, from, early) ||
		    !copy_tail_checked(pipe, to + early, from + early, part->iov_len - early))
			return false;
		from += part->iov_len;
		body -= early;
	}
	return true;
}

bool checked_copy_from_parts(struct copy_pipe *pipe, uint8_t *to, const struct parts *parts)
{
	for (const struct iovec *part = parts->part; part < parts->part + parts->count; part++) {
		if (!copy(pipe, to, part->iov_base, part->iov_len))
			return false;
		to += part->iov_len;
	}
	return true;
}

/* The kernel adds 0 to its first half, atomically. If that wakes a futex's waiter, waiters must expect as much. */
bool word_is_writable(uint64_t *word)
{
	uint32_t unwatched = 0;

	return syscall(SYS_futex, &unwatched, FUTEX_WAKE_OP_PRIVATE, 0, NULL, word,
		       FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_LT, 0)) >= 0;
}
