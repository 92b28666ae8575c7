"""Numerical routines on arrays: top-k search, decompositions, regression and SIMD."""
