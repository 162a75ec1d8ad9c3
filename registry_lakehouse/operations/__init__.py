"""What an operator does to a lake: status, restore, withdraw, maintain and cost."""
