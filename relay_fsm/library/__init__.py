"""What `relay_fsm` offers to other programs."""
