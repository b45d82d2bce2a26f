#include "shell/warden/commands.h"

#include "sys/account.h"
#include "sys/control.h"

int command_stop(int argc, char **argv)
{
	if (argc != 2 || argv[1][0] == '-')
		return command_usage(argv[0]);
	struct error err;
	struct account account;
	/* A sandbox can outlive its account, so only a name with neither is a mistake. */
	int stopped = control_stop(argv[1], &err);
	if (stopped < 0 || (stopped == 0 && account_by_name(argv[1], &account, &err) < 0))
		return command_fail(&err);
	return EXIT_SUCCESS;
}
