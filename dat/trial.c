#include "dat/trial.h"

enum {
	EVD_LENGTH = 32
};

static struct trial make_endpoint(DAT_IA_HANDLE ia)
{
	DAT_PZ_HANDLE pz;
	DAT_RETURN status = dat_pz_create(ia, &pz);
	if (status != DAT_SUCCESS)
		return (struct trial){ status, "dat_pz_create" };

	DAT_EVD_HANDLE transfers;
	DAT_EVD_HANDLE connections;
	status = dat_evd_create(ia, EVD_LENGTH, DAT_HANDLE_NULL, DAT_EVD_DTO_FLAG, &transfers);
	if (status == DAT_SUCCESS)
		status = dat_evd_create(ia, EVD_LENGTH, DAT_HANDLE_NULL, DAT_EVD_CONNECTION_FLAG, &connections);
	if (status != DAT_SUCCESS)
		return (struct trial){ status, "dat_evd_create" };

	DAT_EP_HANDLE ep;
	return (struct trial){ dat_ep_create(ia, pz, transfers, transfers, connections, NULL, &ep), "dat_ep_create" };
}

struct trial trial_run(const char *name)
{
	DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;
	DAT_IA_HANDLE ia;
	DAT_RETURN status = dat_ia_open((DAT_NAME_PTR)name, EVD_LENGTH, &async_evd, &ia);
	if (status != DAT_SUCCESS)
		return (struct trial){ status, "dat_ia_open" };
	struct trial trial = make_endpoint(ia);
	dat_ia_close(ia, DAT_CLOSE_ABRUPT_FLAG);
	return trial;
}
