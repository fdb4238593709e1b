"""What the backtest's report and the review page share: their colours, and safe templates."""
