"""The compilation of loops with Numba, and matrix routines. Independent of text and affect."""
