#include "openib_common/verbs/trials.h"

#include <errno.h>
#include <stdatomic.h>

enum {
	REMEMBERED_DEVICES = 32
};

/*
 * The GUIDs of the devices that have passed. Failures are not kept: they are quick, since they never reach the device.
 */
struct record {
	_Atomic uint64_t guids[REMEMBERED_DEVICES];
	atomic_uint count;
};

/* Returns 0 or an errno value. */
typedef int trial(const struct device *device, struct ibv_pd *pd);

/* A trial that fails for lack of memory shows nothing, so the device's attributes are believed then. */
static bool passes(const struct device *device, trial *attempt, struct record *passed)
{
	const uint64_t guid = device->attr.node_guid;

	for (size_t i = 0; guid && i < REMEMBERED_DEVICES; i++)
		if (passed->guids[i] == guid)
			return true;

	struct ibv_pd *pd = ibv_alloc_pd(device->context);

	if (!pd)
		return true;

	const int error = attempt(device, pd);

	ibv_dealloc_pd(pd);
	if (!error)
		passed->guids[passed->count++ % REMEMBERED_DEVICES] = guid;
	return !is_unsupported(error);
}

static int make_window(const struct device *device, struct ibv_pd *pd)
{
	const bool has_type_1 = device->attr.device_cap_flags & IBV_DEVICE_MEM_WINDOW;
	struct ibv_mw *window = ibv_alloc_mw(pd, has_type_1 ? IBV_MW_TYPE_1 : IBV_MW_TYPE_2);

	return window ? ibv_dealloc_mw(window) : errno;
}

bool device_makes_windows(const struct device *device)
{
	static struct record passed;

	return (device->attr.device_cap_flags & (IBV_DEVICE_MEM_WINDOW | TYPE_2_WINDOWS)) &&
	       passes(device, make_window, &passed);
}

static int make_address_handle(const struct device *device, struct ibv_pd *pd)
{
	struct ibv_ah *address = device_address_own_port(device, pd);

	return address ? ibv_destroy_ah(address) : errno;
}

bool device_sends_datagrams(const struct device *device)
{
	static struct record passed;

	return !device_is_ethernet(device) || passes(device, make_address_handle, &passed);
}
