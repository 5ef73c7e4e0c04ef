"""Users' own pilots, rewards and trainers. They run on consent, where they can be stopped."""
