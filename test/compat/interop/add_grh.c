/*
 * Preloaded into DAPL 2.1.10, whose address handles have a LID alone and so fail on RoCE. It adds the routing header.
 * Both ends of a test are on one port, so the peer's GID is the port's own.
 */
#include <dlfcn.h>
#include <infiniband/verbs.h>

struct ibv_ah *ibv_create_ah(struct ibv_pd *pd, struct ibv_ah_attr *attr)
{
	__typeof__(ibv_create_ah) *const create = (__typeof__(ibv_create_ah) *)dlsym(RTLD_NEXT, "ibv_create_ah");
	struct ibv_ah_attr routed = *attr;

	if (!routed.is_global) {
		routed.is_global = 1;
		routed.grh = (struct ibv_global_route){ .hop_limit = UINT8_MAX };
		if (ibv_query_gid(pd->context, attr->port_num, 0, &routed.grh.dgid) != 0)
			return NULL;
	}
	return create(pd, &routed);
}
