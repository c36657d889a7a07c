#include "dapl/work_queue.h"

#include <dat2/dat_ib_extensions.h>

struct extension_kind {
	DAT_IB_DTOS operation;
	DAT_IB_EXT_TYPE type;
};

static struct extension_kind kind_of(enum operation posted, enum immediate immediate)
{
	switch (posted) {
	case OPERATION_WRITE_IMMEDIATE:
		return (struct extension_kind){ DAT_IB_DTO_RDMA_WRITE_IMMED, DAT_IB_RDMA_WRITE_IMMED };
	case OPERATION_FETCH_AND_ADD:
		return (struct extension_kind){ DAT_IB_DTO_FETCH_ADD, DAT_IB_FETCH_AND_ADD };
	case OPERATION_COMPARE_AND_SWAP:
		return (struct extension_kind){ DAT_IB_DTO_CMP_SWAP, DAT_IB_CMP_AND_SWAP };
	default:
		if (immediate == IMMEDIATE_WITH_WRITE)
			return (struct extension_kind){ DAT_IB_DTO_RECV_IMMED, DAT_IB_RDMA_WRITE_IMMED_DATA };
		return (struct extension_kind){ DAT_IB_DTO_RECV_MSG_IMMED, DAT_IB_RECV_IMMED_DATA };
	}
}

void slot_describe_extension(enum operation posted, const struct completion *completion, DAT_EVENT *event)
{
	const struct extension_kind kind = kind_of(posted, completion->immediate);
	DAT_IB_EXTENSION_EVENT_DATA extension;

	_Static_assert(sizeof(extension) <= sizeof(event->event_extension_data), "the event holds the extension");
	memset(&extension, 0, sizeof(extension));
	extension.type = kind.type;
	extension.status = completion->status == DAT_DTO_SUCCESS ? DAT_OP_SUCCESS : DAT_IB_OP_ERR;
	if (completion->immediate != IMMEDIATE_NONE)
		extension.val.immed.data = completion->immediate_data;
	memcpy(event->event_extension_data, &extension, sizeof(extension));
	event->event_number = (DAT_EVENT_NUMBER)DAT_IB_DTO_EVENT;
	event->event_data.dto_completion_event_data.operation = (DAT_DTOS)kind.operation;
}
