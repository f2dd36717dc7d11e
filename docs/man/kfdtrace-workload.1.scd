kfdtrace-workload(1)

; This program is not on PATH, so its page gives only its --help.

# NAME

kfdtrace-workload - run a built-in workload, untraced

# SYNOPSIS

*kfdtrace-workload* _WORKLOAD_ [_OPTION_]...

# DESCRIPTION

Run a small GPU program and check its result.

# WORKLOADS

; include workloads

# OPTIONS

; include workload-options

; include host-only

*--hardware*
	Refuse an OpenCL device that makes no KFD calls.

*--check-options*
	Validate the command line and run nothing.

; include help

# EXIT STATUS

0 for PASS; 1 for FAIL; 2 for trouble.
