"""Every channel that Apprise reaches. Only `attempt` may be imported on the event loop."""
