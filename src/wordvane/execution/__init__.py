"""Local and distributed execution over blocks of arrays, within a memory budget."""
