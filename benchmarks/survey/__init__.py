"""Timings of every public function and command against a peer library or a lower bound."""
