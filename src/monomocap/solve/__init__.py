"""From lifted people to one world: the lens, the floor, body sizes, steady bones and feet."""
