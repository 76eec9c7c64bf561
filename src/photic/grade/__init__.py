"""Grades: 3D lookup tables, the kernels that apply them, colour spaces and .cube files."""
