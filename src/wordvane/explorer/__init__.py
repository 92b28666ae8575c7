"""The explorer: a local HTTP server, its JSON API and its web page."""
