/* The launcher of the job's other half, which may be on another host or have other libraries. TCP joins the two. */
#pragma once

#include "test/stress/mpi/job.h"

/* Both exit if the partner cannot be met, or has gone. */
void partner_meet(const struct job *job);
/* Trades what the ranks of each half have published. True once both halves have finished. */
bool partner_exchange(bool has_finished);
