/* A network that is slow to give MAC addresses, or gives none. It lasts until the test ends. */
#pragma once

#include <infiniband/verbs.h>
#include <stdbool.h>

/* From now on, a call that needs the address behind a GID which starts like that one, to 112 bits, waits. */
void stall_lookups(const char *gid);
/* How many calls are waiting. */
unsigned stalled_lookups(void);
/* Those calls and later ones go on, or fail with that error. */
void end_stall(int error);

/* For the fake: waits if it should, and returns the call's error. */
int look_up(const struct ibv_ah_attr *path);
