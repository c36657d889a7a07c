#include "dapl/transport.h"

void srq_report_low(struct srq *srq)
{
	(void)srq;
}
