"""The command, with all its subcommands, as the documentation generator imports it."""

from wordvane.cli.main import create_app

app = create_app()
