/* client PROVIDER ADDRESS QUALIFIER: is rejected, connects, and writes and reads the window that the server sends. */
#include "common.h"

#include <arpa/inet.h>
#include <string.h>

static DAT_EP_HANDLE ask(struct side *side, const char *host, const char *qualifier)
{
	DAT_EP_ATTR attr = endpoint_attributes();
	struct sockaddr_in address;
	DAT_EP_HANDLE ep;

	memset(&address, 0, sizeof(address));
	address.sin_family = AF_INET;
	REQUIRE(inet_pton(AF_INET, host, &address.sin_addr) == 1);
	OK(dat_ep_create(side->ia, side->pz, side->receives, side->requests, side->connections, &attr, &ep));
	OK(dat_ep_connect(ep, (DAT_IA_ADDRESS_PTR)&address, strtoul(qualifier, NULL, 10), TEST_TIMEOUT, 0, NULL,
			  DAT_QOS_BEST_EFFORT, DAT_CONNECT_DEFAULT_FLAG));
	return ep;
}

/* Cut to 32 bits, each of these lengths would be a good one. */
static void post_too_much(struct side *side, DAT_EP_HANDLE ep)
{
	DAT_LMR_TRIPLET local = segment(side, side->memory.data, FOUR_GIB + 8);
	DAT_RMR_TRIPLET remote = side->memory.window;

	EXPECT(dat_ep_post_send(ep, 1, &local, cookie(0), DAT_COMPLETION_DEFAULT_FLAG), BAD_ARGUMENT(3));
	EXPECT(dat_ep_post_recv(ep, 1, &local, cookie(0), DAT_COMPLETION_DEFAULT_FLAG), BAD_ARGUMENT(3));
	EXPECT(dat_ep_post_rdma_write(ep, 1, &local, cookie(0), &remote, DAT_COMPLETION_DEFAULT_FLAG), BAD_ARGUMENT(3));
	local.segment_length = 8;
	remote.segment_length += FOUR_GIB;
	EXPECT(dat_ep_post_rdma_read(ep, 1, &local, cookie(0), &remote, DAT_COMPLETION_DEFAULT_FLAG), BAD_ARGUMENT(5));
	EXPECT(DAT_GET_TYPE(dat_ep_post_send(ep, -1, &local, cookie(0), DAT_COMPLETION_DEFAULT_FLAG)),
	       DAT_INVALID_PARAMETER);
}

static void write_and_read(struct side *side, DAT_EP_HANDLE ep)
{
	DAT_LMR_TRIPLET local = segment(side, side->memory.data, sizeof(WRITTEN));

	memcpy(side->memory.data, WRITTEN, sizeof(WRITTEN));
	OK(dat_ep_post_rdma_write(ep, 1, &local, cookie(3), &side->memory.window, DAT_COMPLETION_DEFAULT_FLAG));
	await_transfer(side->requests, 3, sizeof(WRITTEN));
	memset(side->memory.data, 0, sizeof(WRITTEN));
	OK(dat_ep_post_rdma_read(ep, 1, &local, cookie(4), &side->memory.window, DAT_COMPLETION_DEFAULT_FLAG));
	await_transfer(side->requests, 4, sizeof(WRITTEN));
	REQUIRE(strcmp(side->memory.data, WRITTEN) == 0);
}

int main(int argc, char **argv)
{
	struct side side;
	DAT_LMR_TRIPLET iov[2];
	DAT_EP_HANDLE ep;

	REQUIRE(argc == 4);
	open_side(&side, argv[1]);
	check_locally(&side, argv[1]);

	ep = ask(&side, argv[2], argv[3]);
	await_event(side.connections, DAT_CONNECTION_EVENT_PEER_REJECTED);
	OK(dat_ep_free(ep));
	ep = ask(&side, argv[2], argv[3]);
	await_event(side.connections, DAT_CONNECTION_EVENT_ESTABLISHED);

	iov[0] = segment(&side, &side.memory.window, sizeof(side.memory.window));
	OK(dat_ep_post_recv(ep, 1, iov, cookie(1), DAT_COMPLETION_DEFAULT_FLAG));
	memcpy(side.memory.message, GREETING, sizeof(GREETING));
	iov[0] = segment(&side, side.memory.message, 5);
	iov[1] = segment(&side, side.memory.message + 5, sizeof(GREETING) - 5);
	OK(dat_ep_post_send(ep, 2, iov, cookie(2), DAT_COMPLETION_DEFAULT_FLAG));
	await_transfer(side.requests, 2, sizeof(GREETING));
	await_transfer(side.receives, 1, 24);

	post_too_much(&side, ep);
	write_and_read(&side, ep);
	OK(dat_ep_post_send(ep, 0, NULL, cookie(5), DAT_COMPLETION_DEFAULT_FLAG));
	await_transfer(side.requests, 5, 0);
	await_event(side.connections, DAT_CONNECTION_EVENT_DISCONNECTED);
	close_side(&side);
	return 0;
}
