"""Make the starter corpus from Debian's speech packages and open generators. See README.md."""
