#include "soft/memory/checked_copy.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "dapl/layout/layout.h"
#include "dapl/util/cause.h"
#include "dapl/util/close_on_fork.h"
#include "dapl/util/fd.h"
#include "dapl/util/memfd.h"
#include "dapl/util/nocancel.h"
#include "soft/memory/copy.h"

enum {
	/* This keeps the bytes in the cache between the two copies. */
	MOST_AT_ONCE = 32 * 1024,
	FILE_SIZE = MOST_AT_ONCE + LAST_BYTES,
	MOST_STRETCHES = 256,
};

/* On other processors the tail needs a fence before it, and so a system call of its own. */
#ifdef __x86_64__
#define STORES_KEEP_ORDER true
#else
#define STORES_KEEP_ORDER false
#endif

bool bounce_file_open(struct bounce_file *file)
{
	int ends[2];

	file->bytes = memfd_map_new(FILE_SIZE, &file->fd);
	if (file->bytes)
		return true;
	if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0) {
		explain_failure("make a pipe");
		return false;
	}
	file->fd = fd_required(ends[0], "make a pipe");
	file->write_fd = fd_required(ends[1], "make a pipe");
	return file->fd >= 0 && file->write_fd >= 0;
}

void bounce_file_close(struct bounce_file *file)
{
	memfd_unmap(file->bytes, FILE_SIZE);
	close_on_fork_close(&file->fd);
	close_on_fork_close(&file->write_fd);
}

/* A user who has many pipes gets ones that hold a single page. */
static size_t most_at_once(const struct bounce_file *file)
{
	return file->bytes ? MOST_AT_ONCE : PIPE_BUF - LAST_BYTES;
}

/* Some stretches of memory, and how many bytes they hold. */
struct stretches {
	const struct iovec *list;
	size_t count;
	size_t size;
};

static COLD bool copy_through_pipe(const struct bounce_file *file, struct stretches to, struct stretches from)
{
	uint8_t rest[PIPE_BUF];

	if (nocancel_writev(file->write_fd, from.list, from.count) == (long)from.size &&
	    nocancel_readv(file->fd, to.list, to.count) == (long)to.size)
		return true;
	nocancel_read(file->fd, rest, sizeof(rest));
	return false;
}

static bool store(struct bounce_file *file, struct stretches to, const uint8_t *from)
{
	bool is_copied;

	lock_acquire(&file->lock);
	if (file->bytes) {
		memcpy(file->bytes, from, to.size);
		is_copied = nocancel_read_file(file->fd, to.list, to.count) == (ssize_t)to.size;
	} else {
		is_copied = copy_through_pipe(
			file, to, (struct stretches){ &(struct iovec){ (void *)from, to.size }, 1, to.size });
	}
	lock_release(&file->lock);
	return is_copied;
}

static bool load(struct bounce_file *file, uint8_t *to, struct stretches from)
{
	bool is_copied;

	lock_acquire(&file->lock);
	if (file->bytes) {
		is_copied = nocancel_write_file(file->fd, from.list, from.count) == (ssize_t)from.size;
		memcpy(to, file->bytes, is_copied ? from.size : 0);
	} else {
		is_copied = copy_through_pipe(
			file, (struct stretches){ &(struct iovec){ to, from.size }, 1, from.size }, from);
	}
	lock_release(&file->lock);
	return is_copied;
}

/* The kernel copies each entry of a list by itself, so the tail is stored in the same words as by copy_last_bytes. */
static bool copy_in(struct bounce_file *file, uint8_t *to, const uint8_t *from, size_t body, size_t last_bytes)
{
	struct iovec list[1 + LAST_BYTES] = { { to, body } };
	const size_t size = body + last_bytes;
	size_t count = body > 0;

	for (size_t offset = body; offset < size; offset += list[count++].iov_len)
		list[count] = (struct iovec){ to + offset, last_word_size(to + offset, size - offset) };
	order_fence(memory_order_release); /* pairs with the program's load of the message's last word */
	return store(file, (struct stretches){ list, count, size }, from);
}

static bool copy_to_entry(struct bounce_file *file, uint8_t *to, const uint8_t *from, size_t body, size_t last_bytes)
{
	for (size_t size; body > (STORES_KEEP_ORDER ? most_at_once(file) : 0); to += size, from += size, body -= size) {
		size = MIN(body, most_at_once(file));
		if (!copy_in(file, to, from, size, 0))
			return false;
	}
	return body + last_bytes == 0 || copy_in(file, to, from, body, last_bytes);
}

bool checked_copy_to_iov(struct bounce_file *file, const struct iov_list *iov, const uint8_t *from, size_t body)
{
	for (const struct iovec *entry = iov->entry; entry < iov->entry + iov->count; entry++) {
		const size_t early = MIN(body, entry->iov_len);

		if (!copy_to_entry(file, entry->iov_base, from, early, entry->iov_len - early))
			return false;
		from += entry->iov_len;
		body -= early;
	}
	return true;
}

bool checked_copy_from_iov(struct bounce_file *file, uint8_t *to, const struct iov_list *iov)
{
	for (const struct iovec *entry = iov->entry; entry < iov->entry + iov->count; entry++) {
		for (size_t offset = 0, size; offset < entry->iov_len; offset += size, to += size) {
			size = MIN(entry->iov_len - offset, most_at_once(file));

			const struct iovec part = { (uint8_t *)entry->iov_base + offset, size };

			if (!load(file, to, (struct stretches){ &part, 1, size }))
				return false;
		}
	}
	return true;
}

OUT_OF_LINE bool checked_copy_from_iov_in_order(struct bounce_file *file, uint8_t *to, const struct iov_list *iov,
						size_t body)
{
	struct iov_list front = *iov, tail;
	uint8_t last_bytes[LAST_BYTES];
	size_t tail_size = 0;

	iov_split(&front, body, &tail);
	for (uint32_t i = 0; i < tail.count; i++)
		tail_size += tail.entry[i].iov_len;
	if (!checked_copy_from_iov(file, to, &front) || !checked_copy_from_iov(file, last_bytes, &tail))
		return false;
	copy_last_bytes(to + body, last_bytes, tail_size);
	return true;
}

/* Takes as much of the next bytes as one system call can copy. */
static struct stretches take_stretches(const struct bounce_file *file, struct layout_cursor *cursor, size_t size,
				       struct iovec list[MOST_STRETCHES])
{
	const size_t most = MIN(size, most_at_once(file));
	struct stretches taken = { .list = list };

	for (; taken.size < most && taken.count < MOST_STRETCHES; taken.size += list[taken.count++].iov_len)
		list[taken.count] = layout_take(cursor, most - taken.size);
	return taken;
}

bool checked_copy_to_layout(struct bounce_file *file, struct layout_cursor *to, const uint8_t *from, size_t size)
{
	struct iovec list[MOST_STRETCHES];

	for (size_t done = 0; done < size;) {
		const struct stretches taken = take_stretches(file, to, size - done, list);

		if (!store(file, taken, from + done))
			return false;
		done += taken.size;
	}
	return true;
}

bool checked_copy_from_layout(struct bounce_file *file, uint8_t *to, struct layout_cursor *from, size_t size)
{
	struct iovec list[MOST_STRETCHES];

	for (size_t done = 0; done < size;) {
		const struct stretches taken = take_stretches(file, from, size - done, list);

		if (!load(file, to + done, taken))
			return false;
		done += taken.size;
	}
	return true;
}

/* The kernel atomically adds 0 to the word's first half. That may wake a futex's waiter, as any waiter must expect. */
bool word_is_writable(uint64_t *word)
{
	uint32_t unwatched = 0;

	return syscall(SYS_futex, &unwatched, FUTEX_WAKE_OP_PRIVATE, 0, NULL, word,
		       FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_LT, 0)) >= 0;
}
