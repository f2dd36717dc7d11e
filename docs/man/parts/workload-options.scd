*--api* *hsa*|*opencl*|*rocblas*
	The API to use (default: hsa). rocblas is for dgemm.

*--size* _N_
	The number of elements. For dgemm, N or MxNxK.

*--transpose* *NN*|*NT*|*TN*|*TT*
	For dgemm: whether A and B are transposed (default: NN).

*--preset* *rocblas-sample*
	For dgemm: rocBLAS's example, which is NT and 1023x1024x1025.

*--repeat* _N_
	Copy, compute and check N times.

	The rounds share one queue and one set of buffers. The first wrong one is
	the last.

*--gpu* _N_
	Which of the runtime's AMD GPUs to use, from 0.

*--platform* _NAME_
	For opencl: a platform's number, or part of its name.

*--device* _NAME_
	For opencl: a device's number, or part of its name.

*--rocm-path* _DIR_
	Use the ROCm libraries in DIR: another ROCm, or a private build.
