"""User- and item-based neighborhood models, and the similarities behind them."""
