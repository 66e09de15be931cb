"""What happens unprompted."""
