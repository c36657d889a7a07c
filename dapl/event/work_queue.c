#include "dapl/event/work_queue.h"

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
	case OPERATION_SEND_DATAGRAM:
		return (struct extension_kind){ DAT_IB_DTO_SEND_UD, DAT_IB_UD_SEND };
	case OPERATION_RECEIVE_DATAGRAM:
		return (struct extension_kind){ immediate ? DAT_IB_DTO_RECV_UD_IMMED : DAT_IB_DTO_RECV_UD,
						DAT_IB_UD_RECV };
	default:
		if (immediate == IMMEDIATE_WITH_WRITE)
			return (struct extension_kind){ DAT_IB_DTO_RECV_IMMED, DAT_IB_RDMA_WRITE_IMMED_DATA };
		return (struct extension_kind){ DAT_IB_DTO_RECV_MSG_IMMED, DAT_IB_RECV_IMMED_DATA };
	}
}

static void describe_extension(enum operation posted, const struct completion *completion, DAT_EVENT *event)
{
	const struct extension_kind kind = kind_of(posted, completion->immediate);
	DAT_IB_EXTENSION_EVENT_DATA extension;

	memset(&extension, 0, sizeof(extension));
	extension.type = kind.type;
	extension.status = completion->status == DAT_DTO_SUCCESS ? DAT_OP_SUCCESS : DAT_IB_OP_ERR;
	if (completion->immediate != IMMEDIATE_NONE)
		extension.val.immed.data = completion->immediate_data;
	event_extend(event, DAT_IB_DTO_EVENT, &extension);
	event->event_data.dto_completion_event_data.operation = (DAT_DTOS)kind.operation;
}

void slot_describe_unusual(const struct slot *slot, const struct completion *completion, DAT_EVENT *event)
{
	DAT_EVENT_DATA *data = &event->event_data;

	if (slot->operation == OPERATION_BIND) {
		event->event_number = DAT_RMR_BIND_COMPLETION_EVENT;
		data->rmr_completion_event_data =
			(DAT_RMR_BIND_COMPLETION_EVENT_DATA){ slot->rmr, slot->cookie, completion->status };
	} else if (completion->immediate == IMMEDIATE_INVALIDATED) {
		data->dto_completion_event_data.operation = DAT_DTO_RECEIVE_WITH_INVALIDATE;
		data->dto_completion_event_data.rmr_context = completion->immediate_data;
	} else {
		describe_extension(slot->operation, completion, event);
	}
}
