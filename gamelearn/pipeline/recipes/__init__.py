"""One module for each kind of task. Its `make` calls the public functions, and its imports decide its key."""
