"""The one training loop, and the compiling and caching that make it fast."""
