"""Review by eye: the queue, the scenes, the decisions, and the server of the page."""
