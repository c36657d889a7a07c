/* server PROVIDER: prints its qualifier, rejects one request, and gives the next client a window to use. */
#include "common.h"

#include <string.h>

static DAT_SRQ_HANDLE share_receives(struct side *side)
{
	DAT_LMR_TRIPLET buffer = segment(side, side->memory.message, sizeof(side->memory.message));
	DAT_SRQ_ATTR attr = { 4, 1, 0 };
	DAT_SRQ_PARAM param;
	DAT_SRQ_HANDLE srq;

	OK(dat_srq_create(side->ia, side->pz, &attr, &srq));
	OK(dat_srq_query(srq, DAT_SRQ_FIELD_ALL, &param));
	REQUIRE(param.srq_state == DAT_SRQ_STATE_OPERATIONAL);
	OK(dat_srq_post_recv(srq, 1, &buffer, cookie(1)));
	OK(dat_srq_post_recv(srq, 1, &buffer, cookie(2)));
	buffer.segment_length += FOUR_GIB;
	EXPECT(dat_srq_post_recv(srq, 1, &buffer, cookie(0)), BAD_ARGUMENT(3));
	return srq;
}

static DAT_EP_HANDLE accept_second(struct side *side, DAT_SRQ_HANDLE srq)
{
	DAT_EP_ATTR attr = endpoint_attributes();
	DAT_CR_ARRIVAL_EVENT_DATA request;
	DAT_CONN_QUAL qualifier;
	DAT_EVD_HANDLE evd;
	DAT_PSP_HANDLE psp;
	DAT_EP_HANDLE ep;

	OK(dat_ep_create_with_srq(side->ia, side->pz, side->receives, side->requests, side->connections, srq, &attr,
				  &ep));
	OK(dat_evd_create(side->ia, 4, NULL, DAT_EVD_CR_FLAG, &evd));
	OK(dat_psp_create_any(side->ia, &qualifier, evd, DAT_PSP_CONSUMER_FLAG, &psp));
	printf("%lu\n", (unsigned long)qualifier);
	fflush(stdout);

	request = await_event(evd, DAT_CONNECTION_REQUEST_EVENT).event_data.cr_arrival_event_data;
	REQUIRE(request.sp_handle.psp_handle == psp && request.conn_qual == qualifier);
	OK(dat_cr_reject(request.cr_handle));
	request = await_event(evd, DAT_CONNECTION_REQUEST_EVENT).event_data.cr_arrival_event_data;
	OK(dat_cr_accept(request.cr_handle, ep, 0, NULL));
	await_event(side->connections, DAT_CONNECTION_EVENT_ESTABLISHED);
	return ep;
}

static DAT_RETURN bind_window(struct side *side, DAT_RMR_HANDLE rmr, DAT_EP_HANDLE ep, DAT_LMR_TRIPLET target)
{
	const DAT_RETURN status = dat_rmr_bind(rmr, &target, DAT_MEM_PRIV_ALL_FLAG, ep, cookie(7),
					       DAT_COMPLETION_DEFAULT_FLAG, &side->memory.window.rmr_context);
	DAT_RMR_BIND_COMPLETION_EVENT_DATA done;

	if (status != DAT_SUCCESS)
		return status;
	done = await_event(side->requests, DAT_RMR_BIND_COMPLETION_EVENT).event_data.rmr_completion_event_data;
	REQUIRE(done.rmr_handle == rmr && done.user_cookie.as_64 == 7 && done.status == DAT_RMR_BIND_SUCCESS);
	return DAT_SUCCESS;
}

static void bind_badly(struct side *side, DAT_RMR_HANDLE rmr, DAT_EP_HANDLE ep)
{
	DAT_LMR_TRIPLET freed = segment(side, side->memory.data, 8);
	DAT_REGION_DESCRIPTION region;
	DAT_LMR_HANDLE lmr;

	region.for_va = side->memory.data;
	OK(dat_lmr_create(side->ia, DAT_MEM_TYPE_VIRTUAL, region, 8, side->pz, DAT_MEM_PRIV_ALL_FLAG, &lmr,
			  &freed.lmr_context, NULL, NULL, NULL));
	OK(dat_lmr_free(lmr));
	EXPECT(bind_window(side, rmr, ep, freed), BAD_ARGUMENT(2));
	EXPECT(bind_window(side, rmr, ep, segment(side, side->memory.data, FOUR_GIB + 8)), BAD_ARGUMENT(2));
	/* The provider refuses this one, as the third of 2.0's arguments. */
	EXPECT(bind_window(side, rmr, ep, segment(side, side->memory.data, 1 << 20)), BAD_ARGUMENT(2));
}

/* The region was registered in another file, so this also shows that the files share what they know of keys. */
static void offer_window(struct side *side, DAT_RMR_HANDLE rmr, DAT_EP_HANDLE ep)
{
	DAT_LMR_TRIPLET message = segment(side, &side->memory.window, sizeof(side->memory.window));
	DAT_RMR_PARAM param;

	OK(bind_window(side, rmr, ep, segment(side, side->memory.data, sizeof(WRITTEN))));
	OK(dat_rmr_query(rmr, DAT_RMR_FIELD_ALL, &param));
	REQUIRE(param.lmr_triplet.lmr_context == side->key && param.rmr_context == side->memory.window.rmr_context);
	side->memory.window.pad = 0;
	side->memory.window.target_address = param.lmr_triplet.virtual_address;
	side->memory.window.segment_length = param.lmr_triplet.segment_length;
	OK(dat_ep_post_send(ep, 1, &message, cookie(3), DAT_COMPLETION_DEFAULT_FLAG));
	await_transfer(side->requests, 3, 24);
}

int main(int argc, char **argv)
{
	const DAT_LMR_TRIPLET nothing = { 0, 0, 0, 0 };
	struct side side;
	DAT_RMR_HANDLE rmr;
	DAT_EP_HANDLE ep;

	REQUIRE(argc == 2);
	open_side(&side, argv[1]);
	ep = accept_second(&side, share_receives(&side));
	await_transfer(side.receives, 1, sizeof(GREETING));
	REQUIRE(strcmp(side.memory.message, GREETING) == 0);

	OK(dat_rmr_create(side.pz, &rmr));
	bind_badly(&side, rmr, ep);
	offer_window(&side, rmr, ep);
	await_transfer(side.receives, 2, 0);
	REQUIRE(strcmp(side.memory.data, WRITTEN) == 0);
	OK(bind_window(&side, rmr, ep, nothing));

	OK(dat_ep_disconnect(ep, DAT_CLOSE_GRACEFUL_FLAG));
	await_event(side.connections, DAT_CONNECTION_EVENT_DISCONNECTED);
	close_side(&side);
	return 0;
}
