"""Makes any live target hold a conversation."""
