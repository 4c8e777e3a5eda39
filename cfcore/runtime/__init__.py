"""The basis of all computing: arrays, threads, progress, the cache, memory and compiled kernels."""
