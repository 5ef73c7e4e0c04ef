"""Many runs, or many pilots, and what can be concluded from them. None of it imports Qt."""
