"""Reading and writing photos and video, with their metadata."""
