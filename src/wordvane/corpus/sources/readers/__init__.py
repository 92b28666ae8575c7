"""Text extraction from document formats such as HTML, Word, PDF and subtitles."""
