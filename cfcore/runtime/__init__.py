"""What all work stands on: arrays, threads, progress, the cache, memory and compiled kernels."""
