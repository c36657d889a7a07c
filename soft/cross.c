#include "soft/cross.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "dapl/util/parent_only.h"
#include "soft/neighbour.h"
#include "soft/qp.h"
#include "soft/shared.h"

enum {
	MAX_DIRECT_WRITE = 16 * 1024,
};

/* The nonce comes along each time, since the pid may have passed to another process. */
static bool fetch(const struct neighbour *neighbour, uint64_t address, size_t size, const struct parts *destination)
{
	uint64_t nonce = 0;
	const struct iovec remote[] = {
		{ (void *)(uintptr_t)neighbour->nonce_address, sizeof(nonce) },
		{ (void *)(uintptr_t)address, size },
	};
	struct iovec local[1 + MAX_SEGMENTS] = { { &nonce, sizeof(nonce) } };

	memcpy(local + 1, destination->part, destination->count * sizeof(*local));
	return process_vm_readv(neighbour->pid, local, 1 + destination->count, remote, ARRAY_SIZE(remote), 0) ==
		       (ssize_t)(sizeof(nonce) + size) &&
	       nonce == neighbour->nonce;
}

bool cross_prove(const struct neighbour *neighbour)
{
	return fetch(neighbour, 0, 0, &(struct parts){ 0 });
}

/* Only regions have the local right: the owner alone may judge an access to a window. */
static bool peer_allows(const struct ring *ring, uint32_t key, uint64_t address, uint32_t size, uint32_t rights)
{
	order_fence(memory_order_seq_cst);
	return atomic_load(&ring->peer->is_open) &&
	       key_allows(ring->neighbour->keys, key, ring->peer_scope, address, size, rights | RIGHT_LOCAL_READ);
}

/* The owner does not wait for readers. So what has been read counts only if it is still allowed afterwards. */
static bool read_checked(const struct ring *ring, uint32_t key, uint64_t address, uint32_t size, uint32_t rights,
			 const struct parts *destination)
{
	struct neighbour *neighbour = ring->neighbour;

	if (!neighbour->is_readable || !peer_allows(ring, key, address, size, rights))
		return false;
	if (fetch(neighbour, address, size, destination))
		return peer_allows(ring, key, address, size, rights);
	neighbour->is_readable = cross_prove(neighbour);
	return false;
}

OUT_OF_LINE bool cross_pull(struct qp *qp, const struct pull *source, uint32_t size, const struct parts *destination)
{
	return read_checked(&qp->ring, (uint32_t)source->key, source->address, size, 0, destination);
}

static bool read_directly(const struct qp *qp, const struct request *read)
{
	const struct frame *frame = &read->frame;
	struct parts parts;

	for (uint32_t offset = 0, size; offset < frame->total; offset += size) {
		size = MIN(frame->total - offset, 16 * MAX_PULL);
		if (!qp_locate(qp, read->segments, offset, size, RIGHT_LOCAL_WRITE, &parts) ||
		    !read_checked(&qp->ring, frame->key, frame->address + offset, size, RIGHT_READ, &parts))
			return false;
	}
	return true;
}

/* Unlike a pid, this stays bound to one address space: a write can never reach a stranger. */
static COLD int open_memory(struct neighbour *neighbour)
{
	int known = MEMORY_NOT_OPENED;
	uint64_t nonce = 0;
	char path[32];
	int cancel_state;

	snprintf(path, sizeof(path), "/proc/%d/mem", neighbour->pid);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);

	int fd = open(path, O_RDWR | O_CLOEXEC);

	if (fd >= 0) {
		parent_only_add(fd);
		if (pread(fd, &nonce, sizeof(nonce), (off_t)neighbour->nonce_address) < 0 || nonce != neighbour->nonce)
			shared_close(&fd);
	}
	if (!atomic_compare_exchange_strong(&neighbour->memory_fd, &known, fd >= 0 ? fd : MEMORY_DENIED))
		shared_close(&fd);
	pthread_setcancelstate(cancel_state, NULL);
	return neighbour->memory_fd;
}

/* Not libc's call, which is a cancellation point; on a 32-bit system the offset would need two arguments. */
static bool store(int memory_fd, const uint8_t *bytes, uint32_t size, uint64_t address)
{
	return !size || (sizeof(long) == sizeof(address) &&
			 syscall(SYS_pwrite64, memory_fd, bytes, (size_t)size, address) == (long)size);
}

static bool write_directly(struct qp *qp, const struct request *write, int memory_fd)
{
	const struct frame *frame = &write->frame;
	const uint32_t body = frame->total > TAIL ? frame->total - TAIL : 0;
	struct ring *ring = &qp->ring;
	struct parts parts;

	parts_of_one(&parts, write->segments, frame->total);
	if (write->segment_count &&
	    (!qp_locate(qp, write->segments, 0, frame->total, RIGHT_LOCAL_READ, &parts) || parts.count != 1))
		return false;

	const uint8_t *bytes = parts.part[0].iov_base;

	atomic_store_explicit(&ring->own->writing, WRITING | frame->key, memory_order_relaxed);

	bool written = peer_allows(ring, frame->key, frame->address, frame->total, RIGHT_WRITE) &&
		       store(memory_fd, bytes, body, frame->address);

	order_fence(memory_order_release);
	written = written && store(memory_fd, bytes + body, frame->total - body, frame->address + body);
	atomic_store_explicit(&ring->own->writing, 0, memory_order_release);
	return written;
}

static bool all_is_done(struct qp *qp)
{
	const struct requester *requester = &qp->requester;

	if (requester->done != requester->numbered)
		ring_read_done(qp);
	return requester->done == requester->numbered && !requester->unanswered && qp->state == QP_OPEN;
}

static OUT_OF_LINE enum shortcut try_read(struct qp *qp, const struct request *read)
{
	if (!all_is_done(qp))
		return read->frame.total >= LEAST_PULL ? SHORTCUT_LATER : SHORTCUT_NONE;
	return read_directly(qp, read) ? SHORTCUT_TAKEN : SHORTCUT_NONE;
}

static OUT_OF_LINE enum shortcut try_write(struct qp *qp, const struct request *write)
{
	struct neighbour *neighbour = qp->ring.neighbour;
	int memory_fd = neighbour->memory_fd;

	if (memory_fd == MEMORY_DENIED || qp->requester.sent_bytes || qp->requester.resumes || !all_is_done(qp))
		return SHORTCUT_NONE;
	if (memory_fd == MEMORY_NOT_OPENED)
		memory_fd = open_memory(neighbour);
	return memory_fd >= 0 && write_directly(qp, write, memory_fd) ? SHORTCUT_TAKEN : SHORTCUT_NONE;
}

enum shortcut cross_try_shortcut(struct qp *qp, const struct request *request)
{
	const struct neighbour *neighbour = qp->ring.neighbour;
	const struct frame *frame = &request->frame;
	const bool is_away = !atomic_load_explicit(&neighbour->doorbell->polled, memory_order_relaxed);

	if (!frame->total) /* a marker must go the whole way */
		return SHORTCUT_NONE;
	if (frame->type == FRAME_READ && neighbour->is_readable && (is_away || frame->total >= LEAST_PULL))
		return try_read(qp, request);
	if (frame->type == FRAME_WRITE && is_away && !(frame->flags & FRAME_IMMEDIATE) &&
	    frame->total <= MAX_DIRECT_WRITE)
		return try_write(qp, request);
	return SHORTCUT_NONE;
}
