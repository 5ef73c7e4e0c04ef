"""The engines that fly landers: real Gymnasium, and a compiled simulator of it."""
