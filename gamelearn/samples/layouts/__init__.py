"""Where a table's cells belong among samples and players."""
