# The HTTP layer.
