"""Models that give each user and each item a vector of factors."""
