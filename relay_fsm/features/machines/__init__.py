"""Several machines in one chat: a hub holds the channel, and the others join it."""
