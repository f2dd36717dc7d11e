*-h*, *--help*
	Print a summary of this command.
