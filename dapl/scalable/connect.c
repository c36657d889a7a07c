/* The beginning of each lane's connection. */
#include "dapl/object/ia.h"
#include "dapl/scalable/header.h"
#include "dapl/scalable/sep.h"

DAT_RETURN sep_connect_lane(struct sep *sep, uint32_t index, const DAT_SOCK_ADDR *address, DAT_CONN_QUAL qualifier,
			    struct private_data data)
{
	const struct lane_header header = { (uint8_t)(index ? index : sep->count), sep->token };
	struct ep *lane = sep->lanes[index];
	uint8_t buffer[MAX_PRIVATE_DATA];

	/* Its QP may have failed while it waited. */
	if (!ep_allows(lane, EP_CONNECT))
		return ep_wrong_state(lane);

	const DAT_RETURN ret = ep_start_connecting(lane, address, qualifier, lane_header_prepend(header, data, buffer));

	sep->begun += ret == DAT_SUCCESS;
	return ret;
}

void sep_accept_lane(struct sep *sep, uint32_t index, struct cr *cr, struct private_data data)
{
	const struct lane_header header = { (uint8_t)(index ? index : sep->agreed), sep->token };
	uint8_t buffer[MAX_PRIVATE_DATA];

	sep->begun++;
	ep_accept(sep->lanes[index], cr->connection, lane_header_prepend(header, data, buffer));
	object_free(&cr->object);
}

/* Null unless a scalable endpoint is waiting for that lane at that qualifier. */
static struct sep *find_waiting(const struct cr *cr, struct lane_header header)
{
	list_for_each(struct sep, sep, &cr->object.ia->objects[OBJECT_SEP], object.link) {
		if (sep->token == header.token && sep->state == DAT_EP_STATE_COMPLETION_PENDING && !sep->ending &&
		    sep->lanes[0]->ends.local_qualifier == cr->ends.local_qualifier && header.number < sep->agreed &&
		    ep_allows(sep->lanes[header.number], EP_ACCEPT))
			return sep;
	}
	return NULL;
}

bool sep_filter_request(struct cr *cr)
{
	uint8_t copy[MAX_PRIVATE_DATA];
	struct private_data data = { memcpy(copy, cr->data, sizeof(copy)), cr->data_size };
	struct lane_header header;

	if (cr->datagrams || !lane_header_take(&data, &header))
		return false;
	if (!header.token && header.number >= 1 && header.number <= DATX_MAX_LANES) {
		cr->lanes = header.number;
		cr->data_size = private_data_keep(cr->data, data);
		return false;
	}

	struct sep *sep = find_waiting(cr, header);

	if (sep)
		sep_accept_lane(sep, header.number, cr, NO_PRIVATE_DATA);
	else
		cr_destroy(&cr->object);
	return true;
}
