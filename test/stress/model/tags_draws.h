/* Random attributes, messages and matches for the model test of tags. */
#pragma once

#include "test/stress/model/tags_model.h"

bool one_in(struct world *world, uint32_t count);
DATX_TAGQ_ATTR draw_attributes(struct world *world, bool is_least);
/* The length of a message for that node, or of a receive there. */
uint32_t draw_length(struct world *world, const struct node *node);
struct tag_send draw_send(struct world *world, struct end *from);
/* For any source, or for that end's peer. */
DATX_MATCH draw_match(struct world *world, const struct end *at);
