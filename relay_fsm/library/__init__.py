"""The public API. `public` has every name that `relay_fsm` offers."""
