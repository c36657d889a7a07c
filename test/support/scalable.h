/* Scalable endpoints. Each lane is a side, so that the usual helpers post on it. */
#pragma once

#include "test/support/suite.h"

struct scalable {
	/* Its endpoint is the scalable one, so that the usual helpers take its connection events. */
	struct side *whole;
	DAT_COUNT count;
	struct side *lanes[DATX_MAX_LANES];
};

/* The first 16 bytes of a lane's private data, written apart from the library's own code. */
struct lane_header {
	char mark[6];
	uint8_t version, number;
	uint8_t token[8];
};

/* Listens with datx_sep_listen on a free qualifier. */
void listen_for_lanes(struct side *side);
struct side *open_lane_listener(void);

/* A side with an endpoint and a buffer of its own. */
struct side *new_lane(const struct side *side);
struct scalable *join_lanes(const struct side *side, DAT_COUNT count, struct side *const lanes[]);
/* Its lanes share the side's EVDs. */
struct scalable *create_scalable(const struct side *side, DAT_COUNT count);
/* Frees its lanes too. */
void free_scalable(const struct scalable *scalable);

DAT_RETURN try_connect_lanes(const struct scalable *client, const struct side *server, DAT_TIMEOUT timeout);
/* The next request offers that many lanes. */
DAT_CR_HANDLE expect_lanes_request(const struct side *server, DAT_COUNT count);
#define expect_established(scalable, agreed) expect_established_at(HERE, scalable, agreed)
DAT_CONNECTION_EVENT_DATA expect_established_at(struct place place, const struct scalable *scalable, DAT_COUNT agreed);
/* The server's side must listen for lanes. */
void connect_lanes(const struct scalable *client, const struct scalable *server);
/* Sends a checked message each way on each agreed lane, while no other has a receive. */
void assert_lanes_work(const struct scalable *client, const struct scalable *server);

/* A null token is 0. */
struct lane_header lane_header(uint8_t number, const uint8_t *token);
/* The private data must begin with a header that has this number. */
struct lane_header read_lane_header(const void *data, DAT_COUNT size, uint8_t number);

/* A test that is given two connected scalable endpoints of LANES lanes, client and server. */
enum {
	LANES = 3
};
#define SCALABLE_TEST(name)                                                                                            \
	static void name##_body(struct scalable *client, struct scalable *server);                                     \
	TEST(name)                                                                                                     \
	{                                                                                                              \
		struct scalable *client = create_scalable(open_side(), LANES);                                         \
		struct scalable *server = create_scalable(open_lane_listener(), LANES);                                \
		connect_lanes(client, server);                                                                         \
		name##_body(client, server);                                                                           \
	}                                                                                                              \
	static void name##_body(MAY_BE_UNUSED struct scalable *client, MAY_BE_UNUSED struct scalable *server)
