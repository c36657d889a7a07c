/* When the driver refuses a piece of a layout. */
#include <errno.h>

#include "test/support/guest/fake_verbs.h"
#include "test/support/layout.h"

enum {
	PIECES = 4,
	RUN = 8,
};

static int (*post_to_driver)(struct ibv_qp *qp, struct ibv_send_wr *request, struct ibv_send_wr **refused);
/* The remote address of the piece to refuse. */
static uint64_t doomed_address;

static int refuse_doomed_piece(struct ibv_qp *qp, struct ibv_send_wr *request, struct ibv_send_wr **refused)
{
	for (; request; request = request->next) {
		struct ibv_send_wr alone = *request;

		alone.next = NULL;

		const int error =
			request->wr.rdma.remote_addr == doomed_address ? ENOMEM : post_to_driver(qp, &alone, refused);

		if (error) {
			*refused = request;
			return error;
		}
	}
	return 0;
}

/* The client is opened last, so that the last queue pair is its own. */
static const struct side *connect_to_refuse(const struct side *server, size_t piece)
{
	const struct fake_verbs *fake = fake_verbs();
	struct side *client = open_side();
	struct ibv_context_ops *ops = &fake->last_qp->context->ops;

	doomed_address = (uintptr_t)server->buffer.bytes + piece * 2 * RUN;
	post_to_driver = ops->post_send;
	ops->post_send = refuse_doomed_piece;
	/* A queue pair keeps the function that its device had when it was made. */
	renew_ep(client, NULL);
	connect_pair(client, server);
	return client;
}

static DAT_RETURN post_pieces(const struct side *client, const struct side *server, DAT_DTOS operation,
			      DAT_COMPLETION_FLAGS flags)
{
	const DATX_LAYOUT local = local_column(&client->buffer, RUN, RUN, PIECES),
			  remote = remote_column(&server->buffer, RUN, (size_t)2 * RUN, PIECES);
	DAT_SEG_LENGTH length = PIECES * RUN;

	return post_layout(client, operation, &local, &remote, &length, 7, flags);
}

TEST(a_layout_whose_first_piece_the_driver_refuses_fails_and_disturbs_nothing)
{
	const struct side *server = open_listening_side(), *client = connect_to_refuse(server, 0);

	assert_error_type(post_pieces(client, server, WRITE_LAYOUT, NO_FLAGS), DAT_INSUFFICIENT_RESOURCES);
	post_writes(client, server, 1, 1 + DEFAULT_DEPTH, NO_FLAGS);
	expect_completions(client->request_evd, 1, 1 + DEFAULT_DEPTH, DAT_DTO_SUCCESS);
	assert_empty(client->connect_evd);
}

TEST(a_later_piece_that_the_driver_refuses_breaks_the_connection_and_gives_one_event)
{
	for (size_t piece = 1; piece < PIECES; piece++) {
		const struct side *server = open_listening_side(), *client = connect_to_refuse(server, piece);

		assert_ok(post_pieces(client, server, piece % 2 ? WRITE_LAYOUT : READ_LAYOUT,
				      piece == 1 ? SUPPRESS : NO_FLAGS));
		expect_connection_event(client, BROKEN);
		expect_connection_end(server);

		const DAT_DTO_COMPLETION_EVENT_DATA data = next_completion(client->request_evd);

		assert_int_equal(data.user_cookie.as_64, 7);
		assert_int_not_equal(data.status, DAT_DTO_SUCCESS);
		assert_empty(client->request_evd);
	}
}
