"""What Hourhand is compared with. Each runs in a process of its own and times itself."""
