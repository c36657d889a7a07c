#include "openib_common/verbs/siw_order.h"

#include <stdlib.h>

#include "dapl/util/compiler.h"

struct siw_request {
	uint64_t wr_id;
	bool is_hidden;
	bool has_succeeded;
};

struct siw_requests {
	struct siw_order *order;
	struct list link;
	uint32_t qp_number;
	bool has_failed; /* so nothing that is left may count as a success */
	uint32_t capacity;
	uint32_t oldest;
	uint32_t count;
	struct siw_request ring[];
};

struct siw_requests *siw_requests_new(struct siw_order *order, uint32_t qp_number, uint32_t capacity)
{
	struct siw_requests *requests = malloc(sizeof(*requests) + capacity * sizeof(requests->ring[0]));

	if (!requests)
		return NULL;
	*requests = (struct siw_requests){ .order = order, .qp_number = qp_number, .capacity = capacity };
	lock_acquire(&order->lock);
	list_append(&order->qps, &requests->link);
	lock_release(&order->lock);
	return requests;
}

void siw_requests_free(struct siw_requests *requests)
{
	if (!requests)
		return;
	lock_acquire(&requests->order->lock);
	list_remove(&requests->link);
	if (requests->order->releasing == requests)
		requests->order->releasing = NULL;
	lock_release(&requests->order->lock);
	free(requests);
}

static struct siw_request *request_at(struct siw_requests *requests, uint32_t position)
{
	return &requests->ring[(requests->oldest + position) % requests->capacity];
}

bool siw_requests_add(struct siw_requests *requests, uint64_t wr_id, bool is_hidden)
{
	lock_acquire(&requests->order->lock);
	const bool has_room = requests->count < requests->capacity;
	if (has_room && !requests->has_failed)
		*request_at(requests, requests->count++) = (struct siw_request){ wr_id, is_hidden, false };
	lock_release(&requests->order->lock);
	return has_room;
}

void siw_requests_drop_newest(struct siw_requests *requests)
{
	lock_acquire(&requests->order->lock);
	if (!requests->has_failed)
		requests->count--;
	lock_release(&requests->order->lock);
}

static struct siw_requests *requests_of(const struct siw_order *order, uint32_t qp_number)
{
	list_for_each(struct siw_requests, requests, &order->qps, link)
		if (requests->qp_number == qp_number)
			return requests;
	return NULL;
}

static bool hold(struct siw_requests *requests, struct ibv_wc *completion)
{
	if (completion->status != IBV_WC_SUCCESS)
		requests->has_failed = true;
	else if (requests->has_failed)
		completion->status = IBV_WC_WR_FLUSH_ERR;
	for (uint32_t position = 0; position < requests->count && !requests->has_failed; position++) {
		struct siw_request *request = request_at(requests, position);

		/* The requests of a split read all have one id. */
		if (request->wr_id == completion->wr_id && !request->has_succeeded)
			return request->has_succeeded = true;
	}
	return false;
}

bool siw_order_hold(struct siw_order *order, struct ibv_wc *completion)
{
	if (completion->opcode & IBV_WC_RECV) /* siw sets it for a failure too */
		return false;
	lock_acquire(&order->lock);
	order->releasing = requests_of(order, completion->qp_num);
	const bool is_held = order->releasing && hold(order->releasing, completion);
	lock_release(&order->lock);
	return is_held;
}

static bool release(struct siw_requests *requests, struct ibv_wc *completion)
{
	while (requests->count && (requests->has_failed || request_at(requests, 0)->has_succeeded)) {
		const struct siw_request request = *request_at(requests, 0);

		requests->oldest = (requests->oldest + 1) % requests->capacity;
		requests->count--;
		if (request.is_hidden || !request.has_succeeded)
			continue;
		*completion = (struct ibv_wc){ .wr_id = request.wr_id,
					       .status = requests->has_failed ? IBV_WC_WR_FLUSH_ERR : IBV_WC_SUCCESS,
					       .qp_num = requests->qp_number };
		return true;
	}
	return false;
}

bool siw_order_release(struct siw_order *order, struct ibv_wc *completion)
{
	lock_acquire(&order->lock);
	const bool is_released = order->releasing && release(order->releasing, completion);
	lock_release(&order->lock);
	return is_released;
}
