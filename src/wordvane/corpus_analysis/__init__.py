"""Statistical analysis of how word usage varies with document metadata."""
