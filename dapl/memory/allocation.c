#include "dapl/memory/allocation.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "dapl/object/ia.h"
#include "dapl/util/cause.h"
#include "dapl/util/status.h"

struct allocation {
	struct list link;
	uint8_t *address;
	size_t length;
	struct segment *segment; /* null for plain memory */
};

void allocation_share(const struct lmr *lmr)
{
	list_for_each(const struct allocation, allocation, &lmr->object.ia->allocations, link) {
		const size_t offset = (uintptr_t)lmr->address - (uintptr_t)allocation->address;

		if (allocation->segment && offset < allocation->length && lmr->length <= allocation->length - offset)
			transport_share(allocation->segment, lmr->region);
	}
}

/* Plain memory comes first, since the kernel refuses too much of that at once, and too large a file only later. */
static bool map(struct device *device, struct allocation *allocation)
{
	void *address = mmap(NULL, allocation->length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (address == MAP_FAILED)
		return false;
	allocation->address = address;
	allocation->segment = transport_segment_create(device, allocation->length, &allocation->address);
	if (allocation->segment)
		munmap(address, allocation->length);
	madvise(allocation->address, allocation->length, MADV_HUGEPAGE);
	return true;
}

DAT_RETURN allocation_create(DAT_IA_HANDLE ia_handle, DAT_VLEN length, void **address)
{
	ADAPTER_LOCKED struct ia *ia = ia_enter(ia_handle, OBJECT_IA);

	if (!ia)
		return bad_handle(DAT_INVALID_HANDLE_IA);
	if (!length || !address)
		return bad_argument(length ? 3 : 2);
	if (length > PTRDIFF_MAX)
		return out_of(DAT_RESOURCE_MEMORY);

	struct allocation *allocation = malloc(sizeof(*allocation));

	if (!allocation)
		return out_of_memory();
	allocation->length = roundup((size_t)length, (size_t)getpagesize());
	if (!map(ia->device, allocation)) {
		free(allocation);
		return out_of_memory();
	}
	list_append(&ia->allocations, &allocation->link);
	*address = allocation->address;
	return DAT_SUCCESS;
}

static void destroy(struct allocation *allocation)
{
	if (allocation->segment)
		transport_segment_destroy(allocation->segment);
	else
		munmap(allocation->address, allocation->length);
	list_remove(&allocation->link);
	free(allocation);
}

void allocation_free_all(struct ia *ia)
{
	list_for_each_safe(struct allocation, allocation, &ia->allocations, link)
		destroy(allocation);
}

static bool has_region(const struct ia *ia, const struct allocation *allocation)
{
	const uintptr_t start = (uintptr_t)allocation->address;

	list_for_each(const struct lmr, lmr, &ia->objects[OBJECT_LMR], object.link)
		if ((uintptr_t)lmr->address < start + allocation->length &&
		    start < (uintptr_t)lmr->address + lmr->length)
			return true;
	return false;
}

DAT_RETURN allocation_free(DAT_IA_HANDLE ia_handle, const void *address)
{
	ADAPTER_LOCKED struct ia *ia = ia_enter(ia_handle, OBJECT_IA);

	if (!ia)
		return bad_handle(DAT_INVALID_HANDLE_IA);
	list_for_each(struct allocation, allocation, &ia->allocations, link) {
		if (allocation->address != address)
			continue;
		if (has_region(ia, allocation))
			return bad_state(DAT_INVALID_STATE_LMR_IN_USE);
		destroy(allocation);
		return DAT_SUCCESS;
	}
	return bad_argument(2);
}
