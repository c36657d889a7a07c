/*
 * The client writes the diagonal of its matrix into a column of the server's, and neither packs anything.
 *
 *   example-strided PROVIDER QUALIFIER [HOST]
 *
 * With a HOST it is the client, and without one the server.
 */
#include "common.h"

#include <dat2/datx.h>
#include <endian.h>
#include <string.h>

/* Each end's data region holds a matrix of SIDE by SIDE characters. */
#define DIAGONAL "a diagonal here, a column there"
enum {
	SIDE = sizeof(DIAGONAL),
	COLUMN = 5
};

/* The private data of the accept: a layout of one run. All big-endian. */
struct offer {
	uint64_t address;
	uint32_t stride, length, key, repeat;
};

/* A folded key makes the column one range, so the client needs few requests for it. Without one it needs SIDE. */
static struct offer offer_column(const struct node *node)
{
	DATX_RUN run = { node->data.remote.virtual_address + COLUMN, SIDE, 1, node->data.remote.rmr_context };
	DATX_LAYOUT column = { .runs = &run, .run_count = 1, .repeat = SIDE };
	DATX_KEY_HANDLE key;
	DAT_RMR_TRIPLET range;
	DAT_RETURN status = datx_key_fold(node->pz, &column, &key, &range);
	if (DAT_GET_TYPE(status) != DAT_MODEL_NOT_SUPPORTED) {
		check(status, "datx_key_fold");
		run = (DATX_RUN){ range.virtual_address, 0, range.segment_length, range.rmr_context };
		column.repeat = 1;
	}
	return (struct offer){ htobe64(run.address), htobe32((uint32_t)run.stride), htobe32(run.length),
			       htobe32(run.key), htobe32(column.repeat) };
}

static void run_server(struct node *node, DAT_CONN_QUAL qualifier)
{
	struct offer offer = offer_column(node);
	DAT_EVD_HANDLE requests = listen_on(node->ia, qualifier);
	check(dat_cr_accept(await_request(requests), node->ep, sizeof(offer), &offer), "dat_cr_accept");
	await_event(node->connect_evd, DAT_CONNECTION_EVENT_ESTABLISHED, TIMEOUT);

	/* A message that follows a write arrives after all of it. */
	receive_text(node);
	char column[SIDE];
	for (size_t row = 0; row < SIDE; row++)
		column[row] = node->data.bytes[row * SIDE + COLUMN];
	printf("column %d reads \"%.*s\"\n", COLUMN, SIDE, column);
}

/* A call takes only as much as the request queue has room for, so this goes on from where the last one stopped. */
static void write_all(const struct node *node, DATX_LAYOUT local, DATX_LAYOUT remote, DAT_SEG_LENGTH left)
{
	while (left > 0) {
		DAT_SEG_LENGTH taken = left;
		check(datx_post_write_layout(node->ep, &local, &remote, &taken, (DAT_DTO_COOKIE){ 0 },
					     DAT_COMPLETION_DEFAULT_FLAG),
		      "datx_post_write_layout");
		await_completion(node->request_evd, "write");
		local.skip += taken;
		remote.skip += taken;
		left -= taken;
	}
}

static void run_client(struct node *node, DAT_CONN_QUAL qualifier, const char *host)
{
	connect_to(node->ia, node->ep, host, qualifier);
	DAT_EVENT event = await_event(node->connect_evd, DAT_CONNECTION_EVENT_ESTABLISHED, DAT_TIMEOUT_INFINITE);
	struct offer offer;
	if (event.event_data.connect_event_data.private_data_size < (DAT_COUNT)sizeof(offer))
		fail("the server has offered no column");
	memcpy(&offer, event.event_data.connect_event_data.private_data, sizeof(offer));

	for (size_t row = 0; row < SIDE; row++)
		node->data.bytes[row * SIDE + row] = DIAGONAL[row];
	DATX_RUN diagonal = { node->data.local.virtual_address, SIDE + 1, 1, node->data.local.lmr_context };
	DATX_RUN column = { be64toh(offer.address), be32toh(offer.stride), be32toh(offer.length), be32toh(offer.key) };
	write_all(node, (DATX_LAYOUT){ .runs = &diagonal, .run_count = 1, .repeat = SIDE },
		  (DATX_LAYOUT){ .runs = &column, .run_count = 1, .repeat = be32toh(offer.repeat) }, SIDE);
	send_text(node, "written");
	printf("wrote a diagonal of %d bytes\n", SIDE);
	check(dat_ep_disconnect(node->ep, DAT_CLOSE_GRACEFUL_FLAG), "dat_ep_disconnect");
}

int main(int argc, char **argv)
{
	if (argc < 3 || argc > 4)
		fail("usage: %s PROVIDER QUALIFIER [HOST]", argv[0]);
	DAT_CONN_QUAL qualifier = parse_qualifier(argv[2]);

	static struct node node;
	node_open(&node, argv[1]);
	if (argc > 3)
		run_client(&node, qualifier, argv[3]);
	else
		run_server(&node, qualifier);
	await_event(node.connect_evd, DAT_CONNECTION_EVENT_DISCONNECTED, TIMEOUT);

	/* An abrupt close frees every DAT object. */
	check(dat_ia_close(node.ia, DAT_CLOSE_ABRUPT_FLAG), "dat_ia_close");
	return 0;
}
