"""Background address look-ups: the queue, the services and the worker."""
