#include "soft/shm/single_copy.h"

#include "soft/shm/peer.h"

enum {
	/* Below these sizes the ring is faster: */
	LEAST_GET_BY_THREAD =
		8 * 1024, /* for a peer that is not polling, whose thread has the kernel copy in any case */
	LEAST_GET_FROM_ABSENT = BULK_SIZE, /* when we are not polling, and our thread would have to refill the ring */
};

static bool is_polling(const struct shm_peer *shm_peer)
{
	return atomic_load_explicit(&shm_peer->doorbell->is_polled, memory_order_relaxed);
}

bool single_copy_suits_send(const struct ring *ring, uint32_t size, bool we_poll)
{
	return ring->peer_can_get && size >= LEAST_GET_BY_THREAD &&
	       (!is_polling(ring->shm_peer) || (!we_poll && size >= LEAST_GET_FROM_ABSENT));
}

bool single_copy_suits_read(const struct ring *ring)
{
	return ring->shm_peer && ring->shm_peer->is_readable && !is_polling(ring->shm_peer);
}

static struct iovec remote_bytes(uint64_t address, size_t size)
{
	return (struct iovec){ (void *)(uintptr_t)address, size };
}

/* Reads that many bytes of the peer's table. The nonce comes along, since the pid may be another process's by now. */
static bool fetch_key(const struct shm_peer *shm_peer, uint64_t address, struct key *entry, size_t size)
{
	uint64_t nonce = 0;
	const struct iovec local[] = { { &nonce, sizeof(nonce) }, { entry, size } };
	const struct iovec remote[] = { remote_bytes(shm_peer->nonce_address, sizeof(nonce)),
					remote_bytes(address, size) };

	return process_vm_readv(shm_peer->pid, local, ARRAY_SIZE(local), remote, ARRAY_SIZE(remote), 0) ==
		       (ssize_t)(sizeof(nonce) + size) &&
	       nonce == shm_peer->nonce;
}

bool single_copy_test(const struct shm_peer *shm_peer)
{
	return fetch_key(shm_peer, 0, NULL, 0);
}

/*
 * What the destination has no room for goes to `rest`. Returns the key's tag as it is after the copy, or 0. The owner
 * revokes a key before it reuses the memory, so a tag that is unchanged shows that the data is sound.
 */
static uint64_t fetch_data(const struct shm_peer *shm_peer, struct iovec source, uint64_t key_address,
			   const struct iov_list *destination, struct iovec rest)
{
	uint64_t tag = 0;
	const struct iovec remote[] = { source, remote_bytes(key_address, sizeof(tag)) };
	struct iovec local[2 + MAX_SEGMENTS];

	memcpy(local, destination->entry, destination->count * sizeof(*local));
	local[destination->count] = rest;
	local[destination->count + 1] = (struct iovec){ &tag, sizeof(tag) };
	/* The kernel takes and drops a lock between two remote entries, which keeps the two reads in order. */
	const ssize_t size =
		process_vm_readv(shm_peer->pid, local, 2 + destination->count, remote, ARRAY_SIZE(remote), 0);

	return size == (ssize_t)(source.iov_len + sizeof(tag)) ? tag : 0;
}

/* The first read of memory that we could map goes to the owner, who then passes us the mapping. */
static bool asks_for_mapping(struct ring *ring, uint32_t key, const struct key *entry)
{
	return (entry->rights & RIGHT_MAP) && !key_set_has(&ring->asked_keys, key);
}

/*
 * Only regions have the local right, so this refuses a window's key: the owner alone may judge an access to a window.
 */
OUT_OF_LINE bool single_copy_get(struct ring *ring, const struct get_source *source, uint32_t size, uint32_t rights,
				 const struct iov_list *destination, struct iovec rest)
{
	struct shm_peer *shm_peer = ring->shm_peer;
	const uint32_t key = (uint32_t)source->key;
	const uint64_t tag = key_tag(key, ring->peer_scope);
	const uint64_t chunk = shm_peer->doorbell->keys.chunks[key_chunk(key)];
	const uint64_t key_address = chunk + key_place_in_chunk(key) * sizeof(struct key);
	struct key entry;

	if (!shm_peer->is_readable || !chunk || !atomic_load(&ring->peer->is_open))
		return false;
	if (fetch_key(shm_peer, key_address, &entry, sizeof(entry)) &&
	    !(rights && asks_for_mapping(ring, key, &entry)) &&
	    key_entry_allows(&entry, tag, source->address, size, rights | RIGHT_LOCAL_READ) &&
	    fetch_data(shm_peer, remote_bytes(source->address, size), key_address, destination, rest) == tag) {
		/* Pairs with ring_send_close: a peer that has closed may have reused its buffers. */
		order_fence(memory_order_seq_cst);
		return atomic_load(&ring->peer->is_open);
	}
	shm_peer->is_readable = single_copy_test(shm_peer);
	return false;
}
