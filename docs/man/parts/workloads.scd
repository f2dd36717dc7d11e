*vector-add*
	c[i] = a[i] + b[i], in floats; 100 elements by default.

*memset*
	values[i] = i, in unsigned integers; 512 by default.

*dgemm*
	C = 1.1 op(A) op(B) + 0.9 C, in doubles; 150x140x30 by default.
