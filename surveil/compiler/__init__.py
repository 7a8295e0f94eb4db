"""Turns kernels into machine code with numba. `surveil.jit` imports it for a kernel that is not cached."""
