/* A rank that leaves matching, credits and rendezvous to tag queues. */
#pragma once

#include "test/stress/mpi/job.h"

/* Returns only if all went well. */
void run_tagged_rank(const struct job *job, uint32_t number);
