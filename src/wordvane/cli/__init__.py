"""The command-line interface: the only code, besides the explorer, that prints or exits."""
