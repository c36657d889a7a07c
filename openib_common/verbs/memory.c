/* Protection domains and memory regions. A `struct region` is only a name for a `struct ibv_mr`. */
#include "openib_common/verbs/memory.h"

#include <dat2/dat_ib_extensions.h>
#include <errno.h>
#include <stdlib.h>

#include "dapl/util/status.h"
#include "openib_common/verbs/deferred.h"

DAT_RETURN transport_domain_create(struct device *device, struct domain **domain)
{
	struct domain *made = malloc(sizeof(*made));

	if (!made)
		return out_of(DAT_RESOURCE_MEMORY);
	*made = (struct domain){ .device = device, .pd = ibv_alloc_pd(device->context) };
	if (!made->pd) {
		const DAT_RETURN ret = device_failure(device, "ibv_alloc_pd", DAT_RESOURCE_PROTECTION_DOMAIN, 0);

		free(made);
		return ret;
	}
	*domain = made;
	return DAT_SUCCESS;
}

void transport_domain_destroy(struct domain *domain)
{
	device_dispose(domain->device, (struct deferred_object){ .pd = domain->pd });
	free(domain);
}

unsigned int remote_access_for(const struct device *device, DAT_MEM_PRIV_FLAGS rights)
{
	const bool atomics = (rights & (DAT_MEM_PRIV_FLAGS)DAT_IB_MEM_PRIV_REMOTE_ATOMIC) && device_has_atomics(device);

	return (rights & DAT_MEM_PRIV_REMOTE_READ_FLAG ? IBV_ACCESS_REMOTE_READ : 0U) |
	       (rights & DAT_MEM_PRIV_REMOTE_WRITE_FLAG ? IBV_ACCESS_REMOTE_WRITE : 0U) |
	       (atomics ? IBV_ACCESS_REMOTE_ATOMIC : 0U);
}

static struct ibv_mr *register_memory(const struct domain *domain, void *address, size_t length,
				      DAT_MEM_PRIV_FLAGS rights)
{
	const unsigned int remote = remote_access_for(domain->device, rights);
	/* Verbs wants local write beside each right that lets a peer write. */
	const bool writable =
		(rights & DAT_MEM_PRIV_LOCAL_WRITE_FLAG) || (remote & ~(unsigned int)IBV_ACCESS_REMOTE_READ);
	const unsigned int access = remote | (writable ? IBV_ACCESS_LOCAL_WRITE : 0U);

	if (device_has_windows(domain->device, IBV_DEVICE_MEM_WINDOW | TYPE_2_WINDOWS)) {
		struct ibv_mr *mr = ibv_reg_mr(domain->pd, address, length, access | IBV_ACCESS_MW_BIND);

		/* The kernel lets only writable memory have windows. */
		if (mr || writable || errno != EFAULT)
			return mr;
	}
	return ibv_reg_mr(domain->pd, address, length, access);
}

DAT_RETURN transport_register(struct domain *domain, void *address, size_t length, DAT_MEM_PRIV_FLAGS rights,
			      struct region **region, struct region_keys *keys)
{
	struct ibv_mr *mr = register_memory(domain, address, length, rights);

	if (!mr && errno == EFAULT) /* not mapped, or not writable */
		return bad_argument(3);
	if (!mr)
		return device_failure(domain->device, "ibv_reg_mr", DAT_RESOURCE_MEMORY_REGION, length);
	*region = (struct region *)mr;
	*keys = (struct region_keys){ .local = mr->lkey, .remote = mr->rkey };
	return DAT_SUCCESS;
}

bool transport_deregister(struct region *region)
{
	const int error = ibv_dereg_mr((struct ibv_mr *)region);

	return error != EBUSY && error != EINVAL;
}

/* A peer reaches memory only through the device, so there are no segments. */
/* NOLINTNEXTLINE(readability-non-const-parameter): the contract's */
struct segment *transport_segment_create(struct device *device, size_t length, uint8_t **address)
{
	(void)device;
	(void)length;
	(void)address;
	return NULL;
}

void transport_segment_destroy(struct segment *segment)
{
	(void)segment;
}

void transport_share(struct segment *segment, struct region *region)
{
	(void)segment;
	(void)region;
}

bool transport_unshare(struct region *region)
{
	(void)region;
	return true;
}

/* Only mlx5 has indirect keys, through an interface of its own. */
/* NOLINTBEGIN(readability-non-const-parameter): the contract's */
DAT_RETURN transport_fold(struct domain *domain, const struct layout *layout, DAT_MEM_PRIV_FLAGS rights,
			  struct region **region, DAT_RMR_CONTEXT *key)
{
	(void)domain;
	(void)layout;
	(void)rights;
	(void)region;
	(void)key;
	return not_supported();
}
/* NOLINTEND(readability-non-const-parameter) */
