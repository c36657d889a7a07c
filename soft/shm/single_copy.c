#include "soft/shm/single_copy.h"

#include "soft/shm/peer.h"

enum {
	/* As LEAST_PULL, for a peer that is not polling, whose thread has the kernel copy in any case. */
	LEAST_PULL_BY_THREAD = 8 * 1024,
};

static bool is_polling(const struct neighbour *neighbour)
{
	return atomic_load_explicit(&neighbour->doorbell->polled, memory_order_relaxed);
}

bool cross_is_worth_pulling(const struct ring *ring, uint32_t size)
{
	return ring->may_be_pulled &&
	       (size >= LEAST_PULL || (size >= LEAST_PULL_BY_THREAD && !is_polling(ring->neighbour)));
}

bool cross_is_worth_reading(const struct ring *ring, uint32_t size)
{
	return ring->neighbour && ring->neighbour->is_readable && (size >= LEAST_PULL || !is_polling(ring->neighbour));
}

static struct iovec remote_bytes(uint64_t address, size_t size)
{
	return (struct iovec){ (void *)(uintptr_t)address, size };
}

/* Reads that many bytes of the peer's table. The nonce comes along, since the pid may be another process's by now. */
static bool fetch_key(const struct neighbour *neighbour, uint64_t address, struct key *entry, size_t size)
{
	uint64_t nonce = 0;
	const struct iovec local[] = { { &nonce, sizeof(nonce) }, { entry, size } };
	const struct iovec remote[] = { remote_bytes(neighbour->nonce_address, sizeof(nonce)),
					remote_bytes(address, size) };

	return process_vm_readv(neighbour->pid, local, ARRAY_SIZE(local), remote, ARRAY_SIZE(remote), 0) ==
		       (ssize_t)(sizeof(nonce) + size) &&
	       nonce == neighbour->nonce;
}

bool cross_prove(const struct neighbour *neighbour)
{
	return fetch_key(neighbour, 0, NULL, 0);
}

/*
 * What the destination has no room for goes to `rest`. Returns the key's tag as it is after the copy, or 0. The owner
 * revokes a key before it reuses the memory, so a tag that is unchanged shows that the data is sound.
 */
static uint64_t fetch_data(const struct neighbour *neighbour, struct iovec source, uint64_t key_address,
			   const struct parts *destination, struct iovec rest)
{
	uint64_t tag = 0;
	const struct iovec remote[] = { source, remote_bytes(key_address, sizeof(tag)) };
	struct iovec local[2 + MAX_SEGMENTS];

	memcpy(local, destination->part, destination->count * sizeof(*local));
	local[destination->count] = rest;
	local[destination->count + 1] = (struct iovec){ &tag, sizeof(tag) };
	/* The kernel takes and drops a lock between two remote entries, which keeps the two reads in order. */
	const ssize_t size =
		process_vm_readv(neighbour->pid, local, 2 + destination->count, remote, ARRAY_SIZE(remote), 0);

	return size == (ssize_t)(source.iov_len + sizeof(tag)) ? tag : 0;
}

/* Only regions have the local right: the owner alone may judge an access to a window. */
OUT_OF_LINE bool cross_pull(const struct ring *ring, const struct pull *source, uint32_t size, uint32_t rights,
			    const struct parts *destination, struct iovec rest)
{
	struct neighbour *neighbour = ring->neighbour;
	const uint32_t key = (uint32_t)source->key;
	const uint64_t tag = key_tag(key, ring->peer_scope);
	const uint64_t chunk = neighbour->doorbell->keys.chunks[key_chunk(key)];
	const uint64_t key_address = chunk + key_place_in_chunk(key) * sizeof(struct key);
	struct key entry;

	if (!neighbour->is_readable || !chunk || !atomic_load(&ring->peer->is_open))
		return false;
	if (fetch_key(neighbour, key_address, &entry, sizeof(entry)) &&
	    key_entry_allows(&entry, tag, source->address, size, rights | RIGHT_LOCAL_READ) &&
	    fetch_data(neighbour, remote_bytes(source->address, size), key_address, destination, rest) == tag) {
		/* Pairs with ring_say_goodbye: a peer that has closed may have reused its buffers. */
		order_fence(memory_order_seq_cst);
		return atomic_load(&ring->peer->is_open);
	}
	neighbour->is_readable = cross_prove(neighbour);
	return false;
}
