"""Components shared by the methods that use stochastic gradient descent (SGD)."""
