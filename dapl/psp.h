/* Public service points. */
#pragma once

#include "dapl/object.h"

void psp_destroy(struct object *object);

DAT_RETURN psp_create(DAT_IA_HANDLE ia_handle, DAT_CONN_QUAL qualifier, DAT_EVD_HANDLE evd_handle, DAT_PSP_FLAGS flags,
		      DAT_PSP_HANDLE *psp_handle);
DAT_RETURN psp_create_any(DAT_IA_HANDLE ia_handle, DAT_CONN_QUAL *qualifier, DAT_EVD_HANDLE evd_handle,
			  DAT_PSP_FLAGS flags, DAT_PSP_HANDLE *psp_handle);
DAT_RETURN psp_query(DAT_PSP_HANDLE psp_handle, DAT_PSP_PARAM_MASK mask, DAT_PSP_PARAM *param);
DAT_RETURN psp_free(DAT_PSP_HANDLE psp_handle);
