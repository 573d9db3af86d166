"""Everything that reads ads in bulk: frames, SQL, search and export."""
