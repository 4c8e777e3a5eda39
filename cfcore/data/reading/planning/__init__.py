"""Tables to a plan. This is the only place that guesses, and it asks where a guess would be close."""
