*--hardware*
	Never use the virtual GPU, or another vendor's OpenCL.
