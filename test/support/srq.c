#include "test/support/srq.h"

#include "test/support/suite.h"

DAT_SRQ_HANDLE create_srq(const struct side *side, DAT_COUNT depth)
{
	DAT_SRQ_ATTR attributes = { .max_recv_dtos = depth, .max_recv_iov = DEFAULT_SEGMENTS };
	DAT_SRQ_HANDLE srq;

	need_feature(side, FEATURE_SHARED_RECEIVE_QUEUES, side->attributes->provider.srq_supported);
	assert_ok(dat_srq_create(side->ia, side->pz, &attributes, &srq));
	return srq;
}

DAT_SRQ_PARAM query_srq(DAT_SRQ_HANDLE srq)
{
	DAT_SRQ_PARAM param;

	prefill(param);
	assert_ok(dat_srq_query(srq, DAT_SRQ_FIELD_ALL, &param));
	return param;
}

DAT_RETURN try_create_srq_ep(const struct side *side, DAT_SRQ_HANDLE srq, DAT_EP_HANDLE *ep)
{
	return dat_ep_create_with_srq(side->ia, side->pz, side->recv_evd, side->request_evd, side->connect_evd, srq,
				      NULL, ep);
}

struct side *srq_sibling_of(const struct side *side, DAT_SRQ_HANDLE srq)
{
	struct side *sibling = scratch(sizeof(*sibling));

	*sibling = *side;
	assert_ok(try_create_srq_ep(side, srq, &sibling->ep));
	return sibling;
}

DAT_RETURN post_shared_receive(const struct side *side, DAT_SRQ_HANDLE srq, uint64_t n)
{
	DAT_LMR_TRIPLET local = local_slot(side, n);

	return dat_srq_post_recv(srq, 1, &local, cookie_of(n));
}

void post_shared_receives(const struct side *side, DAT_SRQ_HANDLE srq, uint64_t first, uint64_t end)
{
	for (uint64_t n = first; n < end; n++)
		assert_ok(post_shared_receive(side, srq, n));
}

void send_to_shared_receive(const struct side *sender, const struct side *receiver, uint64_t n)
{
	post_sends(sender, n, n + 1);

	const DAT_DTO_COMPLETION_EVENT_DATA received = expect_success(receiver->recv_evd, n);

	assert_ptr_equal(received.ep_handle, receiver->ep);
	assert_int_equal(received.operation, DAT_DTO_RECEIVE);
	assert_int_equal(received.transfered_length, SLOT_SIZE);
	assert_true(slots_arrived(receiver, n, n + 1));
	expect_success(sender->request_evd, n);
}

struct srq_link connect_to_srq(const struct side *client, const struct side *server, DAT_SRQ_HANDLE srq)
{
	const struct srq_link link = { sibling_of(client), srq_sibling_of(server, srq) };

	connect_pair(link.client, link.server);
	return link;
}
