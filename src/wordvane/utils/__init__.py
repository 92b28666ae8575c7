"""General-purpose helpers: validation, arrays, threads, progress and JIT compilation."""
