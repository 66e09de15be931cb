"""Scripts and agents. A runner takes a job and returns an outcome; it never sees the database."""
