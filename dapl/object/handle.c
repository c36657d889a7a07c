#include "dapl/object/handle.h"

#include <dat2/datx.h>
#include <sys/mman.h>

#include "dapl/util/status.h"

enum {
	QUARANTINE = 1024,
	FIRST_CHUNK_HANDLES = 4096,
	MAX_CHUNKS = 15, /* each twice the last: over a hundred million handles */
};

static struct {
	struct lock lock;
	struct handle *chunks[MAX_CHUNKS];
	atomic_uint chunk_count; /* its store publishes a new chunk to the load in handle_is_ours */
	size_t used_in_last_chunk;
	struct handle *oldest_free;
	struct handle *newest_free;
	size_t free_count;
} pool;

static size_t chunk_handles(unsigned int chunk)
{
	return (size_t)FIRST_CHUNK_HANDLES << chunk;
}

static struct handle *take_fresh(void)
{
	unsigned int count = pool.chunk_count;

	if (count == 0 || pool.used_in_last_chunk == chunk_handles(count - 1)) {
		if (count == MAX_CHUNKS)
			return NULL;
		/* Not malloc: a leak checker would then count every object with a handle as reachable. */
		pool.chunks[count] = mmap(NULL, chunk_handles(count) * sizeof(struct handle), PROT_READ | PROT_WRITE,
					  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		if (pool.chunks[count] == MAP_FAILED)
			return NULL;
		pool.used_in_last_chunk = 0;
		pool.chunk_count = ++count;
	}
	return &pool.chunks[count - 1][pool.used_in_last_chunk++];
}

static struct handle *take_oldest_free(void)
{
	struct handle *handle = pool.oldest_free;

	pool.oldest_free = handle->next_free;
	pool.free_count--;
	return handle;
}

static void acquire_both(struct handle *handle)
{
	lock_acquire(&handle->lock);
	lock_acquire(&handle->receive_lock);
}

static void release_both(struct handle *handle)
{
	lock_release(&handle->receive_lock);
	lock_release(&handle->lock);
}

struct handle *handle_new(const DAT_PROVIDER *calls, enum object_type type, struct object *object, struct ia *ia)
{
	lock_acquire(&pool.lock);
	struct handle *handle = pool.free_count > QUARANTINE ? take_oldest_free() : take_fresh();
	lock_release(&pool.lock);

	if (!handle)
		return NULL;
	acquire_both(handle);
	handle->calls = calls;
	handle->type = type;
	handle->generation++;
	handle->object = object;
	handle->ia = ia;
	handle->context.as_64 = 0;
	release_both(handle);
	return handle;
}

bool handle_revoke(struct handle *handle, enum object_type type)
{
	acquire_both(handle);
	const bool matches = handle->type == type;
	if (matches)
		handle->type = OBJECT_NONE;
	release_both(handle);
	return matches;
}

void handle_recycle(struct handle *handle)
{
	lock_acquire(&pool.lock);
	if (pool.free_count++ == 0)
		pool.oldest_free = handle;
	else
		pool.newest_free->next_free = handle;
	pool.newest_free = handle;
	lock_release(&pool.lock);
}

bool handle_is_ours(DAT_HANDLE value)
{
	const unsigned int count = pool.chunk_count;

	for (unsigned int chunk = 0; chunk < count; chunk++) {
		const uintptr_t offset = (uintptr_t)value - (uintptr_t)pool.chunks[chunk];

		if (offset < chunk_handles(chunk) * sizeof(struct handle))
			return offset % sizeof(struct handle) == 0;
	}
	return false;
}

void handle_revoke_all_in_child(void)
{
	for (unsigned int chunk = 0; chunk < pool.chunk_count; chunk++) {
		const size_t used = chunk + 1 == pool.chunk_count ? pool.used_in_last_chunk : chunk_handles(chunk);

		for (struct handle *handle = pool.chunks[chunk]; handle < pool.chunks[chunk] + used; handle++) {
			handle->type = OBJECT_NONE;
			handle->guard = NULL;
			release_both(handle);
		}
	}
	pool.free_count = 0;
	lock_release(&pool.lock);
}

/* Reads a handle's type, and its context, which it replaces if asked to. */
static enum object_type inspect(struct handle *handle, const DAT_CONTEXT *new_context, DAT_CONTEXT *context)
{
	lock_acquire(&handle->lock);
	const enum object_type type = handle->type;
	*context = handle->context;
	if (new_context)
		handle->context = *new_context;
	lock_release(&handle->lock);
	return type;
}

DAT_RETURN handle_set_context(DAT_HANDLE any, DAT_CONTEXT context)
{
	DAT_CONTEXT former;

	return inspect(any, &context, &former) == OBJECT_NONE ? bad_handle(DAT_INVALID_HANDLE1) : DAT_SUCCESS;
}

DAT_RETURN handle_get_context(DAT_HANDLE any, DAT_CONTEXT *context)
{
	DAT_CONTEXT current;

	if (inspect(any, NULL, &current) == OBJECT_NONE)
		return bad_handle(DAT_INVALID_HANDLE1);
	if (!context)
		return bad_argument(2);
	*context = current;
	return DAT_SUCCESS;
}

DAT_RETURN handle_get_type(DAT_HANDLE any, DAT_HANDLE_TYPE *type)
{
	static const DAT_HANDLE_TYPE dat_types[OBJECT_TYPE_COUNT] = {
		[OBJECT_IA] = DAT_HANDLE_TYPE_IA,    [OBJECT_QUERY] = DAT_HANDLE_TYPE_IA,
		[OBJECT_PZ] = DAT_HANDLE_TYPE_PZ,    [OBJECT_LMR] = DAT_HANDLE_TYPE_LMR,
		[OBJECT_EVD] = DAT_HANDLE_TYPE_EVD,  [OBJECT_CNO] = DAT_HANDLE_TYPE_CNO,
		[OBJECT_EP] = DAT_HANDLE_TYPE_EP,    [OBJECT_PSP] = DAT_HANDLE_TYPE_PSP,
		[OBJECT_CR] = DAT_HANDLE_TYPE_CR,    [OBJECT_RMR] = DAT_HANDLE_TYPE_RMR,
		[OBJECT_SRQ] = DAT_HANDLE_TYPE_SRQ,  [OBJECT_RSP] = DAT_HANDLE_TYPE_RSP,
		[OBJECT_CSP] = DAT_HANDLE_TYPE_CSP,  [OBJECT_TAGQ] = DATX_HANDLE_TYPE_TAGQ,
		[OBJECT_KEY] = DATX_HANDLE_TYPE_KEY, [OBJECT_SEP] = DATX_HANDLE_TYPE_SEP,
		[OBJECT_STX] = DATX_HANDLE_TYPE_STX,
	};
	DAT_CONTEXT context;
	const enum object_type found = inspect(any, NULL, &context);

	if (found == OBJECT_NONE)
		return bad_handle(DAT_INVALID_HANDLE1);
	if (!type)
		return bad_argument(2);
	*type = dat_types[found];
	return DAT_SUCCESS;
}
