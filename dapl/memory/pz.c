#include "dapl/memory/pz.h"

#include "dapl/object/ia.h"
#include "dapl/util/cause.h"
#include "dapl/util/status.h"

static void pz_destroy(struct object *object)
{
	transport_domain_destroy(((struct pz *)object)->domain);
	object_free(object);
}

DAT_RETURN pz_create(DAT_IA_HANDLE ia_handle, DAT_PZ_HANDLE *pz_handle)
{
	ADAPTER_LOCKED struct ia *ia = ia_enter(ia_handle, OBJECT_IA);

	if (!ia)
		return bad_handle(DAT_INVALID_HANDLE_IA);
	if (!pz_handle)
		return bad_argument(2);

	struct pz *pz = (struct pz *)object_new(ia, OBJECT_PZ, sizeof(*pz), pz_destroy);

	if (!pz)
		return out_of_memory();

	const DAT_RETURN ret = transport_domain_create(ia->device, &pz->domain);

	if (ret == DAT_SUCCESS)
		*pz_handle = pz->object.handle;
	else
		object_free(&pz->object);
	return ret;
}

DAT_RETURN pz_query(DAT_PZ_HANDLE pz_handle, DAT_PZ_PARAM_MASK mask, DAT_PZ_PARAM *param)
{
	ADAPTER_LOCKED struct ia *ia = ia_enter(pz_handle, OBJECT_PZ);
	const DAT_RETURN ret = ia ? check_query(mask, param) : bad_handle(DAT_INVALID_HANDLE_PZ);

	if (ret == DAT_SUCCESS)
		param->ia_handle = ia_consumer_handle(ia);
	return ret;
}

DAT_RETURN pz_free(DAT_PZ_HANDLE pz_handle)
{
	ADAPTER_LOCKED struct ia *ia = ia_enter(pz_handle, OBJECT_PZ);

	if (!ia)
		return bad_handle(DAT_INVALID_HANDLE_PZ);

	struct pz *pz = pz_of(pz_handle);

	if (pz->users)
		return bad_state(DAT_INVALID_STATE_PZ_IN_USE);
	pz_destroy(&pz->object);
	return DAT_SUCCESS;
}
