kfdtrace-decode(1)

# NAME

kfdtrace-decode - name a request number

# SYNOPSIS

*kfdtrace decode* _REQUEST_

# DESCRIPTION

Name a KFD or amdgpu DRM request, and list the fields of its struct. REQUEST is
an ioctl number in hex or decimal. The negative and sign-extended forms that
debuggers print are taken too, and so is KFD's request number alone.

# OPTIONS

; include help

# EXAMPLES

*kfdtrace decode 0xc0284b16*
	Name a number from strace. c0284b16 and 3223866134 are the same.

*kfdtrace decode 0x16*
	Name a number from the kernel's log.

# EXIT STATUS

0, or 2 if REQUEST is not a number of 32 bits. A request that kfdtrace does not
know is named 'unknown', and is not an error.

# SEE ALSO

*kfdtrace*(1), *ioctl*(2)
