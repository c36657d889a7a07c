/* Proxy agents of notification objects. */
#include "test/support/process.h"
#include "test/support/suite.h"

#include <stdatomic.h>
#include <unistd.h>

struct agent {
	const struct side *side;
	DAT_CNO_HANDLE cno;
	/* What the agent does when called. */
	DAT_RETURN (*action)(struct agent *agent);
	/* These are the agent's to write until calls is raised. */
	DAT_EVD_HANDLE evd;
	DAT_EVENT event;
	DAT_RETURN result;
	pid_t thread;
	atomic_int calls;
};

static void call_agent(DAT_PVOID instance, DAT_EVD_HANDLE evd)
{
	struct agent *agent = instance;

	agent->evd = evd;
	agent->thread = thread_id();
	agent->result = agent->action(agent);
	agent->calls++;
}

static DAT_OS_WAIT_PROXY_AGENT proxy_of(struct agent *agent)
{
	return (DAT_OS_WAIT_PROXY_AGENT){ agent, call_agent };
}

static struct agent *attach_agent(const struct side *side, DAT_EVD_HANDLE evd, DAT_RETURN (*action)(struct agent *))
{
	struct agent *agent = scratch(sizeof(*agent));

	agent->side = side;
	agent->action = action;
	assert_ok(dat_cno_create(side->ia, proxy_of(agent), &agent->cno));
	assert_ok(dat_evd_modify_cno(evd, agent->cno));
	return agent;
}

static void expect_call(struct agent *agent, int number, DAT_EVD_HANDLE evd)
{
	assert_eventually(agent->calls == number);
	assert_ok(agent->result);
	assert_ptr_equal(agent->evd, evd);
	assert_int_not_equal(agent->thread, thread_id());
}

static DAT_CNO_PARAM query_cno(DAT_CNO_HANDLE cno)
{
	DAT_CNO_PARAM param;

	prefill(param);
	assert_ok(dat_cno_query(cno, DAT_CNO_FIELD_ALL, &param));
	return param;
}

static DAT_RETURN take_event(struct agent *agent)
{
	return dat_evd_dequeue(agent->evd, &agent->event);
}

SIDE_TEST(an_agent_is_called_once_and_removed_until_set_again)
{
	DAT_EVD_HANDLE evd = create_evd(side, 8, DAT_EVD_SOFTWARE_FLAG);
	struct agent *agent = attach_agent(side, evd, take_event);
	const DAT_CNO_PARAM param = query_cno(agent->cno);

	assert_int_equal(param.proxy_type, DAT_PROXY_TYPE_AGENT);
	assert_ptr_equal(param.proxy.agent.instance_data, agent);
	assert_true(param.proxy.agent.proxy_agent_func == call_agent);

	assert_ok(post_software_event(evd, 1));
	expect_call(agent, 1, evd);
	assert_int_equal(query_cno(agent->cno).proxy_type, DAT_PROXY_TYPE_NONE);

	assert_ok(post_software_event(evd, 2));
	pause_for(QUIET_TIME);
	assert_int_equal(agent->calls, 1);
	expect_software_event(evd, 2);

	assert_ok(dat_cno_modify_agent(agent->cno, proxy_of(agent)));
	assert_ok(post_software_event(evd, 3));
	expect_call(agent, 2, evd);
	assert_int_equal(software_event_number(&agent->event), 3);
}

SIDE_TEST(an_agent_that_was_withdrawn_is_not_called)
{
	DAT_EVD_HANDLE evd = create_evd(side, 8, DAT_EVD_SOFTWARE_FLAG);
	struct agent *agent = attach_agent(side, evd, take_event);

	assert_ok(dat_cno_modify_agent(agent->cno, DAT_OS_WAIT_PROXY_AGENT_NULL));
	assert_ok(post_software_event(evd, 1));
	pause_for(QUIET_TIME);
	assert_int_equal(agent->calls, 0);
}

static DAT_RETURN take_event_and_return(struct agent *agent)
{
	const DAT_RETURN status = take_event(agent);

	return status == DAT_SUCCESS ? dat_cno_modify_agent(agent->cno, proxy_of(agent)) : status;
}

CONNECTED_TEST(an_agent_that_sets_itself_again_gets_every_completion)
{
	struct agent *agent = attach_agent(server, server->recv_evd, take_event_and_return);

	post_receives(server, 0, 8);
	post_sends(client, 0, 8);
	expect_call(agent, 8, server->recv_evd);
	assert_int_equal(agent->event.event_data.dto_completion_event_data.user_cookie.as_64, 7);
}

static DAT_RETURN accept_request(struct agent *agent)
{
	const DAT_RETURN status = take_event(agent);

	if (status != DAT_SUCCESS)
		return status;
	return dat_cr_accept(agent->event.event_data.cr_arrival_event_data.cr_handle, agent->side->ep, 0, NULL);
}

PAIR_TEST(an_agent_may_accept_a_request)
{
	struct agent *agent = attach_agent(server, server->cr_evd, accept_request);

	assert_ok(try_connect(client, server));
	expect_call(agent, 1, server->cr_evd);
	expect_connection_event(client, ESTABLISHED);
	expect_connection_event(server, ESTABLISHED);
}

static DAT_RETURN close_own_adapter(struct agent *agent)
{
	return dat_ia_close(agent->side->ia, DAT_CLOSE_ABRUPT_FLAG);
}

SIDE_TEST(an_agent_may_close_its_adapter)
{
	const size_t threads = count_threads();
	const struct side *server = open_listening_side();
	struct agent *agent = attach_agent(server, server->connect_evd, close_own_adapter);
	DAT_CR_HANDLE cr = request_connection(side, server);

	assert_ok(dat_cr_accept(cr, server->ep, 0, NULL));
	forget_adapter(server->ia);
	expect_call(agent, 1, server->connect_evd);
	assert_bad_handle(dat_pz_free(server->pz), PZ);
	assert_eventually(count_threads() <= threads);
}
