models:
  smart:
    provider: anthropic
    model: claude-sonnet-4-5
    # Dollars for a million tokens. Take them from the provider's price list.
    prices: { input: 3, output: 15 }

agents: { maxSteps: 60, maxCostUsd: 5 }

repos:
  shop:
    url: https://github.com/acme/shop.git
    base: main
    connection: github
    setup: npm ci
    commands:
      test: npm test
