"""Pure time: schedules, their occurrences and their wording. The clock is never read here."""
