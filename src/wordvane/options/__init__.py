"""The keyword options that Python functions and commands share, each declared once."""
