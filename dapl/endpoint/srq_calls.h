/* DAT's calls on shared receive queues. */
#pragma once

#include <dat2/udat.h>

DAT_RETURN srq_create(DAT_IA_HANDLE ia_handle, DAT_PZ_HANDLE pz_handle, DAT_SRQ_ATTR *attr, DAT_SRQ_HANDLE *srq_handle);
DAT_RETURN srq_query(DAT_SRQ_HANDLE srq_handle, DAT_SRQ_PARAM_MASK mask, DAT_SRQ_PARAM *param);
DAT_RETURN srq_resize(DAT_SRQ_HANDLE srq_handle, DAT_COUNT depth);
DAT_RETURN srq_set_low_watermark(DAT_SRQ_HANDLE srq_handle, DAT_COUNT watermark);
DAT_RETURN srq_post_receive(DAT_SRQ_HANDLE srq_handle, DAT_COUNT count, DAT_LMR_TRIPLET *segments,
			    DAT_DTO_COOKIE cookie);
DAT_RETURN srq_free(DAT_SRQ_HANDLE srq_handle);
