/* Ending a tagged connection under traffic, and working out what must be left of it. */
#pragma once

#include "test/stress/model/tags_model.h"

/* That end acts, in a way drawn at random. Afterwards each endpoint is either reset, or freed and null. */
void end_link(struct world *world, struct end *actor);
