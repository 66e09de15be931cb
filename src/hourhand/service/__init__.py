"""What someone asks for. Validation, ownership, quotas and audit happen here, once."""
