models:
  smart:
    provider: anthropic
    model: claude-sonnet-4-5
    # Dollars for a million tokens. Take them from the provider's price list.
    prices: { input: 3, output: 15 }

agents: { maxCostUsd: 0.25 }
