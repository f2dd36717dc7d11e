*--gpus* _N_
	How many GPUs there are, from 1 (the default) to 8.

*--gpu-model* *gfx906*|*gfx942*|*gfx1100*
	The chip. Kernels run only on gfx906, the default.

*--driver* *6.1*|*6.12*
	The Linux whose driver is imitated (default: 6.1).
