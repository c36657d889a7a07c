/* Starts the ranks and watches them, as mpiexec does. */
#pragma once

#include "test/stress/mpi/job.h"

/* Whether every rank ended well. After a failure or a hang it says what each one was waiting for, and kills it. */
bool launch(const struct job *job);
