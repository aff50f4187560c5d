"""What an agent may do on Signal, and whom it may hear from."""
