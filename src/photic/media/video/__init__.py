"""Reading and writing video, with everything that rides beside the pictures."""
