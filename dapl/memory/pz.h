/* Protection zones. */
#pragma once

#include "dapl/object/object.h"

struct pz {
	struct object object;
	struct domain *domain;
	uint32_t users; /* endpoints, regions, windows and SRQs */
};

static inline struct pz *pz_of(DAT_HANDLE checked)
{
	return (struct pz *)object_of(checked);
}

static inline struct pz *pz_find(const struct ia *ia, DAT_HANDLE value)
{
	return (struct pz *)object_find(ia, value, OBJECT_PZ);
}

DAT_RETURN pz_create(DAT_IA_HANDLE ia_handle, DAT_PZ_HANDLE *pz_handle);
DAT_RETURN pz_query(DAT_PZ_HANDLE pz_handle, DAT_PZ_PARAM_MASK mask, DAT_PZ_PARAM *param);
DAT_RETURN pz_free(DAT_PZ_HANDLE pz_handle);
