"""Compares new conclusions with those that the model could not see when it wrote them."""
