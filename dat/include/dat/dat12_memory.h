/* DAT 1.2's regions and windows. Programs include <dat/udat.h>. */
#ifndef DAT12_MEMORY_H
#define DAT12_MEMORY_H

#include <dat/dat12_keys.h>
#include <dat/dat12_triplet.h>

typedef struct dat12_lmr_param {
	DAT_IA_HANDLE ia_handle;
	DAT_MEM_TYPE mem_type;
	DAT_REGION_DESCRIPTION region_desc;
	DAT_VLEN length;
	DAT_PZ_HANDLE pz_handle;
	DAT_MEM_PRIV_FLAGS mem_priv;
	DAT_LMR_CONTEXT lmr_context;
	DAT_RMR_CONTEXT rmr_context;
	DAT_VLEN registered_size;
	DAT_VADDR registered_address;
} DAT12_LMR_PARAM;

typedef struct dat12_rmr_param {
	DAT_IA_HANDLE ia_handle;
	DAT_PZ_HANDLE pz_handle;
	DAT12_LMR_TRIPLET lmr_triplet;
	DAT_MEM_PRIV_FLAGS mem_priv;
	DAT_RMR_CONTEXT rmr_context;
} DAT12_RMR_PARAM;

DAT12_CALL DAT_RETURN dat12_lmr_create(DAT_IA_HANDLE ia_handle, DAT_MEM_TYPE mem_type, DAT_REGION_DESCRIPTION region,
				       DAT_VLEN length, DAT_PZ_HANDLE pz_handle, DAT_MEM_PRIV_FLAGS privileges,
				       DAT_LMR_HANDLE *lmr_handle, DAT_LMR_CONTEXT *lmr_context,
				       DAT_RMR_CONTEXT *rmr_context, DAT_VLEN *registered_size,
				       DAT_VADDR *registered_address)
{
	struct dat12_key *key;
	DAT_RETURN status;

	if (!lmr_handle)
		return dat12_bad_argument(DAT_INVALID_ARG7);
	key = (struct dat12_key *)__builtin_malloc(sizeof(*key));
	if (!key)
		return DAT12_OUT_OF_MEMORY;
	status = dat_lmr_create(ia_handle, mem_type, region, length, pz_handle, privileges, DAT_VA_TYPE_VA, lmr_handle,
				&key->lmr_context, rmr_context, registered_size, registered_address);
	if (status != DAT_SUCCESS) {
		__builtin_free(key);
		return status;
	}
	if (lmr_context)
		*lmr_context = key->lmr_context;
	key->ia_handle = ia_handle;
	key->lmr_handle = *lmr_handle;
	dat12_keys_add(key);
	return DAT_SUCCESS;
}

DAT12_CALL DAT_RETURN dat12_lmr_free(DAT_LMR_HANDLE lmr_handle)
{
	DAT_LMR_PARAM param;
	DAT_RETURN status = dat_lmr_query(lmr_handle, DAT_LMR_FIELD_LMR_CONTEXT, &param);

	if (status == DAT_SUCCESS)
		status = dat_lmr_free(lmr_handle);
	if (status == DAT_SUCCESS)
		dat12_keys_remove(lmr_handle, param.lmr_context);
	return status;
}

DAT12_CALL DAT_RETURN dat12_lmr_query(DAT_LMR_HANDLE lmr_handle, DAT_LMR_PARAM_MASK mask, DAT12_LMR_PARAM *param)
{
	DAT_LMR_PARAM found;
	const DAT_RETURN status = dat_lmr_query(lmr_handle, mask ? DAT_LMR_FIELD_ALL : mask, param ? &found : NULL);

	if (status != DAT_SUCCESS || !mask || !param)
		return status;
	param->ia_handle = found.ia_handle;
	param->mem_type = found.mem_type;
	param->region_desc = found.region_desc;
	param->length = found.length;
	param->pz_handle = found.pz_handle;
	param->mem_priv = found.mem_priv;
	param->lmr_context = found.lmr_context;
	param->rmr_context = found.rmr_context;
	param->registered_size = found.registered_size;
	param->registered_address = found.registered_address;
	return DAT_SUCCESS;
}

DAT12_CALL DAT_RETURN dat12_rmr_query(DAT_RMR_HANDLE rmr_handle, DAT_RMR_PARAM_MASK mask, DAT12_RMR_PARAM *param)
{
	DAT_RMR_PARAM found;
	const DAT_RETURN status = dat_rmr_query(rmr_handle, mask ? DAT_RMR_FIELD_ALL : mask, param ? &found : NULL);

	if (status != DAT_SUCCESS || !mask || !param)
		return status;
	param->ia_handle = found.ia_handle;
	param->pz_handle = found.pz_handle;
	param->mem_priv = found.mem_priv;
	param->rmr_context = found.rmr_context;
	dat12_show_triplet(&param->lmr_triplet, &found.lmr_triplet);
	return DAT_SUCCESS;
}

DAT12_CALL DAT_RETURN dat12_rmr_bind(DAT_RMR_HANDLE rmr_handle, const DAT12_LMR_TRIPLET *segment,
				     DAT_MEM_PRIV_FLAGS privileges, DAT_EP_HANDLE ep_handle, DAT_RMR_COOKIE cookie,
				     DAT_COMPLETION_FLAGS flags, DAT_RMR_CONTEXT *rmr_context)
{
	DAT_LMR_HANDLE lmr_handle;
	DAT_LMR_TRIPLET narrow;
	DAT_RMR_PARAM window;
	DAT_RETURN status = dat_rmr_query(rmr_handle, DAT_RMR_FIELD_IA_HANDLE, &window);

	if (status != DAT_SUCCESS)
		return status;
	if (!segment || !dat12_narrow_local(&narrow, segment))
		return dat12_bad_argument(DAT_INVALID_ARG2);
	lmr_handle = dat12_keys_find(window.ia_handle, narrow.lmr_context);
	/* An empty segment unbinds, and needs no region. */
	if (!lmr_handle && narrow.segment_length)
		return dat12_bad_argument(DAT_INVALID_ARG2);
	status = dat_rmr_bind(rmr_handle, lmr_handle, &narrow, privileges, DAT_VA_TYPE_VA, ep_handle, cookie, flags,
			      rmr_context);
	return dat12_skip_argument(dat12_skip_argument(status, DAT_INVALID_ARG5), DAT_INVALID_ARG2);
}

#endif
