"""Talking to models over the Chat Completions protocol, and to targets over several turns."""
