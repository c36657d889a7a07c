/* Folded keys. */
#pragma once

#include "test/support/layout.h"

struct folded_key {
	DATX_KEY_HANDLE handle;
	DAT_RMR_TRIPLET range;
};

/* Skips the test if the provider folds no keys. */
void need_folded_keys(const struct side *side);
/* In the side's zone. */
struct folded_key fold(const struct side *side, DATX_LAYOUT exposed);
DAT_RMR_TRIPLET part_of(DAT_RMR_TRIPLET range, size_t offset, size_t size);

/* An ordinary write or read with cookie 0, whose local bytes are the first of the buffer. It asserts nothing. */
DAT_RETURN post_plain(const struct side *side, DAT_DTOS operation, const struct buffer *local, DAT_RMR_TRIPLET remote);
/* What that does to the model, where the range is part of a key that was folded from the view. */
void model_plain(DAT_DTOS operation, const struct image *local, struct view exposed, DAT_RMR_TRIPLET remote);
/* Posts, waits, and checks two images of this process against the model. */
void move_through_key(const struct side *side, DAT_DTOS operation, const struct image *local, struct view exposed,
		      DAT_RMR_TRIPLET remote);

/* A test that is given two connected sides, client and server, which can fold keys. */
#define FOLDING_TEST(name)                                                                                             \
	static void name##_body(struct side *client, struct side *server);                                             \
	TEST(name)                                                                                                     \
	{                                                                                                              \
		struct side *client = open_side();                                                                     \
		need_folded_keys(client);                                                                              \
		struct side *server = open_listening_side();                                                           \
		connect_pair(client, server);                                                                          \
		name##_body(client, server);                                                                           \
	}                                                                                                              \
	static void name##_body(MAY_BE_UNUSED struct side *client, struct side *server)
