"""BlazePose, which was made for one large person, put to work on several of any size."""
