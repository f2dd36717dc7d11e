kfdtrace-diff(1)

# NAME

kfdtrace-diff - say what changed between two traces

# SYNOPSIS

*kfdtrace diff* _A_ _B_ [_OPTION_]... [*--baseline* _FILE_...]

# DESCRIPTION

Say what changed between two traces or logs, leaving out addresses, ids and
timing.

Calls are compared by meaning, and are then the same, changed, added, removed or
moved. Only what both files hold is compared, so a trace can be set beside a log
that has no arguments. The result says what was set aside.

# OPTIONS

*--format* *text*|*json*|*markdown*|*junit*|*html*
	The form of the result (default: text).

*--mode* *order*|*profile*
	Align the calls in order (the default), or only count them by phase.

*--baseline* _FILE_...
	More good runs like A. What varies among them is no difference.

*--ignore* _WHAT_
	Leave out a request, a field, or REQUEST.field. Repeatable.

*--latency*
	Also fail on requests that got slower.

*--threshold* _RATIO_
	How much slower a median must be (default: 1.5).

	It implies *--latency*.

*-v*, *--verbose*
	Print every difference, with its context.

; include help

# EXAMPLES

*kfdtrace diff good.kfdt app.kfdt*
	Find the first call at which a bad run parts from a good one.

*kfdtrace diff good.kfdt app.kfdt --ignore CREATE_EVENT --format junit*
	Check for regressions in CI.

# EXIT STATUS

0 for no difference; 1 for a difference; 2 for trouble.

# SEE ALSO

*kfdtrace*(1), *kfdtrace-show*(1), *kfdtrace-summary*(1), *git-bisect*(1)
