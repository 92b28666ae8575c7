"""Entry point of `python -m wordvane`."""

from wordvane.cli.main import main

main()
