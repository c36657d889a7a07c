/* A port's own counters, from sysfs. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "openib_common/verbs/device.h"

/* The first is InfiniBand's or mlx4's name, and the others are mlx5's and Soft-RoCE's for the same. */
static const char *const files[DCNT_IA_ALL_COUNTERS][3] = {
	[DCNT_IA_LNK_ERR_RCV] = { "counters/port_rcv_errors" },
	[DCNT_IA_LNK_ERR_RCV_REM_PHYS] = { "counters/port_rcv_remote_physical_errors" },
	[DCNT_IA_LNK_ERR_RCV_CONSTRAINT] = { "counters/port_rcv_constraint_errors" },
	[DCNT_IA_LNK_ERR_XMT_DISCARDS] = { "counters/port_xmit_discards" },
	[DCNT_IA_LNK_ERR_XMT_CONTRAINT] = { "counters/port_xmit_constraint_errors" },
	[DCNT_IA_LNK_ERR_INTEGRITY] = { "counters/local_link_integrity_errors" },
	[DCNT_IA_LNK_ERR_EXC_BUF_OVERRUN] = { "counters/excessive_buffer_overrun_errors" },
	[DCNT_IA_LNK_WARN_RCV_SW_RELAY] = { "counters/port_rcv_switch_relay_errors" },
	[DCNT_IA_LNK_WARN_XMT_WAIT] = { "counters/port_xmit_wait" },
	[DCNT_IA_DIAG_ERR_RQ_RAE] = { "hw_counters/rq_num_rae", "hw_counters/resp_remote_access_errors" },
	[DCNT_IA_DIAG_ERR_RQ_OOS] = { "hw_counters/rq_num_oos", "hw_counters/out_of_sequence",
				      "hw_counters/out_of_seq_request" },
	[DCNT_IA_DIAG_ERR_RQ_RIRE] = { "hw_counters/rq_num_rire" },
	[DCNT_IA_DIAG_ERR_RQ_UDSDPRD] = { "hw_counters/rq_num_udsdprd" },
	[DCNT_IA_DIAG_ERR_SQ_RAE] = { "hw_counters/sq_num_rae", "hw_counters/req_remote_access_errors" },
	[DCNT_IA_DIAG_ERR_SQ_OOS] = { "hw_counters/sq_num_oos", "hw_counters/packet_seq_err",
				      "hw_counters/rcvd_seq_err" },
	[DCNT_IA_DIAG_ERR_SQ_RIRE] = { "hw_counters/sq_num_rire", "hw_counters/req_remote_invalid_request" },
	[DCNT_IA_DIAG_ERR_SQ_RREE] = { "hw_counters/sq_num_rree", "hw_counters/req_rnr_retries_exceeded",
				       "hw_counters/retry_rnr_exceeded_err" },
	[DCNT_IA_DIAG_ERR_SQ_TREE] = { "hw_counters/sq_num_tree", "hw_counters/req_transport_retries_exceeded",
				       "hw_counters/retry_exceeded_err" },
};

uint64_t transport_read_counter(const struct device *device, DAT_IA_COUNTERS counter)
{
	for (size_t i = 0; i < ARRAY_SIZE(files[counter]) && files[counter][i]; i++) {
		char path[PATH_MAX], text[32] = "";

		snprintf(path, sizeof(path), "%s/ports/%u/%s", device->context->device->ibdev_path, device->port,
			 files[counter][i]);

		FILE *file = fopen(path, "re");

		if (!file)
			continue;

		const uint64_t value = fgets(text, sizeof(text), file) ? strtoull(text, NULL, 10) : 0;

		fclose(file);
		return value;
	}
	return 0;
}
