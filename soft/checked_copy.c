/* None of the copying calls goes through libc, whose versions are cancellation points. */
#include "soft/checked_copy.h"

#include <linux/futex.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "soft/copy.h"
#include "soft/shared.h"

enum {
	/* So that the bytes stay in the cache. */
	MOST_AT_ONCE = 32 * 1024,
	FILE_SIZE = MOST_AT_ONCE + TAIL,
};

/* Elsewhere the tail needs a fence before it, and so a call of its own. */
#ifdef __x86_64__
#define STORES_KEEP_ORDER true
#else
#define STORES_KEEP_ORDER false
#endif

bool bounce_file_open(struct bounce_file *file)
{
	file->bytes = shared_create(FILE_SIZE, &file->fd);
	return file->bytes != NULL;
}

void bounce_file_close(struct bounce_file *file)
{
	shared_unmap(file->bytes, FILE_SIZE);
	shared_close(&file->fd);
}

/* The kernel copies each entry of a list by itself, so the words of the tail are those of copy_tail. */
static bool copy_in(struct bounce_file *file, uint8_t *to, const uint8_t *from, size_t body, size_t tail)
{
	struct iovec list[1 + TAIL] = { { to, body } };
	const size_t size = body + tail;
	size_t count = body > 0;

	for (size_t offset = body; offset < size; offset += list[count++].iov_len)
		list[count] = (struct iovec){ to + offset, tail_word_size(to + offset, size - offset) };
	order_fence(memory_order_release);
	lock_acquire(&file->lock);
	memcpy(file->bytes, from, size);
	const long copied = count == 1 ? syscall(SYS_pread64, file->fd, to, size, 0L)
				       : syscall(SYS_preadv, file->fd, list, count, 0L, 0L);
	lock_release(&file->lock);
	return copied == (long)size;
}

static bool copy_to_part(struct bounce_file *file, uint8_t *to, const uint8_t *from, size_t body, size_t tail)
{
	for (size_t size; body > (STORES_KEEP_ORDER ? MOST_AT_ONCE : 0); to += size, from += size, body -= size) {
		size = MIN(body, (size_t)MOST_AT_ONCE);
		if (!copy_in(file, to, from, size, 0))
			return false;
	}
	return body + tail == 0 || copy_in(file, to, from, body, tail);
}

bool checked_copy_to_parts(struct bounce_file *file, const struct parts *parts, const uint8_t *from, size_t body)
{
	for (const struct iovec *part = parts->part; part < parts->part + parts->count; part++) {
		const size_t early = MIN(body, part->iov_len);

		if (!copy_to_part(file, part->iov_base, from, early, part->iov_len - early))
			return false;
		from += part->iov_len;
		body -= early;
	}
	return true;
}

static bool copy_out(struct bounce_file *file, uint8_t *to, const uint8_t *from, size_t size)
{
	lock_acquire(&file->lock);
	const bool is_copied =
		syscall(SYS_pwritev, file->fd, &(struct iovec){ (void *)from, size }, 1L, 0L, 0L) == (long)size;

	if (is_copied)
		memcpy(to, file->bytes, size);
	lock_release(&file->lock);
	return is_copied;
}

bool checked_copy_from_parts(struct bounce_file *file, uint8_t *to, const struct parts *parts)
{
	for (const struct iovec *part = parts->part; part < parts->part + parts->count; part++) {
		for (size_t offset = 0, size; offset < part->iov_len; offset += size, to += size) {
			size = MIN(part->iov_len - offset, (size_t)MOST_AT_ONCE);
			if (!copy_out(file, to, (const uint8_t *)part->iov_base + offset, size))
				return false;
		}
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
