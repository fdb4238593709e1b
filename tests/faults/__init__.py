"""Real workers, failing servers and other people's producers. See docs/guarantees.md."""
