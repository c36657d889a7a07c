/* Layouts, and a model of what they move. */
#pragma once

#include "test/support/suite.h"

#define WRITE_LAYOUT DAT_DTO_RDMA_WRITE
#define READ_LAYOUT DAT_DTO_RDMA_READ

enum {
	/* Every layout from draw_layout fits. */
	IMAGE_SIZE = 64 << 10
};

/* A region, and what each of its bytes must hold. So the bytes outside a layout are its guards. */
struct image {
	struct buffer buffer;
	uint8_t *expected;
	size_t size;
};

/* A number below the limit. The state is the seed at first. */
uint32_t draw_below(uint64_t *state, uint32_t limit);

/* The contents follow from the seed. The buffer may be another process's, so it is not touched. */
struct image model_image(struct buffer buffer, size_t size, uint64_t seed);
/* The same, and the buffer gets those contents. */
struct image fill_image(struct buffer buffer, size_t size, uint64_t seed);
struct image create_image(const struct side *side, size_t size, uint64_t seed);
bool is_as_expected(const struct image *image);

/* One run, whose copy lasts until the test ends. */
DATX_LAYOUT column_of(DATX_RUN run, uint32_t repeat);
/* Columns from the start of a buffer. */
DATX_LAYOUT local_column(const struct buffer *buffer, size_t length, size_t stride, uint32_t repeat);
DATX_LAYOUT remote_column(const struct buffer *buffer, size_t length, size_t stride, uint32_t repeat);
/* No two of its bytes overlap, and many of its runs are neighbours. */
DATX_LAYOUT draw_layout(uint64_t *state, const struct image *image, uint32_t key);
uint64_t layout_size(const DATX_LAYOUT *layout);

/* Some bytes of an image. */
struct view {
	const struct image *image;
	DATX_LAYOUT layout;
};

/* Changes only what the target is expected to hold. */
void model_move(DAT_DTOS operation, struct view local, struct view remote, size_t length);

/* It asserts nothing. */
DAT_RETURN post_layout(const struct side *side, DAT_DTOS operation, const DATX_LAYOUT *local, const DATX_LAYOUT *remote,
		       DAT_SEG_LENGTH *length, uint64_t cookie, DAT_COMPLETION_FLAGS flags);
/* Asks for all of the local layout, and returns the bytes taken. */
size_t start_layout(const struct side *side, DAT_DTOS operation, DATX_LAYOUT local, DATX_LAYOUT remote, uint64_t cookie,
		    DAT_COMPLETION_FLAGS flags);
#define expect_moved(side, operation, cookie, length) expect_moved_at(HERE, side, operation, cookie, length)
void expect_moved_at(struct place place, const struct side *side, DAT_DTOS operation, uint64_t cookie, size_t length);
/* Calls until all is taken, over an idle queue, and checks each call's one event. Returns the number of calls. */
unsigned int move_layout(const struct side *side, DAT_DTOS operation, DATX_LAYOUT local, DATX_LAYOUT remote,
			 size_t length);
/* The same for two images of this process, which must then agree with the model. */
unsigned int move_and_check(const struct side *side, DAT_DTOS operation, struct view local, struct view remote,
			    size_t length);

/* A write or a read between two layouts, and how much of them it moves. */
struct move {
	DAT_DTOS operation;
	struct view local, remote;
	size_t length;
};

struct move draw_move(uint64_t *state, const struct image *local, const struct image *remote);

/* Gives the client a new endpoint with a request queue of that depth, and connects it. */
void connect_with_depth(struct side *client, const struct side *server, DAT_COUNT depth);
