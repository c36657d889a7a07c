#include "soft/qp/regions.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "dapl/layout/layout.h"
#include "dapl/util/cause.h"
#include "dapl/util/status.h"
#include "soft/qp/qp.h"
#include "soft/qp/sharing.h"

#if __has_include(<valgrind/valgrind.h>)
#include <valgrind/valgrind.h>
#else
#define VALGRIND_DISABLE_ERROR_REPORTING
#define VALGRIND_ENABLE_ERROR_REPORTING
#endif

struct window {
	struct region region;
	bool for_connection;
	uint32_t scope; /* of its last binding */
};

DAT_RETURN transport_domain_create(struct device *device, struct domain **domain)
{
	struct domain *made = malloc(sizeof(*made));

	if (!made)
		return out_of_memory();
	*made = (struct domain){ .device = device, .number = device_new_number(device) };
	*domain = made;
	return DAT_SUCCESS;
}

void transport_domain_destroy(struct domain *domain)
{
	free(domain);
}

/* Headers older than Linux 5.14 lack them. */
#ifndef MADV_POPULATE_READ
#define MADV_POPULATE_READ 22
#define MADV_POPULATE_WRITE 23
#endif

static bool can_populate(uintptr_t page, size_t page_size, bool writable)
{
	const int advice = writable ? MADV_POPULATE_WRITE : MADV_POPULATE_READ;

	if (madvise((void *)page, page_size, advice) == 0)
		return true;
	/* Before Linux 5.14 the advice itself is refused, even for no bytes. */
	return errno == EINVAL ? madvise((void *)page, 0, advice) != 0 : errno != EFAULT;
}

/* A sandbox may refuse the call itself, which says nothing of the pages. Valgrind thinks that it reads them. */
static bool is_mapped(uintptr_t start, size_t length)
{
	VALGRIND_DISABLE_ERROR_REPORTING;
	const int result = msync((void *)start, length, MS_ASYNC);
	VALGRIND_ENABLE_ERROR_REPORTING;
	return result == 0 || errno == EPERM || errno == ENOSYS;
}

/*
 * The whole region must be mapped, but only its ends are tested for their protection: touching the rest would commit
 * it.
 */
static bool is_accessible(const void *address, size_t length, bool writable)
{
	const size_t page_size = (size_t)getpagesize();
	const uintptr_t first = (uintptr_t)address & ~(page_size - 1);
	const uintptr_t last = ((uintptr_t)address + length - 1) & ~(page_size - 1);

	return is_mapped(first, last - first + 1) && can_populate(first, page_size, writable) &&
	       (last == first || can_populate(last, page_size, writable));
}

static bool reserve(struct region *region, struct domain *domain)
{
	*region = (struct region){ .domain = domain, .key = key_reserve(&domain->device->keys) };
	return region->key != 0;
}

static void add_key_user(struct qp *qp)
{
	qp->is_key_user = true;
	qp->next_key_user = atomic_load_explicit(&qp->device->key_users, memory_order_relaxed);
	while (!atomic_compare_exchange_weak(&qp->device->key_users, &qp->next_key_user, qp))
		continue;
}

void note_key_use(struct qp *qp)
{
	if (unlikely(!qp->is_key_user))
		add_key_user(qp);
}

/* Keys are checked and used under a QP's lock. A QP that joins the list after this exchange sees what was revoked. */
void wait_for_key_users(struct device *device)
{
	pthread_mutex_lock(&device->lock);
	for (struct qp *qp = atomic_exchange(&device->key_users, NULL), *next; qp; qp = next) {
		lock_acquire(&qp->lock);
		next = qp->next_key_user;
		qp->is_key_user = false;
		if (qp->channel.polled) /* the short path does not call note_key_use */
			add_key_user(qp);
		lock_release(&qp->lock);
	}
	pthread_mutex_unlock(&device->lock);
}

/* Once this returns, nothing that was allowed by the key is still going on. */
static void revoke_key(const struct region *region, uint32_t scope)
{
	struct device *device = region->domain->device;

	if (key_revoke(&device->keys, region->key, scope))
		wait_for_key_users(device);
}

/* Null if memory or keys have run out. */
static struct region *new_region(struct domain *domain, uint64_t start, uint64_t length, uint32_t rights)
{
	struct region *made = malloc(sizeof(*made));

	if (!made || !reserve(made, domain)) {
		free(made);
		return NULL;
	}
	key_grant(&domain->device->keys, made->key, domain->number, start, length, rights);
	return made;
}

DAT_RETURN transport_register(struct domain *domain, void *address, size_t length, DAT_MEM_PRIV_FLAGS rights,
			      struct region **region, struct region_keys *keys)
{
	const bool writable = rights & (RIGHT_LOCAL_WRITE | RIGHT_WRITE | RIGHT_ATOMIC);

	if (!is_accessible(address, length, writable))
		return bad_argument(3);

	struct region *made = new_region(domain, (uintptr_t)address, length,
					 (uint32_t)rights | RIGHT_LOCAL_READ | (writable ? RIGHT_LOCAL_WRITE : 0));

	if (!made)
		return out_of(DAT_RESOURCE_MEMORY_REGION);
	*region = made;
	*keys = (struct region_keys){ .local = made->key, .remote = made->key };
	return DAT_SUCCESS;
}

bool transport_deregister(struct region *region)
{
	sharing_withdraw(region);
	revoke_key(region, region->domain->number);
	key_release(&region->domain->device->keys, region->key);
	free(region);
	return true;
}

DAT_RETURN transport_fold(struct domain *domain, const struct layout *layout, DAT_MEM_PRIV_FLAGS rights,
			  struct region **region, DAT_RMR_CONTEXT *key)
{
	struct region *made = new_region(domain, (uintptr_t)layout, layout->size,
					 (rights & RIGHT_READ ? RIGHT_READ_FOLDED : 0) |
						 (rights & RIGHT_WRITE ? RIGHT_WRITE_FOLDED : 0));

	if (!made)
		return out_of(DAT_RESOURCE_MEMORY_REGION);
	*region = made;
	*key = made->key;
	return DAT_SUCCESS;
}

DAT_RETURN transport_window_create(struct domain *domain, bool for_connection, struct window **window)
{
	struct window *made = malloc(sizeof(*made));

	if (!made || !reserve(&made->region, domain)) {
		free(made);
		return out_of(DAT_RESOURCE_MEMORY_REGION);
	}
	made->for_connection = for_connection;
	made->scope = domain->number;
	*window = made;
	return DAT_SUCCESS;
}

void transport_window_unbind(struct window *window)
{
	revoke_key(&window->region, window->scope);
}

void transport_window_destroy(struct window *window)
{
	transport_window_unbind(window);
	key_release(&window->region.domain->device->keys, window->region.key);
	free(window);
}

void window_bind(const struct qp *qp, struct binding *binding)
{
	struct window *window = binding->window;
	struct region *region = &window->region;

	transport_window_unbind(window);
	region->key = binding->key = key_successor(region->key);
	window->scope = window->for_connection ? qp->number : qp->scope;
	if (binding->length)
		key_grant(&qp->device->keys, region->key, window->scope, binding->address, binding->length,
			  binding->rights & (RIGHT_READ | RIGHT_WRITE | RIGHT_ATOMIC));
}
